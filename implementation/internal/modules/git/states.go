// Package git manages git's configuration.
package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the git.* states.
func States() []*state.Func {
	return []*state.Func{
		state.New("git.config_set", "Keep a key of a repository's or a user's git configuration set.", set),
		state.New("git.config_unset", "Remove the keys of a git configuration that match a regular expression.", unset),
	}
}

// Location says which configuration file a state is about.
type Location struct {
	Repo   string `arg:"repo"`
	User   string `arg:"user"`
	Global bool   `arg:"global,keyword"`
}

// config runs git config and returns the records that it prints.
func (l Location) config(ctx context.Context, args ...string) ([]string, error) {
	scope, dir := "--global", "/"
	if !l.Global {
		if scope, dir = "--local", l.Repo; dir == "" {
			return nil, errors.New("Non-global config options require the 'repo' argument to be set")
		}
	}
	argv := append([]string{"git", "config", scope, "--null"}, args...)
	result, err := subprocess.Run(ctx, subprocess.Command{Argv: argv, Dir: dir, User: l.User})
	if err != nil {
		return nil, err
	}
	// A key that is not there is a silent status 1.
	if result.Code != 0 && (result.Code != 1 || len(result.Stderr) > 0) {
		return nil, fmt.Errorf("git config exited with status %d: %s", result.Code, strings.TrimSpace(string(result.Stderr)))
	}
	records := strings.Split(string(result.Stdout), "\x00")
	return records[:len(records)-1], nil
}

type setArgs struct {
	state.Named
	Value  *string            `arg:"value"`
	Values function.CommaList `arg:"multivar"`
	Location
}

func set(ctx context.Context, call *state.Call, a setArgs) (state.Result, error) {
	if (a.Value == nil) == (len(a.Values) == 0) {
		return state.Failed("Only one of 'value' and 'multivar' is permitted, and one is required"), nil
	}
	wanted := []string(a.Values)
	subject, shown := "'"+a.Name+"'", pyval.Repr(wanted)
	if a.Value != nil {
		wanted, shown = []string{*a.Value}, "'"+*a.Value+"'"
	}
	if a.Global {
		subject = "Global key " + subject
	}
	current, err := a.config(ctx, "--get-all", "--", a.Name)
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
	action := "--replace-all"
	for _, item := range wanted {
		if _, err := a.config(ctx, action, "--", a.Name, item); err != nil {
			return state.Result{}, err
		}
		action = "--add"
	}
	return state.Done("%s was %s %s", subject, verb, shown).With(a.Name, change), nil
}

type unsetArgs struct {
	state.Named
	ValuePattern string `arg:"value_regex"`
	Location
	All bool `arg:"all,keyword"`
}

func unset(ctx context.Context, call *state.Call, a unsetArgs) (state.Result, error) {
	var filter []string
	if a.ValuePattern != "" {
		filter = []string{a.ValuePattern}
	}
	keys := "^" + strings.TrimRight(strings.TrimLeft(a.Name, "^"), "$") + "$"
	records, err := a.config(ctx, append([]string{"--get-regexp", "--", keys}, filter...)...)
	if err != nil || len(records) == 0 {
		return state.Done("No matching keys are set"), err
	}
	matches := value.NewMap()
	for _, record := range records {
		key, item, _ := strings.Cut(record, "\n")
		earlier, _ := matches.At(key).([]any)
		if len(earlier) > 0 && !a.All {
			return state.Failed("The key %s has several matching values (set 'all' to True to force removal)", key), nil
		}
		matches.Set(key, append(earlier, item))
	}
	if call.Test {
		result := state.Pending("%d key(s) would have value(s) unset", matches.Len())
		result.Changes = matches
		return result, nil
	}
	result := state.Done("Value(s) successfully unset")
	for key, items := range matches.All() {
		if _, err := a.config(ctx, append([]string{"--unset-all", "--", pyval.Str(key)}, filter...)...); err != nil {
			return result, err
		}
		result = result.With(pyval.Str(key), items)
	}
	return result, nil
}
