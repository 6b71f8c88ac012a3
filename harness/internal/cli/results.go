package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/reports/x/result"
)

// display shows a runner's work. Of many runs of one scenario, those that pass get a line each.
func (p *progress) display() run.Display {
	terminal := newTerminal()
	return run.Display{
		Say: p.say, Clear: p.clear, Fetching: p.transfer,
		Progress: func(title, activity string, done, total int) { p.update(title+": "+activity, done, total) },
		Outcome: func(outcome result.Scenario) {
			if outcome.Variant != "" && outcome.Verdict == result.Pass {
				outcome.Checks = nil
			}
			p.aside(func() { terminal.Scenario(outcome) })
		},
	}
}

// judgeAll plays the rows, reports them, and exits as their verdicts say.
func (o *options) judgeAll(ctx context.Context, rows []run.Row) error {
	r, err := o.RunnerFor(ctx, newProgress().display(), rows)
	if err != nil {
		return err
	}
	err = r.PlayAll(ctx, rows)
	verdict := r.VerdictOf(ctx, rows)
	if err == nil {
		if len(rows) > 1 && (len(o.Targets) > 1 || o.Repeat > 1) {
			printMatrix(r.Matrix(rows))
			printUpgrades(r.Results)
		}
		newTerminal().Summary(result.Run{Verdict: verdict, Scenarios: r.Results})
		if o.playsHistory {
			for _, known := range r.KnownBugs(rows) {
				printKnownBugs(os.Stdout, known)
			}
		}
	}
	return cmp.Or(finish(r, verdict, err), exitWith(verdict))
}

// finish saves the results and says where they are. It returns the problem that cut the run short, if one did.
func finish(r *run.Runner, verdict result.Verdict, problem error) error {
	if err := r.Save(verdict, problem); err != nil {
		return errors.Join(problem, broke(err))
	} else if problem != nil {
		return problem
	}
	newProgress().say("results, records and logs are in %s", r.Out)
	return nil
}
