package master

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/eauth"
	"github.com/saltsim/saltsim/implementation/internal/function"
	"github.com/saltsim/saltsim/implementation/internal/jobcache"
	"github.com/saltsim/saltsim/implementation/internal/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/target"
	"github.com/saltsim/saltsim/implementation/internal/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// clearCommands names what runClear answers, for the metrics.
func clearCommands() []string {
	return []string{"_auth", "ping", "publish", "runner", "wheel", "mk_token", "get_token", "connected"}
}

// runClear is the allow-list of commands that anyone who reaches the port may send.
func (m *Master) runClear(ctx context.Context, name string, envelope wire.Envelope) (any, error) {
	load := envelope.Clear
	switch name {
	case "_auth":
		return m.signIn(ctx, envelope)
	case "ping":
		return load, nil
	case "publish":
		return m.clientPublish(ctx, load), nil
	case "runner", "wheel":
		return m.clientCall(ctx, name, load), nil
	case "mk_token":
		credentials, _ := eauth.CredentialsIn(load)
		token, err := m.eauth.MakeToken(ctx, credentials, time.Duration(number(load, "token_expire")*float64(time.Second)))
		if errors.Is(err, eauth.ErrRefused) {
			return "", nil
		}
		return token, err
	case "get_token":
		if token, err := m.eauth.Token(text(load, "token")); err == nil {
			return token, nil
		}
	case "connected":
		if user, ok := m.identify(ctx, load, load); !ok || !user.unlimited {
			return refusal("AuthenticationError", eauth.ErrRefused.Error()), nil
		}
		return value.NewMap("minions", m.connected()), nil
	default:
		slog.Warn("Refused an unknown clear command", "command", clip(name))
	}
	return value.NewMap(), nil
}

// client is someone who has proved who they are.
type client struct {
	name      string
	acl       eauth.ACL
	unlimited bool
}

// identify checks the token or password in holder or, if there is neither, the key in load.
func (m *Master) identify(ctx context.Context, load, holder *value.Map) (client, bool) {
	if credentials, given := eauth.CredentialsIn(holder); given {
		identity, err := m.eauth.Authenticate(ctx, credentials)
		return client{name: identity.Name, acl: identity.ACL}, err == nil
	}
	user, ok := m.users.identify(text(load, "key"), text(load, "user"))
	if !ok {
		slog.Warn(`Authentication failure of type "user" occurred.`)
	}
	return user, ok
}

func refusal(name, message string) *value.Map {
	return value.NewMap("error", value.NewMap("name", name, "message", message))
}

// dropSecrets removes what must reach no event, cache or log.
func dropSecrets(load *value.Map) {
	for _, name := range []string{"key", "token", "password"} {
		if load.Has(name) {
			load.Delete(name)
		}
	}
}

// blacklisted applies publisher_acl_blacklist, which binds administrators too.
func (m *Master) blacklisted(user string, calls []eauth.Call) bool {
	lists := func(kind, name string) bool {
		return slices.ContainsFunc(texts(m.cfg.PublisherACLBlacklist, kind), func(pattern string) bool {
			return target.GlobOrRegexp(name, pattern)
		})
	}
	return lists("users", user) || slices.ContainsFunc(calls, func(call eauth.Call) bool { return lists("modules", call.Function) })
}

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
