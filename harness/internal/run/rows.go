package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

const stoppedEarly = "--fail-fast ended the run at the first failure"

// Row becomes one scenario of the results. It is one trial, or all the proofs of a scenario.
type Row struct {
	proofs  []proof
	proving bool
	variant string
}

func (w Row) first() Trial { return w.proofs[0].Trial }

// required rows make the run inconclusive if they are skipped.
func (w Row) required() bool {
	return w.first().entry.ByName || slices.Contains(w.first().entry.Tags, CoreTag)
}

func (w Row) join(outcomes []result.Scenario) result.Scenario {
	if w.proving {
		var expected []combine.Proof
		for _, p := range w.proofs {
			expected = append(expected, p.Proof)
		}
		return combine.Proofs(expected, outcomes)
	}
	return outcomes[0]
}

func (w Row) fails(i int, outcome result.Scenario) bool {
	if w.proving {
		return w.proofs[i].Judge(outcome).Verdict == result.Fail
	}
	return outcome.Verdict == result.Fail
}

// RowsOf gives the rows that run a scenario.
func (o *Options) RowsOf(entry catalog.Entry) []Row {
	return o.rowsOf(o.newTrial(entry, o.Defect, scenario.Control{}))
}

// rowsOf gives a row for each target and attempt.
func (o *Options) rowsOf(t Trial) []Row {
	var rows []Row
	for t.target = range o.Targets {
		if t.spans && t.target == 0 && len(o.Targets) > 1 {
			continue
		}
		for t.attempt = 1; t.attempt <= o.Repeat; t.attempt++ {
			var folder, title []string
			if len(o.Targets) > 1 {
				folder, title = append(folder, fmt.Sprint("target-", t.target+1)), append(title, o.where(t))
			}
			if o.Repeat > 1 {
				folder, title = append(folder, fmt.Sprint("attempt-", t.attempt)), append(title, fmt.Sprint("attempt ", t.attempt))
			}
			t.variant = strings.Join(folder, "-")
			rows = append(rows, Row{proofs: []proof{{Trial: t}}, variant: strings.Join(title, ", ")})
		}
	}
	return rows
}

func (o *Options) where(t Trial) string {
	if t.spans {
		return result.SpanningVariant + o.Targets[0] + " to " + o.Targets[t.target]
	}
	return "on " + o.Targets[t.target]
}

// RunnerFor is NewRunner for the trials of rows. It saves the manifest too.
func (o *Options) RunnerFor(ctx context.Context, display Display, rows []Row) (*Runner, error) {
	var trials []Trial
	for _, w := range rows {
		for _, p := range w.proofs {
			trials = append(trials, p.Trial)
		}
	}
	r, err := o.NewRunner(ctx, display, trials...)
	if err != nil {
		return nil, err
	}
	manifest := folder.Manifest{Command: o.Command}
	for _, w := range rows {
		listed := folder.Row{
			Name: w.first().entry.Name, Variant: w.variant, Target: r.titleOf(w.first()),
			Command: r.commandFor(w), Required: w.required(),
		}
		for _, p := range w.proofs {
			one := folder.Trial{Proof: p.Name, Fails: p.Fails}
			for _, transport := range p.transports {
				one.Folders = append(one.Folders, p.folder(transport))
			}
			listed.Trials = append(listed.Trials, one)
		}
		manifest.Rows = append(manifest.Rows, listed)
	}
	if err := folder.WriteManifest(o.Out, manifest); err != nil {
		return nil, InternalError{err}
	}
	return r, nil
}

// PlayAll plays up to --jobs trials at once. It reports the rows in their order, whichever ends first.
func (r *Runner) PlayAll(ctx context.Context, rows []Row) error {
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
		outcomes[i][j], left[i] = outcome, left[i]-1
		if outcome.Reason == stoppedEarly {
			r.stopped = stoppedEarly
		}
		for ; next < len(rows) && left[next] == 0; next++ {
			whole := rows[next].join(outcomes[next])
			whole.Variant, whole.Command = rows[next].variant, r.commandFor(rows[next])
			r.Add(whole)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Jobs, 1))
	for i, w := range rows {
		for j, p := range w.proofs {
			group.Go(func() (err error) {
				outcome := r.skip(p.Trial, stoppedEarly)
				if !failed.Load() {
					if outcome, err = r.play(ctx, p.Trial); err != nil {
						return err
					}
				}
				failed.CompareAndSwap(false, r.FailFast && w.fails(j, outcome))
				keep(i, j, outcome)
				return nil
			})
		}
	}
	return group.Wait()
}

// VerdictOf is that of the rows that have been reported.
func (r *Runner) VerdictOf(ctx context.Context, rows []Row) result.Verdict {
	var verdicts []result.Verdict
	for i, outcome := range r.Results {
		verdicts = append(verdicts, outcome.Verdict)
		if outcome.Verdict == result.Skip && (rows[i].required() || ctx.Err() != nil) {
			verdicts = append(verdicts, result.Inconclusive)
		}
	}
	return result.Worst(verdicts...)
}
