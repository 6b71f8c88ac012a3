package engine

import (
	"context"
	"encoding/json"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

// announcementPatience is how long after a command's end the event of its job may take to be recorded.
const announcementPatience = time.Second

var silence = json.RawMessage(`"` + answer.Silence + `"`)

// listSilent adds the targeted minions that a result leaves out, as batches and salt-api do. Otherwise one answer
// would do for '*'. The command began at the position from.
func (p *Player) listSilent(ctx context.Context, s *Playing, op *record.Operation, from int) error {
	answers := map[string]json.RawMessage{}
	// A record of sums has no jobs.
	if p.Scenario.Needs.SumsOnly || op.TimedOut || op.Result != nil && json.Unmarshal(op.Result, &answers) != nil || answers == nil {
		return nil
	}
	targeted, answered := map[string]bool{}, map[string]bool{}
	announced, bus := false, p.Site.BusLabel(s.Node)
	observe := func(_ int, entry record.Entry) bool {
		switch e := entry.Event; {
		case e.Node != bus:
		case e.IsReturn() && e.Function == s.Call.Function:
			answered[e.Minion] = true
		case s.Call.Addresses(e):
			announced = true
			for _, id := range e.Expected {
				targeted[id] = p.Scenario.Nodes[id].Role != scenario.Syndic
			}
		}
		return false
	}
	// salt-api answers false for a silent minion, so only the bus tells that from a function's own false.
	doubtsFalse := s.IsHTTP && hasFalse(answers)
	if doubtsFalse {
		if err := p.Site.CatchUp(ctx); err != nil {
			return err
		}
	}
	_, err := p.Journal.Await(ctx, journal.Wait{
		From: from, Only: record.Events, Patience: announcementPatience, Observe: observe, Done: func() bool { return announced },
	})
	for id, isMinion := range targeted {
		if given := answers[id]; isMinion && (given == nil || doubtsFalse && string(given) == "false" && !answered[id]) {
			answers[id] = silence
		}
	}
	if len(answers) > 0 {
		op.Result, _ = json.Marshal(answers) // They were JSON already.
	}
	return err
}

func hasFalse(answers map[string]json.RawMessage) bool {
	for _, given := range answers {
		if string(given) == "false" {
			return true
		}
	}
	return false
}
