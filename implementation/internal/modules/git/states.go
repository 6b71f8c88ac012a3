package git

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the git.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("git.latest", "Keep a checkout at a remote's branch, tag or commit.", latest),
		state.New("git.detached", "Keep a checkout at a revision, on no branch.", detached),
		state.New("git.cloned", "Clone a repository once, and keep a branch checked out.", cloned),
		state.New("git.present", "Keep a repository initialised.", present),
		state.New("git.config_set", "Keep a key of a repository's or a user's git configuration set.", set),
		state.New("git.config_unset", "Remove the keys of a git configuration that match a regular expression.", unset),
	}
}

// location says which configuration file a state is about.
type location struct {
	Repo   string `arg:"repo"`
	User   string `arg:"user"`
	Global bool   `arg:"global,keyword"`
}

// forFunctions returns the location as the git functions take it.
func (l location) forFunctions() (function.Args, error) {
	if l.Repo == "" && !l.Global {
		return function.Args{}, errors.New("Non-global config options require the 'repo' argument to be set")
	}
	return function.KeywordsOf(scope{Dir: l.Repo, User: l.User, Global: l.Global}), nil
}

type setArgs struct {
	state.Named
	settingArgs
	location
}

func set(ctx context.Context, call *state.Call, a setArgs) (state.Result, error) {
	wanted, invalid := a.values()
	where, err := a.forFunctions()
	if err := cmp.Or(invalid, err); err != nil {
		return state.Result{}, err
	}
	subject, shown, setting := "'"+a.Name+"'", pyval.Repr(wanted), where.With("multivar", wanted)
	if a.Value != nil {
		shown, setting = "'"+*a.Value+"'", where.With("value", *a.Value)
	}
	if a.Global {
		subject = "Global key " + subject
	}
	current, err := statecall.Ask[[]string](ctx, call, "git.config_get", where.With("all", true).After(a.Name))
	if err != nil || slices.Equal(current, wanted) {
		return state.Done("%s is already set to %s", subject, shown), err
	}
	verb, change := "added as", value.NewMap("old", nil, "new", wanted)
	if len(current) > 0 {
		verb, change = "set to", value.NewMap("old", current, "new", wanted)
	}
	if call.Test {
		return state.Result{Outcome: state.WouldChange, Comment: subject + " would be " + verb + " " + shown, Changes: change}, nil
	}
	if err := statecall.Do(ctx, call, "git.config_set", setting.After(a.Name)); err != nil {
		return state.Result{}, err
	}
	return state.Done("%s was %s %s", subject, verb, shown).With(a.Name, change), nil
}

type unsetArgs struct {
	state.Named
	ValuePattern string `arg:"value_regex"`
	location
	All bool `arg:"all,keyword"`
}

func unset(ctx context.Context, call *state.Call, a unsetArgs) (state.Result, error) {
	where, err := a.forFunctions()
	if err != nil {
		return state.Result{}, err
	}
	if a.ValuePattern != "" {
		where = where.With("value_regex", a.ValuePattern)
	}
	keys := "^" + strings.TrimRight(strings.TrimLeft(a.Name, "^"), "$") + "$"
	matches, err := statecall.Ask[*value.Map](ctx, call, "git.config_get_regexp", where.After(keys))
	if matches == nil {
		return state.Done("No matching keys are set"), err
	}
	for key, items := range matches.All() {
		if values, _ := items.([]any); len(values) > 1 && !a.All {
			return state.Failed("The key %s has several matching values (set 'all' to True to force removal)", key), nil
		}
	}
	if call.Test {
		return state.Pending("%d key(s) would have value(s) unset", matches.Len()).WithAll(matches), nil
	}
	result := state.Done("Value(s) successfully unset")
	for key, items := range matches.All() {
		if err := statecall.Do(ctx, call, "git.config_unset", where.With("all", true).After(key)); err != nil {
			return result, err
		}
		result = result.With(pyval.Str(key), items)
	}
	return result, nil
}
