package master

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/master/eauth"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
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
