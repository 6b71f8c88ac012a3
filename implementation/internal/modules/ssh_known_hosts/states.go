// Package knownhosts holds the ssh_known_hosts states.
package knownhosts

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// States returns the module's states.
func States() []*state.Func {
	return []*state.Func{
		state.New("ssh_known_hosts.present", "Keep a host's key known to a user, or to the system.", present),
		state.New("ssh_known_hosts.absent", "Forget a host's keys.", absent),
	}
}

type hostArgs struct {
	state.Named
	User   string `arg:"user"`
	Config string `arg:"config"`
	Port   int    `arg:"port"`
}

func (a *hostArgs) forFunctions() (function.Args, error) {
	a.Config = cmp.Or(a.Config, map[bool]string{true: "/etc/ssh/ssh_known_hosts", false: ".ssh/known_hosts"}[a.User == ""])
	if a.User == "" && !filepath.IsAbs(a.Config) {
		return function.Args{}, errors.New(`If not specifying a "user", specify an absolute "config".`)
	}
	return function.Positional(pyval.TextOrNone(a.User), a.Name).With("config", a.Config).With("port", a.Port), nil
}

func present(ctx context.Context, call *state.Call, a struct {
	hostArgs
	Fingerprint string `arg:"fingerprint"`
	Key         string `arg:"key"`
	Type        string `arg:"enc"`
	Hash        bool   `arg:"hash_known_hosts" default:"true"`
	Timeout     int    `arg:"timeout" default:"5"`
	HashType    string `arg:"fingerprint_hash_type" default:"sha256"`
}) (state.Result, error) {
	args, err := a.forFunctions()
	args = args.With("key", a.Key).With("fingerprint", a.Fingerprint).With("fingerprint_hash_type", a.HashType)
	switch {
	case err != nil:
		return state.Result{}, err
	case a.Key != "" && a.Fingerprint != "":
		return state.Failed(`Specify either "key" or "fingerprint", not both.`), nil
	case a.Key != "" && a.Type == "":
		return state.Failed(`Required argument "enc" if using "key" argument.`), nil
	case call.Test:
		status, err := statecall.Ask[string](ctx, call, "ssh.check_known_host", args)
		if _, exists := accounts.UserNamed(a.User); a.User != "" && !exists {
			status, err = "add", nil // an earlier state may make the user
		} else if status == "exists" {
			return state.Done("Host %s is already in %s", a.Name, a.Config), nil
		}
		return state.Pending("Key for %s is set to be %s %s", a.Name, map[string]string{"add": "added to", "update": "updated in"}[status], a.Config), err
	}
	report, err := statecall.Ask[*value.Map](ctx, call, "ssh.set_known_host", args.With("enc", a.Type).With("hash_known_hosts", a.Hash).With("timeout", a.Timeout))
	if err != nil || report.At("status") == "exists" {
		return state.Done("%s already exists in %s", a.Name, a.Config), err
	}
	result := state.Done("%s's key(s) saved to %s", a.Name, a.Config)
	key, _ := pyval.Traverse(report, "new:0:key", ":")
	switch {
	case a.Key != "":
		result = state.Done("%s's key saved to %s (key: %s)", a.Name, a.Config, key)
	case a.Fingerprint != "":
		result = state.Done("%s's key saved to %s (fingerprint: %s)", a.Name, a.Config, a.Fingerprint)
	case a.Type != "":
		result = state.Done("%s's %s key saved to %s (key: %s)", a.Name, a.Type, a.Config, key)
	}
	return result.With("old", report.At("old")).With("new", report.At("new")), nil
}

func absent(ctx context.Context, call *state.Call, a hostArgs) (state.Result, error) {
	args, err := a.forFunctions()
	if _, exists := accounts.UserNamed(a.User); err != nil || a.User != "" && !exists {
		return state.Done("Host is already absent"), err
	}
	keys, err := statecall.Ask[[]any](ctx, call, "ssh.get_known_host_entries", args)
	switch {
	case keys == nil:
		return state.Done("Host is already absent"), err
	case call.Test:
		return state.Pending("Key for %s is set to be removed from %s", a.Name, a.Config), nil
	}
	return statecall.Change(ctx, call, "ssh.rm_known_host", args, state.Done("Key for %s was removed from %s", a.Name, a.Config).With("old", keys).With("new", nil))
}
