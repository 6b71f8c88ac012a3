package run

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// PlaceMixes gets the runner ready for scenarios that it does not know yet, and that may name its first two targets.
func (r *Runner) PlaceMixes(ctx context.Context) error {
	var trials []Trial
	for target := 1; target < len(r.Targets); target++ {
		for _, named := range [][]string{{scenario.FirstTarget}, {scenario.FirstTarget, scenario.SecondTarget}} {
			trials = append(trials, Trial{entry: catalog.Entry{Scenario: &scenario.Scenario{Name: "mixed sites"}}, target: target, named: named, spans: len(named) == 2})
		}
	}
	return r.placeAll(ctx, trials, 0)
}

func (r *Runner) trialOf(entry catalog.Entry, target int) Trial {
	t := r.SingleTrial(entry, r.Defect)
	t.target = target
	return t
}

// PlayAlone plays a scenario once, and keeps nothing of it in the results. It may be called concurrently. A scenario
// that the target cannot play has no record.
func (r *Runner) PlayAlone(ctx context.Context, entry catalog.Entry, target int, variant string) (result.Scenario, *record.Record, error) {
	t := r.trialOf(entry, target)
	if lacking := r.placementOf(t).Lacks(ctx, entry.Scenario); lacking != "" {
		return r.skip(t, lacking), nil, nil
	}
	t.variant = variant
	return r.recordOn(ctx, t, t.Transport())
}

// CommandFor is the command that plays a scenario file as PlayAlone does.
func (r *Runner) CommandFor(entry catalog.Entry, target int) string {
	return r.commandFor(Row{proofs: []proof{{Trial: r.trialOf(entry, target)}}})
}
