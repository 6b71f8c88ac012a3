package orchestrate

import (
	"cmp"
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type masterArgs struct {
	state.Named
	Args []any `arg:"arg"`
	// Kwarg may hold keywords whose names the state system keeps for itself, such as name.
	Kwarg *value.Map `arg:"kwarg"`
	state.Extra
}

func (m Master) onMaster(kind string, run RunJob) func(context.Context, *state.Call, masterArgs) (state.Result, string, error) {
	return func(ctx context.Context, call *state.Call, a masterArgs) (state.Result, string, error) {
		if call.Test {
			return state.Pending("%s function '%s' would be executed.", kind, a.Name), "", nil
		}
		args := function.Args{Positional: a.Args, Keywords: a.Keywords.Clone()}
		for name, keyword := range a.Kwarg.All() {
			args.Keywords.Set(name, keyword)
		}
		result := run(ctx, masterjob.Call{Function: a.Name, Args: args, User: m.User})
		verdict := state.Done("%s function '%s' executed.", kind, a.Name)
		if hasFailed(result) {
			verdict = state.Failed("%s function '%s' failed.", kind, a.Name)
		}
		return verdict.With("return", result.Value), result.JID, nil
	}
}

func hasFailed(result masterjob.Result) bool {
	fields, _ := result.Value.(*value.Map)
	return !result.Success || fields.Has("Error")
}

type parallelArgs struct {
	state.Named
	// Runners is a runner's name, or maps labels to a name and a kwarg. The name defaults to the label.
	Runners any `arg:"runners,required"`
}

func (a parallelArgs) calls(user string) (labels []string, calls []masterjob.Call, err error) {
	entries, isMap := a.Runners.(*value.Map)
	if name, isText := a.Runners.(string); isText {
		entries = value.NewMap(name, nil)
	} else if !isMap {
		return nil, nil, function.BadArguments("The runners parameter must be a string or dict.")
	}
	for key, entry := range entries.All() {
		label := pyval.Str(key)
		var given struct {
			Settings *value.Map `salt:"runners"`
		}
		var runner struct {
			Name  string     `salt:"name"`
			Kwarg *value.Map `salt:"kwarg"`
		}
		if err = config.Decode(value.NewMap("runners", entry), &given); err == nil {
			err = config.Decode(given.Settings, &runner)
		}
		if err != nil {
			return nil, nil, function.BadArguments("runner %s: %v", label, err)
		}
		labels = append(labels, label)
		calls = append(calls, masterjob.Call{Function: cmp.Or(runner.Name, label), Args: function.Args{Keywords: runner.Kwarg}, User: user})
	}
	return labels, calls, nil
}

func (m Master) runTogether(ctx context.Context, call *state.Call, a parallelArgs) (state.Result, error) {
	labels, calls, err := a.calls(m.User)
	if err != nil {
		return state.Result{}, err
	}
	if call.Test {
		return state.Pending("%s", sentence("Runners %s would be executed.", labels)), nil
	}
	results := make([]masterjob.Result, len(calls))
	var running sync.WaitGroup
	for i := range calls {
		running.Go(func() { results[i] = m.Runner(ctx, calls[i]) })
	}
	running.Wait()

	var failed []string
	returns := value.NewMap()
	for i, result := range results {
		if hasFailed(result) {
			failed = append(failed, labels[i])
		}
		if !changedNothing(result.Value) {
			returns.Set(labels[i], result.Value)
		}
	}
	verdict := state.Done("All runner functions executed successfully.")
	if len(failed) == 1 {
		verdict = state.Failed("Runner %s failed.", failed[0])
	} else if len(failed) > 1 {
		verdict = state.Failed("%s", sentence("Runners %s failed.", failed))
	}
	if returns.Len() == 0 {
		return verdict, nil
	}
	return verdict.With("ret", returns), nil
}

// changedNothing recognises an orchestration that succeeded without changes, which must not set off onchanges.
func changedNothing(result any) bool {
	wrapper, _ := result.(*value.Map)
	runs, _ := wrapper.At("data").(*value.Map)
	for _, run := range runs.All() {
		if succeeded, changed := judgeRun(run); !succeeded || changed {
			return false
		}
	}
	return wrapper.At("outputter") == "highstate" && runs.Len() > 0
}
