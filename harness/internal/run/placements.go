package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"syscall"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/placement"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Request is what the command line asks of a site's place, for one of its targets.
func (o *Options) Request(target string) (placement.Request, error) {
	saltsim, err := os.Executable()
	if err != nil {
		return placement.Request{}, InternalError{err}
	}
	return placement.Request{
		Saltsim: saltsim, Target: target, MinionTarget: o.MinionTarget, Runtime: o.Runtime, Unconfined: o.Unconfined, Attached: o.Attached,
		OwnSite: o.Site != "",
	}, nil
}

// Place checks the targets, fetches releases, and chooses a runtime.
func Place(ctx context.Context, request placement.Request, display Display) (placement.Placement, error) {
	request.Fetching = display.Fetching
	s, err := placement.Prepare(ctx, request)
	if errors.Is(err, placement.ErrNoEngine) {
		return s, InternalError{err}
	}
	return s, err
}

// salts gives the target of a trial's site, and those that its scenario names.
func (o *Options) salts(t Trial) (own string, named map[string]string) {
	own, named = o.Targets[t.target], map[string]string{}
	words := map[string]string{scenario.FirstTarget: o.Targets[0], scenario.SecondTarget: own}
	for _, word := range t.named {
		named[word] = cmp.Or(words[word], word)
	}
	if t.spans {
		own = o.Targets[0]
	}
	return own, named
}

func (r *Runner) keyOf(t Trial) string {
	own, named := r.salts(t)
	return fmt.Sprintf("%q %q", own, named)
}

func (r *Runner) placementOf(t Trial) placement.Placement { return r.placements[r.keyOf(t)] }

func (r *Runner) titleOf(t Trial) string {
	s := r.placementOf(t)
	return placement.Title(s.Master, s.Named)
}

// placeAll finds a place for each target, and then for each trial that mixes Salts.
func (r *Runner) placeAll(ctx context.Context, trials []Trial, minions int) error {
	var plain []Trial
	for i := range r.Targets {
		plain = append(plain, Trial{target: i})
	}
	for i, t := range append(plain, trials...) {
		if _, placed := r.placements[r.keyOf(t)]; placed {
			continue
		}
		own, named := r.salts(t)
		request, err := r.Request(own)
		if err != nil {
			return err
		}
		request.Named = named
		s, err := Place(ctx, request, r.display)
		if err != nil {
			return err
		}
		r.placements[r.keyOf(t)] = s
		switch {
		case t.spans && len(r.Targets) == 1:
			r.display.Say("%s goes from one --target to a second. With only one, its daemons come back as the same Salt", t.entry.Name)
		case i >= len(plain):
			r.display.Say("runtime for %s: %s, %s", t.title(), s.Runtime.Name(), s.Why)
		case len(r.Targets) > 1:
			r.display.Say("runtime for %s: %s, %s", s.Master, s.Runtime.Name(), s.Why)
		default:
			r.display.Say("runtime: %s, %s", s.Runtime.Name(), s.Why)
		}
		// A container's limit is the engine's, and is checked in the first one that starts.
		if s.Runtime.Name() == "process" {
			if err := CheckOpenFiles(minions); err != nil {
				return err
			}
		}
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

// withDefect seeds a defect into each saltgo among some targets.
func withDefect(targets map[string]target.Target, defect string) map[string]target.Target {
	targets = maps.Clone(targets)
	for word, t := range targets {
		if t.IsGo() {
			targets[word] = target.Target{Defect: defect}
		}
	}
	return targets
}
