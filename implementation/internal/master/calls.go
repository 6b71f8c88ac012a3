package master

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// clientCall answers runner, which starts a job, and wheel, which finishes one.
func (m *Master) clientCall(ctx context.Context, kind string, load *value.Map) any {
	user, known := m.identify(ctx, load, load)
	call := masterjob.Call{Function: text(load, "fun"), Args: callArguments(kind, load), User: user.name, JID: jobcache.NewJID()}
	if known && !strings.Contains(call.Function, ".") {
		return refusal("SaltInvocationError", "A command invocation error occurred: Check syntax.")
	}
	if !known || !user.unlimited && !user.acl.AllowsOnMaster(kind, eauth.Call{Function: call.Function, Args: call.Args}) {
		return callRefusal(load, user.name)
	}
	if kind == "wheel" {
		result := m.wheel.Run(ctx, call)
		return value.NewMap("tag", result.Tag, "data", result.Event)
	}
	m.tasks.Go(func() { m.runners.Run(m.life, call) })
	return value.NewMap("tag", masterjob.Runner.Tag(call.JID), "jid", call.JID)
}

func callRefusal(load *value.Map, user string) *value.Map {
	kind, name := "user", "UserAuthenticationError"
	if load.Has("token") {
		kind, name = "token", "TokenAuthenticationError"
	} else if load.Has("eauth") {
		kind, name = "eauth", "EauthAuthenticationError"
	}
	if user != "" {
		user = " for user " + user
	}
	return refusal(name, fmt.Sprintf("Authentication failure of type %q occurred%s.", kind, user))
}

// callArguments reads {arg, kwarg} or plain keywords: inside kwarg for a
// runner, and beside the command itself for wheel.
func callArguments(kind string, load *value.Map) function.Args {
	reserved := []any{"arg", "kwarg"}
	if kind == "runner" {
		load = mapping(load, "kwarg")
	} else {
		reserved = append(reserved, "cmd", "fun", "client", "user", "key", "token", "eauth", "username", "password")
	}
	args := function.FromWire(list(load, "arg"))
	for name, setting := range load.All() {
		if !slices.Contains(reserved, name) {
			args.Keywords.Set(name, setting)
		}
	}
	for name, setting := range mapping(load, "kwarg").All() {
		args.Keywords.Set(name, setting)
	}
	args.Keywords.Delete("__kwarg__")
	return args
}

// ownRunners runs runners for the master's engines and templates.
type ownRunners struct{ *Master }

func (e ownRunners) Has(name string) bool { return slices.Contains(e.Names(), name) }

func (e ownRunners) Names() (names []string) {
	for name := range e.runners.Docs(e.life, "").All() {
		names = append(names, pyval.Str(name))
	}
	return names
}

func (e ownRunners) Call(ctx context.Context, name string, args function.Args) (any, error) {
	result := e.runners.Run(ctx, masterjob.Call{Function: name, Args: args, User: e.cfg.User})
	return result.Value, result.Err
}
