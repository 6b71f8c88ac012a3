package orchestrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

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
