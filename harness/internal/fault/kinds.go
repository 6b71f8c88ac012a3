// Package fault holds the kinds of fault. Each file has one: its fields, their validation, where it applies, what it
// excuses, and how it begins and ends.
package fault

import (
	"context"
	"errors"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
)

// Kinds lists them in the order in which those of one step begin. Faults on fleets come first, so that their minions
// rejoin once the links and the masters are back.
var Kinds = []engine.Fault{
	&Offline{}, &StalledReaders{},
	&Latency{}, &Bandwidth{}, &Reset{}, &BlackHole{}, &Vanish{}, &Partition{}, &Refuse{},
	&Pause{}, &Limits{}, &StalledListeners{},
	&Disk{}, &Clock{}, &Resolver{}, &Damage{}, &Degrade{}, &Kill{},
}

// onAnySite is embedded by a kind that needs only a daemon, which every site has.
type onAnySite struct{}

// Applies implements scenario.Fault.
func (onAnySite) Applies(*scenario.Scenario) error { return nil }

// needsNothing is embedded by a kind that any site can bear as it is.
type needsNothing struct{}

// Need implements scenario.Fault.
func (needsNothing) Need(*scenario.Needs, *scenario.Step) {}

// undoOn has hosts undo what they did under an id. It goes on even when the run has been given up, since a paused
// daemon could not be shut down.
func undoOn(id string, hosts ...*site.Host) engine.Undo {
	return func(ctx context.Context) (tookEffect bool, err error) {
		for _, host := range hosts {
			reached, undoErr := host.Undo(context.WithoutCancel(ctx), id)
			tookEffect, err = tookEffect || reached > 0, errors.Join(err, undoErr)
		}
		return tookEffect, err
	}
}
