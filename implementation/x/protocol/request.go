package protocol

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

var (
	// ErrRefused is wrapped when the master will not take a request even after a new sign-in.
	ErrRefused = errors.New("the master refused the request")
	// ErrDropped is wrapped when the master throws a return away by its policy, as it will every copy.
	ErrDropped = errors.New("the master dropped it")
	// ErrFailed is wrapped when the master took a command that stores or announces something, and failed at it.
	ErrFailed = errors.New("the master failed to handle it; its log says why")
	// ErrUnanswered is wrapped when a request went out and no answer came in time.
	ErrUnanswered = errors.New("timed out")
)

// undelivered is a failure on the network, which sending again may cure.
type undelivered struct{ error }

func (u undelivered) Unwrap() error { return u.error }

// Request sends an encrypted command and returns the master's answer. fields is
// a *value.Map, a struct or nil, and is left unchanged. The client signs in if
// it has to, and resends after a timeout or a lost connection, except for the
// commands that start a job. A master answers "" when a command fails, which
// is an error for the commands that have no other answer.
func (c *Client) Request(ctx context.Context, cmd string, fields any) (result any, err error) {
	if hook := c.config.Hooks.Request; hook != nil {
		defer func(start time.Time) { hook(cmd, time.Since(start), err) }(time.Now())
	}
	startsJob := cmd == "minion_pub" || cmd == "minion_publish" || cmd == "minion_runner"
	for tries := 1; ; tries++ {
		if result, err = c.trySignedIn(ctx, cmd, fields, c.config.Timing.RequestTimeout); err == nil {
			return result, nil
		}
		unsent := errors.Is(err, ErrUnreachable)
		again := unsent || errors.As(err, &undelivered{}) && !startsJob
		if !again || tries >= c.config.Timing.RequestTries || delay.Sleep(ctx, c.config.Timing.reconnectDelay(tries-1)) != nil {
			return nil, fmt.Errorf("%s: %w", cmd, err)
		}
	}
}

// RequestOnce is Request for a caller that does its own resending. It waits for the answer for timeout.
func (c *Client) RequestOnce(ctx context.Context, cmd string, fields any, timeout time.Duration) (any, error) {
	result, err := c.trySignedIn(ctx, cmd, fields, timeout)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return result, nil
}

// trySignedIn sends the request, and once more after signing in if the master does not know the session.
func (c *Client) trySignedIn(ctx context.Context, cmd string, fields any, timeout time.Duration) (any, error) {
	s := c.session.Load()
	if s != nil {
		if result, err := c.try(ctx, s, cmd, fields, timeout); !errors.Is(err, wire.ErrAuthentication) {
			return result, err
		}
	}
	s, err := c.renew(ctx, s)
	if err != nil {
		return nil, err
	}
	result, err := c.try(ctx, s, cmd, fields, timeout)
	if errors.Is(err, wire.ErrAuthentication) {
		return nil, fmt.Errorf("%w; its log says why", ErrRefused)
	}
	return result, err
}

func (c *Client) try(ctx context.Context, s *session, cmd string, fields any, timeout time.Duration) (any, error) {
	return c.converse(ctx, s, cmd, fields, func(ctx context.Context, envelope any) (any, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		reply, err := c.requester.Request(ctx, envelope)
		switch {
		case err == nil, errors.Is(err, transport.ErrTooLarge), errors.Is(err, transport.ErrClosed):
			return reply, err
		case errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, ErrUnreachable):
			return nil, undelivered{fmt.Errorf("%w: %w", ErrUnanswered, err)}
		}
		return nil, undelivered{err}
	})
}

// sender takes an envelope to the master, and brings back the reply.
type sender func(ctx context.Context, envelope any) (any, error)

// converse seals one request and opens its answer.
func (c *Client) converse(ctx context.Context, s *session, cmd string, fields any, send sender) (any, error) {
	envelope, nonce, err := c.seal(s, cmd, fields)
	if err != nil {
		return nil, err
	}
	reply, err := send(ctx, envelope.Value())
	if err != nil {
		return nil, err
	}
	// Ciphertext is never valid text, so text is the master speaking in the clear.
	if text, ok := reply.(string); ok && text != wire.BadLoad && utf8.ValidString(text) {
		return nil, fmt.Errorf("%w: %.200s", ErrRefused, text)
	}
	if cmd == "_pillar" {
		exchange := wire.PillarExchange{Version: s.version, EncAlgo: envelope.EncAlgo, SigAlgo: envelope.SigAlgo, Nonce: nonce}
		return exchange.Open(c.config.Key, s.master, reply)
	}
	answer, err := s.requests.Open(wire.Bytes(reply), nonce)
	if err != nil {
		return nil, err
	}
	if err := c.failureIn(cmd, answer); err != nil {
		return nil, err
	}
	return answer, nil
}

// failureIn reads the answer to a command that only tells the master something.
func (c *Client) failureIn(cmd string, answer any) error {
	switch {
	case cmd == "_return" && answer == false && c.config.SignReturns:
		return fmt.Errorf("%w for its signature, under drop_messages_signature_fail; "+
			"require_minion_sign_messages needs the same signing_algorithm on both sides", ErrDropped)
	case cmd == "_return" && answer == false:
		return fmt.Errorf("%w, as it does with unsigned returns under require_minion_sign_messages; "+
			"set minion_sign_messages on a minion, or sign_returns in a fleet's profile", ErrDropped)
	case cmd == "_syndic_return" && answer == false:
		return fmt.Errorf("%w: is order_masters set there, and does trusted_syndics name this syndic?", ErrDropped)
	case answer == "" && slices.Contains([]string{"_return", "_syndic_return", "_minion_event", "_mine", "_mine_delete", "_mine_flush"}, cmd):
		return ErrFailed
	}
	return nil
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
	pillar, err := c.Request(ctx, "_pillar", pillarLoad(request))
	if err != nil {
		return nil, err
	}
	return pillar.(*value.Map), nil
}

func pillarLoad(request PillarRequest) *value.Map {
	for _, field := range []**value.Map{&request.Grains, &request.Override, &request.ExtraMinionData} {
		if *field == nil {
			*field = value.NewMap()
		}
	}
	load := wire.Load("_pillar", request)
	load.Set("ver", "2")
	return load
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
func (c *Client) FireEvents(ctx context.Context, pretag string, events ...eventbus.Event) error {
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
	_, err := c.Request(ctx, cmd, fields)
	return err
}
