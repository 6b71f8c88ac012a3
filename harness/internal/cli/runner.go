package cli

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// runner plays trials and gathers their results in one folder.
type runner struct {
	*options
	// stages has one element for each --target.
	stages   []placement.Stage
	trees    map[string]scenario.File
	terminal result.Terminal
	progress *progress
	hold     func(context.Context, *site.Site)
	results  []result.Scenario
	// stopped says why scenarios were left out, if any were.
	stopped string
}

// newRunner checks all that can be checked before anything starts.
func (o *options) newRunner(ctx context.Context, trials []trial) (*runner, error) {
	r := &runner{options: o, terminal: newTerminal(), progress: newProgress()}
	var entries []catalog.Entry
	var problems []error
	largest := 0
	for _, t := range trials {
		entries = append(entries, t.entry)
		if t.target > 0 || t.attempt > 1 {
			continue
		} else if s, err := t.entry.Source.Load(t.params); err != nil {
			problems = append(problems, err)
		} else {
			for _, master := range s.NodesWith(scenario.Master) {
				largest = max(largest, s.VirtualMinionsOf(master.Name))
			}
		}
	}
	var treesErr error
	r.trees, treesErr = placement.ReadTrees(o.states, o.pillar)
	if err := errors.Join(append(problems, o.checkSettings(entries), treesErr)...); err != nil {
		return nil, err
	}
	for _, target := range o.targets {
		if err := r.addStage(ctx, target, largest); err != nil {
			return nil, err
		}
	}
	if err := r.admit(trials); err != nil {
		return nil, err
	}
	return r, claimFolder(o.out)
}

// admit refuses the whole run if one of its sites would run the user's code unconfined.
func (r *runner) admit(trials []trial) error {
	for _, t := range trials {
		s := r.stages[t.target]
		if s.Exposed == nil {
			continue
		}
		loaded, err := t.entry.Source.Load(t.params)
		if err == nil {
			err = s.Admit(loaded, t.entry.Source.Dir == "", len(r.trees) > 0, "--unconfined")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) addStage(ctx context.Context, target string, minions int) error {
	saltsim, err := os.Executable()
	if err != nil {
		return broke(err)
	}
	s, err := placement.Prepare(ctx, placement.Request{
		Saltsim: saltsim, Target: target, MinionTarget: r.minionTarget, Runtime: r.runtime,
		Unconfined: r.unconfined, Attached: r.attached,
	})
	if errors.Is(err, placement.ErrNoEngine) {
		return broke(err)
	} else if err != nil {
		return err
	}
	if r.stages = append(r.stages, s); len(r.targets) > 1 {
		r.progress.say("runtime for %s: %s, %s", s.Master, s.Runtime.Name(), s.Why)
	} else {
		r.progress.say("runtime: %s, %s", s.Runtime.Name(), s.Why)
	}
	// A container's limit is the engine's, and is checked in the first one that starts.
	if s.Runtime.Name() == "process" {
		return checkOpenFiles(minions)
	}
	return nil
}

func checkOpenFiles(minions int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return broke(err)
	}
	return fleet.CheckOpenFiles(minions, limit.Max)
}

func (r *runner) skip(t trial, reason string) result.Scenario {
	s := r.stages[t.target]
	return result.Scenario{Name: t.entry.Name, Verdict: result.Skip, Reason: reason, Runtime: s.Runtime.Name(), Target: s.Master.String()}
}

// play runs a trial on each of its transports, and judges it.
func (r *runner) play(ctx context.Context, t trial) (result.Scenario, error) {
	if ctx.Err() != nil {
		return r.skip(t, "the run was interrupted"), nil
	} else if lacking := r.stages[t.target].Lacks(ctx, t.entry.Scenario); lacking != "" {
		return r.skip(t, lacking), nil
	}
	defer r.progress.clear()
	var parts []result.Scenario
	for _, transport := range t.transports {
		part, err := r.playOn(ctx, t, transport)
		if err != nil {
			return result.Scenario{}, err
		}
		parts = append(parts, part)
	}
	return joinTransports(parts), nil
}

func joinTransports(parts []result.Scenario) result.Scenario {
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.Verdict, whole.Checks = result.Worst(whole.Verdict, part.Verdict), append(whole.Checks, part.Checks...)
		whole.Minions, whole.RealMinions = min(whole.Minions, part.Minions), min(whole.RealMinions, part.RealMinions)
		whole.Seconds, whole.Records = whole.Seconds+part.Seconds, append(whole.Records, part.Records...)
		whole.Warnings = slices.Compact(slices.Sorted(slices.Values(append(whole.Warnings, part.Warnings...))))
	}
	return whole
}

func (t trial) folder(transport string) string {
	return path.Join(runsFolder, t.entry.Name, t.variant, transport)
}

func (r *runner) playOn(ctx context.Context, t trial, transport string) (result.Scenario, error) {
	s := r.stages[t.target]
	s.Master.Defect, s.Minions.Defect = t.defect, t.defect
	title := t.title() + " (" + transport + ")"
	outcome, record, err := run.Play{
		Source: t.entry.Source, Params: t.params, Files: r.trees, Runtime: s.Runtime, Master: s.Master, Minions: s.Minions,
		Transport: transport, Seed: r.seed, Dir: filepath.Join(r.out, t.folder(transport)),
		Progress: func(activity string, done, total int) { r.progress.update(title+": "+activity, done, total) },
		Hold:     r.hold,
	}.Run(ctx)
	if errors.Is(err, site.ErrDoesNotFit) {
		return result.Scenario{}, err
	} else if err != nil {
		return result.Scenario{}, broke(err)
	}
	return withoutSecrets(outcome, record).From(t.folder(transport)), nil
}

// add prints a scenario's outcome and keeps it. Of many runs of one scenario, those that pass get a line each.
func (r *runner) add(outcome result.Scenario) {
	r.results = append(r.results, outcome)
	if outcome.Variant != "" && outcome.Verdict == result.Pass {
		outcome.Checks = nil
	}
	r.progress.aside(func() { r.terminal.Scenario(outcome) })
}

// finish writes the results. If the run was cut short by a problem, they say so and the problem is returned.
func (r *runner) finish(verdict result.Verdict, problem error) error {
	run := result.Run{Verdict: verdict, Scenarios: r.results, Command: commandLine(), Problem: r.stopped}
	if problem != nil {
		run.Verdict, run.Problem = result.Worst(verdict, result.Inconclusive), problem.Error()
	}
	if err := writeResults(r.out, run); err != nil {
		return errors.Join(problem, broke(err))
	} else if problem != nil {
		return problem
	}
	r.progress.say("results, records and logs are in %s", r.out)
	return nil
}
