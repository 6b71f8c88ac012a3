package event

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
)

// States returns the event.* states.
func States() []*state.Func {
	send := state.New("event.send", "Fire an event on the master.", sendEvent)
	return []*state.Func{
		send, send.Alias("event.fire_master"), send.Alias("event.mod_watch"),
		state.New("event.wait", "Fire an event on the master only when a watched state changes.", statecall.Wait),
	}
}

func sendEvent(ctx context.Context, call *state.Call, a struct {
	statecall.AnyArgs
	Data        any  `arg:"data"`
	ShowChanged bool `arg:"show_changed" default:"true"`
}) (state.Result, error) {
	result := state.Pending("Event would have been fired")
	if a.ShowChanged {
		result = result.With("tag", a.Name).With("data", a.Data)
	}
	if call.Test {
		return result, nil
	}
	sent, err := call.Call(ctx, "event.send", function.Args{Positional: []any{a.Name, a.Data}, Keywords: a.Keywords})
	result.Outcome, result.Comment = state.OutcomeOf(pyval.Truthy(sent)), "Event fired"
	return result, err
}
