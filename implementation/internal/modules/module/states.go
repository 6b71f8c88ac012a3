// Package module holds the states that call execution functions.
package module

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module.* states.
func States() []*state.Func {
	run := state.New("module.run", "Call execution functions.", runModule)
	waiting := state.New("module.wait", "Call execution functions only when a watched state changes.", statecall.Wait)
	return []*state.Func{run, run.Alias("module.mod_watch"), waiting, waiting.Alias("module.watch")}
}

// runModule takes functions as its arguments, or in the legacy form one function as its name.
func runModule(ctx context.Context, call *state.Call, a statecall.AnyArgs) (state.Result, error) {
	if err := call.Refuse("returner"); err != nil {
		return state.Result{}, err
	}
	a.Keywords.Delete("sfun")
	keys := a.Keywords.Keys()
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key any) bool { return !strings.Contains(pyval.Str(key), ".") }) {
		return runLegacy(ctx, call, a)
	}
	// "name:suffix" lets one state call a function twice.
	functionOf := func(key any) string { return strings.Split(pyval.Str(key), ":")[0] }
	var known, unknown []string
	for _, key := range keys {
		if name := functionOf(key); call.Functions().Has(name) {
			known = append(known, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	plural := func(names []string) string { return map[bool]string{true: "s"}[len(names) > 1] }
	if len(unknown) > 0 {
		return state.Failed("Unavailable function%s: %s.", plural(unknown), strings.Join(unknown, ", ")), nil
	} else if call.Test {
		return state.Pending("Function%s %s to be executed.", plural(known), strings.Join(known, ", ")), nil
	}

	var result state.Result
	var failures, successes []string
	for key, declared := range a.Keywords.All() {
		answer, err := callAs(ctx, call, functionOf(key), listedArguments(declared))
		switch label := pyval.Str(key); {
		case err != nil:
			failures = append(failures, fmt.Sprintf("'%s' failed: %v", label, err))
		case answer == false:
			failures = append(failures, fmt.Sprintf("'%s': False", label))
		case reportsFailure(answer):
			failures = append(failures, fmt.Sprintf("'%s' failed: %s", label, summarise(answer, "(error message N/A)")))
		default:
			successes, result = append(successes, label+": "+summarise(answer, "Success")), result.With(label, answer)
		}
	}
	result.Outcome, result.Comment = state.OutcomeOf(len(failures) == 0), strings.Join(append(failures, successes...), ", ")
	return result, nil
}

// callAs calls an execution function. The state's runas applies to the commands of cmd.
func callAs(ctx context.Context, call *state.Call, name string, args function.Args) (any, error) {
	if user := call.Chunk.Low.At("runas"); user != nil {
		if !strings.HasPrefix(name, "cmd.") {
			return nil, function.ArgumentNotAvailable("runas")
		}
		args = args.With("runas", user)
	}
	return call.Call(ctx, name, args)
}

// listedArguments reads a list in which mappings are keywords, and all else is positional.
func listedArguments(declared any) (args function.Args) {
	items, isList := declared.([]any)
	if !isList && declared != nil {
		items = []any{declared}
	}
	for _, item := range items {
		keywords, ok := item.(*value.Map)
		if !ok {
			args.Positional = append(args.Positional, item)
			continue
		}
		for name, v := range keywords.All() {
			args = args.With(pyval.Str(name), v)
		}
	}
	return args
}

func summarise(answer any, ifNoComment string) string {
	report, ok := answer.(*value.Map)
	if !ok {
		return pyval.Str(answer)
	}
	if comment, ok := report.Get("comment"); ok {
		return pyval.Str(comment)
	}
	return ifNoComment
}

// reportsFailure looks through nested mappings for a result of False or a retcode other than 0.
func reportsFailure(answer any) bool {
	if report, ok := answer.(*value.Map); ok {
		for key, v := range report.All() {
			if key == "result" && v == false || key == "retcode" && !pyval.Equal(v, int64(0)) || reportsFailure(v) {
				return true
			}
		}
	}
	return false
}

func runLegacy(ctx context.Context, call *state.Call, a statecall.AnyArgs) (state.Result, error) {
	fn, err := call.Functions().Lookup(a.Name)
	if err != nil {
		return state.Failed("Module function %s is not available", a.Name), nil
	}
	if call.Test {
		return state.Pending("Module function %s is set to execute", a.Name), nil
	}
	args, err := legacyArguments(fn.Signature(), a.Keywords)
	if err != nil {
		return state.Result{}, err
	}
	answer, err := callAs(ctx, call, a.Name, args)
	if err != nil {
		return state.Failed("Module function %s threw an exception. Exception: %v", a.Name, err), nil
	}
	result := state.Done("Module function %s executed", a.Name).With("ret", answer)
	result.Outcome = state.OutcomeOf(answer != false && !reportsFailure(answer))
	return result, nil
}

// legacyArguments picks a function's parameters out of a state's arguments. Those whose
// names the state system uses itself are written with m_ in front.
func legacyArguments(signature *function.Signature, given *value.Map) (args function.Args, err error) {
	spelling := func(name string) string {
		if slices.Contains([]string{"name", "names", "fun", "state", "saltenv"}, name) {
			return "m_" + name
		}
		return name
	}
	// Whatever a function calls its *args, states written for Salt's say args.
	rest, _ := given.At(spelling(signature.VarArgs)).([]any)
	if rest == nil && signature.VarArgs != "" {
		rest, _ = given.At("args").([]any)
		given.Delete("args")
	}
	if keywords, ok := given.At("kwargs").(*value.Map); ok {
		args.Keywords = keywords
	}
	missing := ""
	for _, param := range signature.Params {
		switch v, ok := given.Get(spelling(param.Name)); {
		case !ok && param.Required:
			missing += " " + spelling(param.Name)
		case len(rest) > 0 && !param.KeywordOnly && !ok:
			args.Positional = append(args.Positional, param.Default)
		case len(rest) > 0 && !param.KeywordOnly:
			args.Positional = append(args.Positional, v)
		case ok:
			args = args.With(param.Name, v)
		}
	}
	if missing != "" {
		return args, fmt.Errorf("The following arguments are missing:%s", missing)
	}
	args.Positional = append(args.Positional, rest...)
	return args, nil
}
