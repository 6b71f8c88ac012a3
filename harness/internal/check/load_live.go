package check

import (
	"time"

	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// ThresholdsSoFar judges the thresholds of a record in the making, as if the stage under way ended with these sums.
func ThresholdsSoFar(s *scenario.Scenario, entries record.Entries, soFar record.Load) (states []load.ThresholdStatus) {
	p, err := newLoadJudge(judge{scenario: s, entries: entries}, record.Entry{Load: &soFar})
	if err != nil {
		return nil
	}
	stages := p.stages
	if p.setup.Search != "" {
		stages = stages[len(stages)-1:]
	}
	for _, t := range p.limits {
		status := load.ThresholdStatus{Name: t.name, State: load.Undecided}
		switch p.threshold(t, stages).Verdict {
		case result.Pass:
			status.State = load.Holding
		case result.Fail:
			// A count that has a least value is still on its way there.
			if t.IsCeiling() || t.Comparison == "==" && t.Limit == 0 {
				status.State = load.Broken
			}
		}
		if t.Percentile > 0 && t.IsCeiling() && (t.Step == "" || t.Step == soFar.Step) {
			status.Operation, status.Limit = t.Subject, time.Duration(t.Limit*float64(time.Second))
		}
		states = append(states, status)
	}
	return states
}
