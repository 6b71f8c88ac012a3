// Package beacon holds the states that manage a minion's beacons.
package beacon

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the beacon.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("beacon.present", "Keep a beacon configured with the other arguments.", beaconPresent),
		state.New("beacon.absent", "Remove a beacon.",
			onBeacon("beacons.delete", "Removed %s from beacons", "%s not configured in beacons")),
		state.New("beacon.enabled", "Enable a beacon.",
			onBeacon("beacons.enable_beacon", "Enabled %s from beacons", "%s not a configured beacon")),
		state.New("beacon.disabled", "Disable a beacon.",
			onBeacon("beacons.disable_beacon", "Disabled beacon %s.", "Job %s is not configured.")),
	}
}

type beaconArgs struct {
	statecall.AnyArgs
	Save bool `arg:"save"`
}

func beaconPresent(ctx context.Context, call *state.Call, a beaconArgs) (state.Result, error) {
	settings := []any{}
	for key, setting := range a.Keywords.All() {
		settings = append(settings, value.NewMap(key, setting))
	}
	result := state.Done("Job %s in correct state", a.Name)
	current, err := statecall.Listed(ctx, call, "beacons.list", function.Args{}, a.Name)
	switch args := function.Positional(a.Name, settings); {
	case err != nil:
	case current == nil:
		result, err = statecall.Amend(ctx, call, "beacons.add", args, "Adding "+a.Name+" to beacons")
	case !pyval.Equal(current, settings):
		result, err = statecall.Amend(ctx, call, "beacons.modify", args, "Modifying "+a.Name+" in beacons")
	}
	return a.save(ctx, call, state.Settle(result, err))
}

// onBeacon makes a state that calls an execution function on a beacon, if there is one.
func onBeacon(name, comment, ifMissing string) func(context.Context, *state.Call, beaconArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a beaconArgs) (state.Result, error) {
		result := state.Done(ifMissing, a.Name)
		current, err := statecall.Listed(ctx, call, "beacons.list", function.Args{}, a.Name)
		if current != nil {
			result, err = statecall.Amend(ctx, call, name, function.Positional(a.Name), fmt.Sprintf(comment, a.Name))
		}
		return a.save(ctx, call, state.Settle(result, err))
	}
}

func (a beaconArgs) save(ctx context.Context, call *state.Call, result state.Result) (state.Result, error) {
	if !a.Save || result.Outcome == state.Failure {
		return result, nil
	}
	if call.Test {
		result.Comment += "\nBeacon " + a.Name + " would be saved"
		return result, nil
	}
	if saved, err := statecall.Relay(ctx, call, "beacons.save", function.Args{}); saved.Outcome == state.Failure {
		return saved.WithAll(result.Changes), err
	}
	result.Comment += "\nBeacon " + a.Name + " saved"
	return result, nil
}
