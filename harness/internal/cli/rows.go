package cli

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/reports/x/result"
)

const stoppedEarly = "--fail-fast ended the run at the first failure"

// row becomes one scenario of the results. It is one trial, or all the proofs of a scenario.
type row struct {
	proofs  []proof
	proving bool
	variant string
}

func (w row) first() trial { return w.proofs[0].trial }

// required rows make the run inconclusive if they are skipped.
func (w row) required() bool {
	return w.first().entry.ByName || slices.Contains(w.first().entry.Tags, coreTag)
}

func (w row) join(outcomes []result.Scenario) result.Scenario {
	if w.proving {
		return joinProofs(w.proofs, outcomes)
	}
	return outcomes[0]
}

func (w row) fails(i int, outcome result.Scenario) bool {
	if w.proving {
		return w.proofs[i].judge(outcome).Verdict == result.Fail
	}
	return outcome.Verdict == result.Fail
}

// runnerFor is newRunner for the trials of rows. It saves the plan too.
func (o *options) runnerFor(ctx context.Context, rows []row) (*runner, error) {
	var trials []trial
	for _, w := range rows {
		for _, p := range w.proofs {
			trials = append(trials, p.trial)
		}
	}
	r, err := o.newRunner(ctx, trials)
	if err != nil {
		return nil, err
	}
	plan := runPlan{Command: commandLine()}
	for _, w := range rows {
		planned := plannedRow{
			Name: w.first().entry.Name, Variant: w.variant, Target: r.stages[w.first().target].Master.String(),
			Command: r.commandFor(w), Required: w.required(),
		}
		for _, p := range w.proofs {
			one := plannedTrial{Proof: p.name, Fails: p.fails}
			for _, transport := range p.transports {
				one.Folders = append(one.Folders, p.folder(transport))
			}
			planned.Trials = append(planned.Trials, one)
		}
		plan.Rows = append(plan.Rows, planned)
	}
	return r, broke(writePlan(o.out, plan))
}

// playAll plays up to --jobs trials at once. It reports the rows in their order, whichever ends first.
func (r *runner) playAll(ctx context.Context, rows []row) error {
	var (
		mu       sync.Mutex // guards outcomes, left, next and the runner's results
		outcomes = make([][]result.Scenario, len(rows))
		left     = make([]int, len(rows))
		next     int
		failed   atomic.Bool
	)
	for i, w := range rows {
		outcomes[i], left[i] = make([]result.Scenario, len(w.proofs)), len(w.proofs)
	}
	keep := func(i, j int, outcome result.Scenario) {
		mu.Lock()
		defer mu.Unlock()
		if outcomes[i][j], left[i] = outcome, left[i]-1; outcome.Reason == stoppedEarly {
			r.stopped = stoppedEarly
		}
		for ; next < len(rows) && left[next] == 0; next++ {
			whole := rows[next].join(outcomes[next])
			whole.Variant, whole.Command = rows[next].variant, r.commandFor(rows[next])
			r.add(whole)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.jobs, 1))
	for i, w := range rows {
		for j, p := range w.proofs {
			group.Go(func() (err error) {
				outcome := r.skip(p.trial, stoppedEarly)
				if !failed.Load() {
					if outcome, err = r.play(ctx, p.trial); err != nil {
						return err
					}
				}
				failed.CompareAndSwap(false, r.failFast && w.fails(j, outcome))
				keep(i, j, outcome)
				return nil
			})
		}
	}
	return group.Wait()
}

// verdictOf is that of the rows that have been reported.
func (r *runner) verdictOf(ctx context.Context, rows []row) result.Verdict {
	var verdicts []result.Verdict
	for i, outcome := range r.results {
		verdicts = append(verdicts, outcome.Verdict)
		if outcome.Verdict == result.Skip && (rows[i].required() || ctx.Err() != nil) {
			verdicts = append(verdicts, result.Inconclusive)
		}
	}
	return result.Worst(verdicts...)
}

// judgeAll plays the rows, reports them, and exits as their verdicts say.
func (o *options) judgeAll(ctx context.Context, rows []row) error {
	r, err := o.runnerFor(ctx, rows)
	if err != nil {
		return err
	}
	err = r.playAll(ctx, rows)
	verdict := r.verdictOf(ctx, rows)
	if err == nil {
		r.printMatrix(rows)
		r.terminal.Summary(result.Run{Verdict: verdict, Scenarios: r.results})
	}
	if err := r.finish(verdict, err); err != nil {
		return err
	}
	return exitWith(verdict)
}
