package schedule

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the schedule.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("schedule.present", "Keep a job in the minion's schedule.", schedulePresent),
		state.New("schedule.absent", "Remove a job from the minion's schedule.", onJob("schedule.delete", "Removed job %s from schedule")),
		state.New("schedule.enabled", "Enable a scheduled job.", onJob("schedule.enable_job", "Enabled job %s from schedule")),
		state.New("schedule.disabled", "Disable a scheduled job.", onJob("schedule.disable_job", "Disabled job %s from schedule")),
	}
}

func scheduledJob(ctx context.Context, call *state.Call, a statecall.AnyArgs) (any, error) {
	args := function.Args{}.With("show_all", true)
	if pyval.Truthy(a.Keywords.At("offline")) {
		args = args.With("offline", true)
	}
	return statecall.Listed(ctx, call, "schedule.list", args, a.Name)
}

func schedulePresent(ctx context.Context, call *state.Call, a statecall.AnyArgs) (state.Result, error) {
	args := function.Args{Positional: []any{a.Name}, Keywords: a.Keywords}
	current, err := scheduledJob(ctx, call, a)
	if err != nil {
		return state.Result{}, err
	}
	if current == nil {
		return statecall.Amend(ctx, call, "schedule.add", args, "Adding new job "+a.Name+" to schedule")
	}
	built, err := call.Call(ctx, "schedule.build_schedule_item", args)
	if err != nil {
		return state.Result{}, err
	}
	if wanted, ok := built.(*value.Map); ok && !wanted.Has("enabled") {
		wanted.Set("enabled", true)
	}
	if job, ok := value.Clone(current).(*value.Map); ok {
		job.Delete("saved")
		if pyval.Equal(built, job) {
			return state.Done("Job %s in correct state", a.Name), nil
		}
	}
	return statecall.Amend(ctx, call, "schedule.modify", args, "Modifying job "+a.Name+" in schedule")
}

// onJob makes a state that calls an execution function on a job, if the schedule has it.
func onJob(name, comment string) func(context.Context, *state.Call, statecall.AnyArgs) (state.Result, error) {
	return func(ctx context.Context, call *state.Call, a statecall.AnyArgs) (state.Result, error) {
		if current, err := scheduledJob(ctx, call, a); current == nil {
			return state.Done("Job %s not present in schedule", a.Name), err
		}
		result, err := statecall.Amend(ctx, call, name, function.Args{Positional: []any{a.Name}, Keywords: a.Keywords}, fmt.Sprintf(comment, a.Name))
		if call.Test || name != "schedule.delete" {
			result.Changes = nil
		}
		return result, err
	}
}
