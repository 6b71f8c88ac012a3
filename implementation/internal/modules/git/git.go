// Package git manages checkouts and git's configuration.
package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the git.* functions.
func Functions() []*execution.Func {
	return statecall.Needing("git", append(repositoryFunctions(),
		function.New("git.config_get", "Return a key's last value, or with all its values, or None.", configGet),
		function.New("git.config_get_regexp", "Return the values of the keys that match a regular expression.", configGetMatching),
		function.New("git.config_set", "Set a key to a value, or to those of multivar, and return its values.", configSet),
		function.New("git.config_unset", "Remove a key's value, or with all its values.", configUnset),
	)...)
}

type keyArg struct {
	Key string `arg:"key,required"`
}

// scope says which configuration file a function is about.
type scope struct {
	Dir    string `arg:"cwd"`
	User   string `arg:"user"`
	Global bool   `arg:"global,keyword"`
}

// config runs git config and returns the records that it prints.
func (s scope) config(ctx context.Context, args ...string) ([]string, error) {
	file, dir := "--local", s.Dir
	if s.Global {
		file, dir = "--global", "/"
	}
	if dir == "" {
		return nil, function.BadArguments("'cwd' argument required unless global=True")
	}
	argv := append([]string{"git", "config", file, "--null"}, args...)
	command := systool.As(s.User, argv...)
	command.Dir = dir
	result, err := subprocess.Run(ctx, command)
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

func configGet(ctx context.Context, _ *execution.Env, a struct {
	keyArg
	scope
	All bool `arg:"all,keyword"`
}) (any, error) {
	values, err := a.config(ctx, "--get-all", "--", a.Key)
	switch {
	case len(values) == 0:
		return nil, err
	case a.All:
		return values, nil
	}
	return values[len(values)-1], nil
}

type matchArgs struct {
	keyArg
	ValuePattern string `arg:"value_regex"`
	scope
}

func (a matchArgs) run(ctx context.Context, action string) ([]string, error) {
	if a.ValuePattern == "" {
		return a.config(ctx, action, "--", a.Key)
	}
	return a.config(ctx, action, "--", a.Key, a.ValuePattern)
}

func configGetMatching(ctx context.Context, _ *execution.Env, a matchArgs) (*value.Map, error) {
	records, err := a.run(ctx, "--get-regexp")
	matches := value.NewMap()
	for _, record := range records {
		key, item, _ := strings.Cut(record, "\n")
		earlier, _ := matches.At(key).([]any)
		matches.Set(key, append(earlier, item))
	}
	return matches, err
}

// settingArgs give a key one value or several.
type settingArgs struct {
	Value  *string            `arg:"value"`
	Values function.CommaList `arg:"multivar"`
}

func (a settingArgs) values() ([]string, error) {
	if (a.Value == nil) == (len(a.Values) == 0) {
		return nil, function.BadArguments("Only one of 'value' and 'multivar' is permitted, and one is required")
	}
	if a.Value != nil {
		return []string{*a.Value}, nil
	}
	return a.Values, nil
}

func configSet(ctx context.Context, _ *execution.Env, a struct {
	keyArg
	settingArgs
	scope
	Add bool `arg:"add,keyword"`
}) ([]string, error) {
	values, err := a.values()
	if err != nil {
		return nil, err
	}
	for i, item := range values {
		action := "--add"
		if i == 0 && (!a.Add || a.Value == nil) {
			action = "--replace-all"
		}
		if _, err := a.config(ctx, action, "--", a.Key, item); err != nil {
			return nil, err
		}
	}
	return a.config(ctx, "--get-all", "--", a.Key)
}

func configUnset(ctx context.Context, _ *execution.Env, a struct {
	matchArgs
	All bool `arg:"all,keyword"`
}) (bool, error) {
	action := "--unset"
	if a.All {
		action = "--unset-all"
	}
	_, err := a.run(ctx, action)
	return err == nil, err
}
