package check

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// withValues gives a scenario whose checks and untils have the values that its steps kept in a run.
func withValues(s *scenario.Scenario, entries record.Entries) *scenario.Scenario {
	if !s.KeepsValues() {
		return s
	}
	values := scenario.Values{}
	for _, entry := range entries.Of(record.Operations) {
		if step := s.Step(entry.Operation.Step); step != nil {
			_ = values.Take(step, entry.Operation.Result) // A check that lacks its value is put in doubt.
		}
	}
	filled := *s
	filled.Steps, filled.Checks = stepsWithValues(values, s.Steps), scenario.Fill(values, s.Checks)
	return &filled
}

func stepsWithValues(values scenario.Values, steps []scenario.Step) []scenario.Step {
	filled := slices.Clone(steps)
	for i := range filled {
		step := &filled[i]
		step.Until, step.Call, step.Inner = scenario.Fill(values, step.Until), scenario.Fill(values, step.Call), stepsWithValues(values, step.Inner)
	}
	return filled
}

// judgeOwn gives the verdict of one of the scenario's checks.
func (j judge) judgeOwn(c scenario.Check) result.Check {
	if lacking := j.scenario.Kept(c.Condition); len(lacking) > 0 {
		return inconclusive("the value %s was never kept", lacking[0])
	}
	return j.doubting(c.Condition.(Kind).judge(j, c.Name), c.Step())
}
