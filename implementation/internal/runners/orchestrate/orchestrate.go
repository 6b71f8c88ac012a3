// Package orchestrate holds the salt.* states, with which a state tree that runs on the master directs minions,
// runners and wheel functions.
package orchestrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/internal/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Master is what the states act through.
type Master struct {
	Client        *localclient.Client
	Runner, Wheel func(context.Context, masterjob.Call) masterjob.Result
	// User started the orchestration.
	User string
}

// States returns the salt.* state functions.
func (m Master) States() []*state.Func {
	return []*state.Func{
		state.New("salt.state", "Apply the highstate, a top file or SLS files on minions.", m.applyStates),
		state.New("salt.function", "Run an execution function on minions.", m.runFunction),
		state.New("salt.runner", "Run a runner; the state's other arguments are its keywords.", m.onMaster("Runner", m.Runner)),
		state.New("salt.wheel", "Run a wheel function; the state's other arguments are its keywords.", m.onMaster("Wheel", m.Wheel)),
		state.New("salt.wait_for_event", "Wait until each id has appeared in an event whose tag fits a glob.", m.waitForEvent),
	}
}

type masterArgs struct {
	state.Named
	Args []any `arg:"arg"`
	// Kwarg may hold keywords whose names the state system keeps for itself, such as name.
	Kwarg *value.Map `arg:"kwarg"`
	state.Extra
}

func (m Master) onMaster(kind string, run func(context.Context, masterjob.Call) masterjob.Result) func(context.Context, *state.Call, masterArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a masterArgs) (state.Result, error) {
		if call.Test {
			return state.Pending("%s function '%s' would be executed.", kind, a.Name), nil
		}
		args := function.Args{Positional: a.Args, Keywords: a.Keywords.Clone()}
		for name, keyword := range a.Kwarg.All() {
			args.Keywords.Set(name, keyword)
		}
		result := run(ctx, masterjob.Call{Function: a.Name, Args: args, User: m.User})
		verdict := state.Done("%s function '%s' executed.", kind, a.Name)
		if fields, _ := result.Value.(*value.Map); !result.Success || fields.Has("Error") {
			verdict = state.Failed("%s function '%s' failed.", kind, a.Name)
		}
		return verdict.With("return", result.Value), nil
	}
}

type waitArgs struct {
	state.Named
	IDs     []any         `arg:"id_list,required"`
	Field   string        `arg:"event_id" default:"id"`
	Timeout time.Duration `arg:"timeout" default:"300"`
	Node    string        `arg:"node" default:"master"`
}

func (m Master) waitForEvent(ctx context.Context, call *state.Call, a waitArgs) (state.Result, error) {
	if a.Node != "master" {
		return state.Result{}, function.ArgumentNotAvailable("node")
	}
	if call.Test {
		return state.Pending("Orchestration would wait for event '%s'", a.Name), nil
	}
	started := time.Now()
	var seen []any
	report := func(result state.Result) state.Result {
		if len(seen) == 0 {
			return result
		}
		return result.With("minions_seen", seen)
	}
	awaited := slices.Clone(a.IDs)
	if len(awaited) == 0 {
		return state.Done("There is no event to wait for."), nil
	}
	bounded, cancel := context.WithTimeout(ctx, a.Timeout)
	defer cancel()
	for event, err := range m.Client.Watch(bounded, func(tag string) bool { return pyval.Fnmatch(tag, a.Name) }) {
		if errors.Is(err, context.DeadlineExceeded) {
			return report(state.Failed("Timeout value reached.")), nil
		} else if err != nil {
			return report(state.Result{}), err
		}
		named := idsIn(event.Data, a.Field)
		awaited = slices.DeleteFunc(awaited, func(id any) bool {
			if !pyval.Contains(named, id) {
				return false
			}
			seen = append(seen, id)
			return true
		})
		if len(awaited) == 0 {
			break
		}
	}
	return report(state.Done("All events seen in %.3f seconds.", time.Since(started).Seconds())), nil
}

// idsIn also looks under data, where the payload of a minion's event is.
func idsIn(event *value.Map, field string) []any {
	found := event.At(field)
	if payload, _ := event.At("data").(*value.Map); found == nil {
		found = payload.At(field)
	}
	if list, isList := found.([]any); isList {
		return list
	}
	return []any{found}
}
