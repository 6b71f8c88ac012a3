package run

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Display is how a runner tells what it is doing.
type Display struct {
	// Say prints a line that stays.
	Say func(format string, args ...any)
	// Progress is as that of a Play, whose title it is given. Clear is called when a trial is over.
	Progress func(title, activity string, done, total int)
	Clear    func()
	// Fetching is told how far the download of a release is.
	Fetching func(activity string, done, total int64)
	// Outcome gets each scenario of the results, in order.
	Outcome func(result.Scenario)
}

// InternalError is a failure of the harness, and not of what it was given or what it tests.
type InternalError struct{ Err error }

func (e InternalError) Error() string { return e.Err.Error() }

// Runner plays trials and gathers their results in one folder.
type Runner struct {
	*Options
	// Hold is as that of a Play.
	Hold    func(context.Context, *site.Site)
	Results []result.Scenario

	// placements has one for each target, and for each set of Salts that a scenario mixes.
	placements map[string]placement.Placement
	trees      map[string]scenario.File
	display    Display
	// stopped says why scenarios were left out, if any were.
	stopped string
}

// NewRunner checks all that can be checked before anything starts.
func (o *Options) NewRunner(ctx context.Context, display Display, trials ...Trial) (*Runner, error) {
	r := &Runner{Options: o, display: display, placements: map[string]placement.Placement{}}
	var entries []catalog.Entry
	var problems []error
	largest := 0
	for _, t := range trials {
		entries = append(entries, t.entry)
		if t.target > 0 && !t.spans || t.attempt > 1 {
			continue
		} else if s, err := t.Scenario(); err != nil {
			problems = append(problems, err)
		} else {
			for _, master := range s.NodesWith(scenario.Master) {
				largest = max(largest, s.VirtualMinionsOf(master.Name))
			}
		}
	}
	var treesErr error
	r.trees, treesErr = catalog.ReadTrees(o.States, o.Pillar)
	if err := errors.Join(append(problems, o.CheckSettings(entries), treesErr)...); err != nil {
		return nil, err
	}
	if err := r.placeAll(ctx, trials, largest); err != nil {
		return nil, err
	}
	if err := r.admit(trials); err != nil {
		return nil, err
	}
	return r, folder.Claim(o.Out)
}

// admit refuses the whole run if one of its sites would run the user's code unconfined.
func (r *Runner) admit(trials []Trial) error {
	for _, t := range trials {
		s := r.placementOf(t)
		if s.Exposed == nil {
			continue
		}
		loaded, err := t.Scenario()
		if err == nil {
			err = s.Admit(loaded, t.entry.Source.Dir == "", len(r.trees) > 0 || r.own != nil, "--unconfined")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) skip(t Trial, reason string) result.Scenario {
	s := r.placementOf(t)
	return result.Scenario{Name: t.entry.Name, Verdict: result.Skip, Reason: reason, Runtime: s.Runtime.Name(), Target: r.titleOf(t)}
}

// play runs a trial on each of its transports, and judges it.
func (r *Runner) play(ctx context.Context, t Trial) (result.Scenario, error) {
	if ctx.Err() != nil {
		return r.skip(t, "the run was interrupted"), nil
	}
	wanted, err := t.Scenario()
	if err != nil {
		return result.Scenario{}, err
	} else if lacking := r.placementOf(t).Lacks(ctx, wanted); lacking != "" {
		return r.skip(t, lacking), nil
	}
	defer r.display.Clear()
	var parts []result.Scenario
	for _, transport := range t.transports {
		part, err := r.playOn(ctx, t, transport)
		if err != nil {
			return result.Scenario{}, err
		}
		parts = append(parts, part)
	}
	return combine.Transports(parts), nil
}

func (r *Runner) playOn(ctx context.Context, t Trial, transport string) (result.Scenario, error) {
	outcome, _, err := r.recordOn(ctx, t, transport)
	return outcome, err
}

func (r *Runner) recordOn(ctx context.Context, t Trial, transport string) (result.Scenario, *record.Record, error) {
	s := r.placementOf(t)
	s.Master.Defect, s.Minions.Defect = t.defect, t.defect
	title := t.title() + " (" + transport + ")"
	outcome, kept, err := Play{
		Source: t.entry.Source, Params: t.params, Files: r.trees, Own: r.own, Runtime: s.Runtime, Master: s.Master, Minions: s.Minions, Named: withDefect(s.Named, t.defect),
		Transport: transport, Seed: r.Seed, Dir: filepath.Join(r.Out, t.folder(transport)),
		Progress: func(activity string, done, total int) { r.display.Progress(title, activity, done, total) },
		Hold:     r.Hold, Load: t.load, Deployment: t.deployment,
	}.Run(ctx)
	if errors.Is(err, site.ErrDoesNotFit) {
		return result.Scenario{}, nil, err
	} else if err != nil {
		return result.Scenario{}, nil, InternalError{err}
	}
	outcome.Variant = t.titleIn(kept.Header)
	return folder.WithoutSecrets(outcome, kept).From(t.folder(transport)), kept, nil
}

// Add shows a scenario's outcome and keeps it.
func (r *Runner) Add(outcome result.Scenario) {
	r.Results = append(r.Results, outcome)
	r.display.Outcome(outcome)
}

// Save writes the results. If the run was cut short by a problem, they say so.
func (r *Runner) Save(verdict result.Verdict, problem error) error {
	run := result.Run{Verdict: verdict, Scenarios: r.Results, Command: r.Command, Problem: r.stopped}
	if problem != nil {
		run.Verdict, run.Problem = result.Worst(verdict, result.Inconclusive), problem.Error()
	}
	return folder.WriteResults(r.Out, run)
}
