package protocol

import (
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/transport"
	"github.com/saltsim/saltsim/implementation/internal/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// ErrRefused is wrapped when the master will not take a request even after a new sign-in.
var ErrRefused = errors.New("the master refused the request")

// undelivered is a failure on the network, which sending again may cure.
type undelivered struct{ error }

func (u undelivered) Unwrap() error { return u.error }

// Request sends an encrypted command and returns the master's answer. fields is
// a *value.Map, a struct or nil, and is left unchanged. The client signs in if
// it has to, and resends after a timeout or a lost connection, except for the
// commands that start a job. A master answers "" when a command fails.
func (c *Client) Request(ctx context.Context, cmd string, fields any) (result any, err error) {
	if hook := c.config.Hooks.Request; hook != nil {
		defer func(start time.Time) { hook(cmd, time.Since(start), err) }(time.Now())
	}
	startsJob := cmd == "minion_pub" || cmd == "minion_publish" || cmd == "minion_runner"
	for tries := 1; ; tries++ {
		if result, err = c.trySignedIn(ctx, cmd, fields); err == nil {
			return result, nil
		}
		unsent := errors.Is(err, ErrUnreachable)
		again := unsent || errors.As(err, &undelivered{}) && !startsJob
		if !again || tries >= c.config.Timing.RequestTries || sleep(ctx, c.config.Timing.reconnectDelay(tries-1)) != nil {
			return nil, fmt.Errorf("%s: %w", cmd, err)
		}
	}
}

// trySignedIn sends the request, and once more after signing in if the master does not know the session.
func (c *Client) trySignedIn(ctx context.Context, cmd string, fields any) (any, error) {
	s := c.session.Load()
	if s != nil {
		if result, err := c.try(ctx, s, cmd, fields); !errors.Is(err, wire.ErrAuthentication) {
			return result, err
		}
	}
	s, err := c.renew(ctx, s)
	if err != nil {
		return nil, err
	}
	result, err := c.try(ctx, s, cmd, fields)
	if errors.Is(err, wire.ErrAuthentication) {
		return nil, fmt.Errorf("%w; its log says why", ErrRefused)
	}
	return result, err
}

func (c *Client) try(ctx context.Context, s *session, cmd string, fields any) (any, error) {
	envelope, nonce, err := c.seal(s, cmd, fields)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.Timing.RequestTimeout)
	defer cancel()
	reply, err := c.requester.Request(ctx, envelope.Value())
	switch {
	case errors.Is(err, transport.ErrTooLarge), errors.Is(err, transport.ErrClosed):
		return nil, err
	case err != nil:
		return nil, undelivered{err}
	}
	// Ciphertext is never valid text, so text is the master speaking in the clear.
	if text, ok := reply.(string); ok && text != wire.BadLoad && utf8.ValidString(text) {
		return nil, fmt.Errorf("%w: %.200s", ErrRefused, text)
	}
	if cmd == "_pillar" {
		exchange := wire.PillarExchange{Version: s.version, EncAlgo: envelope.EncAlgo, SigAlgo: envelope.SigAlgo, Nonce: nonce}
		return exchange.Open(c.config.Key, s.master, reply)
	}
	return s.requests.Open(wire.Bytes(reply), nonce)
}

func (c *Client) seal(s *session, cmd string, fields any) (envelope wire.Envelope, nonce string, err error) {
	envelope = wire.Envelope{Version: s.version, EncAlgo: c.config.EncryptionAlgorithm, SigAlgo: c.config.SigningAlgorithm}
	load := wire.Load(cmd, fields)
	// Below version 3 a syndic returns in the name of its minions.
	if s.version >= wire.Version3 || !load.Has("id") {
		load.Set("id", c.config.ID)
	}
	if s.version >= wire.Version3 {
		envelope.ID = c.config.ID
		load.Set("ts", time.Now().Unix())
	}
	if c.config.SignReturns && cmd == "_return" {
		if err := c.sign(load); err != nil {
			return envelope, "", err
		}
	}
	if s.version >= wire.Version2 {
		nonce = wire.NewNonce()
		load.Set("nonce", nonce)
	}
	// An old master would copy the tok of a return onto its event bus.
	if s.version >= wire.Version3 || cmd != "_return" {
		token, err := c.config.Key.Token()
		if err != nil {
			return envelope, "", err
		}
		load.Set("tok", token)
	}
	envelope.Sealed, err = s.requests.Seal(load, "")
	return envelope, nonce, err
}

// sign covers the load as the master will see it, where bytes that are valid UTF-8 have become text.
func (c *Client) sign(load *value.Map) error {
	packed, err := value.Pack(load, value.Network)
	if err != nil {
		return err
	}
	received, err := value.Unpack(packed)
	if err != nil {
		return err
	}
	covered, err := wire.SignedBytes(received.(*value.Map))
	if err != nil {
		return err
	}
	signature, err := c.config.Key.Sign(c.config.SigningAlgorithm, covered)
	load.Set("sig", signature)
	return err
}

// Pillar has the master compile this minion's pillar. Render errors come inside it, under _errors.
func (c *Client) Pillar(ctx context.Context, request PillarRequest) (*value.Map, error) {
	for _, field := range []**value.Map{&request.Grains, &request.Override, &request.ExtraMinionData} {
		if *field == nil {
			*field = value.NewMap()
		}
	}
	load := wire.Load("_pillar", request)
	load.Set("ver", "2")
	pillar, err := c.Request(ctx, "_pillar", load)
	if err != nil {
		return nil, err
	}
	return pillar.(*value.Map), nil
}

// Return delivers a job's result. Once it succeeds, the master has acknowledged it.
func (c *Client) Return(ctx context.Context, result Return) error {
	if result.FunArgs == nil {
		result.FunArgs = []any{}
	}
	return c.tell(ctx, "_return", result)
}

// FireEvent fires an event on the master's bus, where data appears under the key data.
func (c *Client) FireEvent(ctx context.Context, tag string, data any) error {
	return c.tell(ctx, "_minion_event", value.NewMap("pretag", nil, "tag", tag, "data", data))
}

// FireEvents fires several events, each with its data as it is, and again under pretag/ if that is set.
func (c *Client) FireEvents(ctx context.Context, pretag string, events ...Event) error {
	list := make([]any, len(events))
	for i, event := range events {
		list[i] = value.NewMap("tag", event.Tag, "data", event.Data)
	}
	load := value.NewMap("pretag", nil, "events", list)
	if pretag != "" {
		load.Set("pretag", pretag)
	}
	return c.tell(ctx, "_minion_event", load)
}

// Announce fires salt/minion/ID/start. Call it only once subscribed, as jobs may follow at once.
func (c *Client) Announce(ctx context.Context) error {
	return c.FireEvent(ctx, "salt/minion/"+c.config.ID+"/start",
		"Minion "+c.config.ID+" started at "+time.Now().Format(time.ANSIC))
}

// tell makes a request whose only answer is whether it failed.
func (c *Client) tell(ctx context.Context, cmd string, fields any) error {
	answer, err := c.Request(ctx, cmd, fields)
	if err == nil && answer == "" {
		return fmt.Errorf("%s: the master failed to handle it; its log says why", cmd)
	}
	return err
}
