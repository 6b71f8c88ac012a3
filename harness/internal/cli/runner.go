package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/target"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// runner plays trials on one runtime and gathers their results in one folder.
type runner struct {
	*options
	place           runtime.Runtime
	master, minions target.Target
	terminal        result.Terminal
	progress        *progress
	hold            func(context.Context, *site.Site)
	results         []result.Scenario
}

// newRunner checks all that can be checked before anything starts.
func (o *options) newRunner(ctx context.Context, trials []trial) (*runner, error) {
	r := &runner{options: o, terminal: newTerminal(), progress: newProgress()}
	var entries []scenario.Entry
	var problems []error
	largest := 0
	for _, t := range trials {
		entries = append(entries, t.entry)
		if s, err := t.entry.Source.Load(t.params); err != nil {
			problems = append(problems, err)
		} else {
			largest = max(largest, s.VirtualMinions())
		}
	}
	var masterErr, minionErr error
	r.master, masterErr = target.Parse(o.target, "salt-master", "salt", "salt-run")
	if masterErr == nil {
		r.minions, minionErr = target.Parse(cmp.Or(o.minionTarget, o.target), "salt-minion", "salt-call")
	}
	if err := errors.Join(append(problems, o.checkSettings(entries), masterErr, minionErr)...); err != nil {
		return nil, err
	}
	if err := r.chooseRuntime(ctx); err != nil {
		return nil, err
	}
	// A container's limit is the engine's, and is checked in the first one that starts.
	if r.place.Name() == "process" {
		if err := checkOpenFiles(largest); err != nil {
			return nil, err
		}
	}
	return r, claimFolder(o.out)
}

func checkOpenFiles(minions int) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return broke(err)
	}
	return fleet.CheckOpenFiles(minions, limit.Max)
}

func (r *runner) chooseRuntime(ctx context.Context) error {
	saltsim, err := os.Executable()
	if err != nil {
		return broke(err)
	}
	r.place = runtime.Process{Saltsim: saltsim}
	why := "as asked"
	if r.runtime == "auto" && (!r.master.IsGo() || !r.minions.IsGo()) {
		why = "since a folder of executables needs this machine's interpreter and libraries"
	} else if r.runtime != "process" {
		switch docker, err := runtime.ConnectDocker(ctx, saltsim); {
		case err == nil:
			if _, err := docker.Sweep(ctx); err != nil {
				r.progress.say("cannot remove what earlier runs left: %v", err)
			}
			if r.place = docker; r.runtime == "auto" {
				why = "since an engine answers"
			}
		case r.runtime == "docker":
			return broke(fmt.Errorf("no Docker engine answers: %w", err))
		default:
			reason, _, _ := strings.Cut(err.Error(), "\n")
			why = "since no Docker engine answers (" + reason + ")"
		}
	}
	r.progress.say("runtime: %s, %s", r.place.Name(), why)
	return nil
}

// lacks names what a scenario needs and cannot have, or is "".
func (r *runner) lacks(ctx context.Context, s *scenario.Scenario) string {
	if len(s.NodesWith(scenario.API)) > 0 {
		if _, err := target.Parse(r.target, "salt-api"); err != nil {
			return "the target has no salt-api"
		}
	}
	if s.NeedsPython() && (r.master.IsGo() || r.minions.IsGo() || r.place.Name() == "docker") {
		if _, err := runtime.FindPython(ctx); err != nil {
			return err.Error()
		}
	}
	return ""
}

// play runs a trial on each of its transports, and judges it.
func (r *runner) play(ctx context.Context, t trial) (result.Scenario, error) {
	whole := result.Scenario{Name: t.entry.Name, Verdict: result.Skip, Runtime: r.place.Name(), Target: r.master.String()}
	if ctx.Err() != nil {
		whole.Reason = "the run was interrupted"
		return whole, nil
	} else if whole.Reason = r.lacks(ctx, t.entry.Scenario); whole.Reason != "" {
		return whole, nil
	}
	defer r.progress.clear()
	for i, transport := range t.transports {
		part, err := r.playOn(ctx, t, transport)
		if err != nil {
			return whole, err
		} else if i == 0 {
			whole = part
			continue
		}
		whole.Verdict, whole.Checks = result.Worst(whole.Verdict, part.Verdict), append(whole.Checks, part.Checks...)
		whole.Minions, whole.RealMinions = min(whole.Minions, part.Minions), min(whole.RealMinions, part.RealMinions)
		whole.Seconds += part.Seconds
	}
	return whole, nil
}

func (r *runner) playOn(ctx context.Context, t trial, transport string) (result.Scenario, error) {
	master, minions := r.master, r.minions
	master.Defect, minions.Defect = t.defect, t.defect
	title := strings.TrimSpace(t.entry.Name+" "+t.variant) + " (" + transport + ")"
	record, err := engine.Play(ctx, engine.Run{
		Source: t.entry.Source, Params: t.params, Runtime: r.place, Master: master, Minions: minions,
		Transport: transport, Seed: r.seed, Dir: filepath.Join(r.out, runsFolder, t.entry.Name, t.variant, transport),
		Progress: func(activity string, done, total int) { r.progress.update(title+": "+activity, done, total) },
		Hold:     r.hold,
	})
	if errors.Is(err, site.ErrDoesNotFit) {
		return result.Scenario{}, err
	} else if err != nil {
		return result.Scenario{}, broke(err)
	}
	outcome, err := check.Judge(record)
	return outcome, broke(err)
}

// add prints a scenario's outcome and keeps it.
func (r *runner) add(outcome result.Scenario) {
	r.terminal.Scenario(outcome)
	r.results = append(r.results, outcome)
}

// finish writes the results. If the run was cut short by a problem, they say so and the problem is returned.
func (r *runner) finish(verdict result.Verdict, problem error) error {
	if problem != nil {
		verdict = result.Worst(verdict, result.Inconclusive)
	}
	run := result.Run{Verdict: verdict, Scenarios: r.results}
	if err := writeResults(r.out, run); err != nil {
		return errors.Join(problem, broke(err))
	} else if problem != nil {
		return problem
	}
	r.progress.say("results, records and logs are in %s", r.out)
	return nil
}
