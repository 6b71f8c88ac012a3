package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Display is how a runner tells what it is doing.
type Display struct {
	// Say prints a line that stays.
	Say func(format string, args ...any)
	// Progress is as that of a Play, whose title it is given. Clear is called when a trial is over.
	Progress func(title, activity string, done, total int)
	Clear    func()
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

	// placements has one element for each target.
	placements []placement.Placement
	trees      map[string]scenario.File
	display    Display
	// stopped says why scenarios were left out, if any were.
	stopped string
}

// NewRunner checks all that can be checked before anything starts.
func (o *Options) NewRunner(ctx context.Context, display Display, trials ...Trial) (*Runner, error) {
	r := &Runner{Options: o, display: display}
	var entries []catalog.Entry
	var problems []error
	largest := 0
	for _, t := range trials {
		entries = append(entries, t.entry)
		if t.target > 0 || t.attempt > 1 {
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
	r.trees, treesErr = placement.ReadTrees(o.States, o.Pillar)
	if err := errors.Join(append(problems, o.CheckSettings(entries), treesErr)...); err != nil {
		return nil, err
	}
	for _, target := range o.Targets {
		if err := r.place(ctx, target, largest); err != nil {
			return nil, err
		}
	}
	if err := r.admit(trials); err != nil {
		return nil, err
	}
	return r, folder.Claim(o.Out)
}

// admit refuses the whole run if one of its sites would run the user's code unconfined.
func (r *Runner) admit(trials []Trial) error {
	for _, t := range trials {
		s := r.placements[t.target]
		if s.Exposed == nil {
			continue
		}
		loaded, err := t.Scenario()
		if err == nil {
			err = s.Admit(loaded, t.entry.Source.Dir == "", len(r.trees) > 0, "--unconfined")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) place(ctx context.Context, target string, minions int) error {
	saltsim, err := os.Executable()
	if err != nil {
		return InternalError{err}
	}
	s, err := placement.Prepare(ctx, placement.Request{
		Saltsim: saltsim, Target: target, MinionTarget: r.MinionTarget, Runtime: r.Runtime,
		Unconfined: r.Unconfined, Attached: r.Attached,
	})
	if errors.Is(err, placement.ErrNoEngine) {
		return InternalError{err}
	} else if err != nil {
		return err
	}
	r.placements = append(r.placements, s)
	if len(r.Targets) > 1 {
		r.display.Say("runtime for %s: %s, %s", s.Master, s.Runtime.Name(), s.Why)
	} else {
		r.display.Say("runtime: %s, %s", s.Runtime.Name(), s.Why)
	}
	// A container's limit is the engine's, and is checked in the first one that starts.
	if s.Runtime.Name() == "process" {
		return CheckOpenFiles(minions)
	}
	return nil
}

// CheckOpenFiles refuses a fleet that this process's limit on open files has no room for.
func CheckOpenFiles(minions int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return InternalError{err}
	}
	return fleet.CheckOpenFiles(minions, limit.Max)
}

func (r *Runner) skip(t Trial, reason string) result.Scenario {
	s := r.placements[t.target]
	return result.Scenario{Name: t.entry.Name, Verdict: result.Skip, Reason: reason, Runtime: s.Runtime.Name(), Target: s.Master.String()}
}

// play runs a trial on each of its transports, and judges it.
func (r *Runner) play(ctx context.Context, t Trial) (result.Scenario, error) {
	if ctx.Err() != nil {
		return r.skip(t, "the run was interrupted"), nil
	} else if lacking := r.placements[t.target].Lacks(ctx, t.entry.Scenario); lacking != "" {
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
	s := r.placements[t.target]
	s.Master.Defect, s.Minions.Defect = t.defect, t.defect
	title := t.title() + " (" + transport + ")"
	outcome, record, err := Play{
		Source: t.entry.Source, Params: t.params, Files: r.trees, Runtime: s.Runtime, Master: s.Master, Minions: s.Minions,
		Transport: transport, Seed: r.Seed, Dir: filepath.Join(r.Out, t.folder(transport)),
		Progress: func(activity string, done, total int) { r.display.Progress(title, activity, done, total) },
		Hold:     r.Hold, Load: t.load, Deployment: t.deployment,
	}.Run(ctx)
	if errors.Is(err, site.ErrDoesNotFit) {
		return result.Scenario{}, err
	} else if err != nil {
		return result.Scenario{}, InternalError{err}
	}
	outcome.Variant = t.titleIn(record.Header)
	return folder.WithoutSecrets(outcome, record).From(t.folder(transport)), nil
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
