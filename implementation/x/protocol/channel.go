package protocol

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// A ZeroMQ request socket redials after libzmq's default, doubling up to the limit that Salt sets.
	firstRedial, lastRedial = 100 * time.Millisecond, 5 * time.Second
	// lateWait is how long Salt's minion keeps the connection of a try that had timed out before it was sent.
	lateWait = 300 * time.Millisecond
)

// Channel is one of an imitation's ways to the request port. It has one connection, which over TCP carries any number
// of requests, and otherwise one at a time.
type Channel struct {
	minion    *Imitation
	requester interface {
		Request(ctx context.Context, envelope any) (any, error)
		Close()
	}
	// turn is nil over TCP.
	turn chan struct{}
	life context.Context
	end  context.CancelFunc
}

// Open returns a channel with a connection of its own, as Salt opens for a sign-in, a pillar or a state run.
// The caller must Close it.
func (m *Imitation) Open() *Channel {
	return m.openUnder(m.life)
}

func (m *Imitation) openUnder(ctx context.Context) *Channel {
	ch := &Channel{minion: m}
	if endpoint := m.client.endpoint(m.client.config.Master); endpoint.Kind == transport.TCP {
		ch.requester = transport.NewMultiplexer(endpoint)
	} else {
		ch.requester, ch.turn = transport.NewRequester(endpoint, 0), make(chan struct{}, 1)
	}
	ch.life, ch.end = context.WithCancel(ctx)
	return ch
}

// Close fails the channel's requests. Closing the imitation's own channel also ends its sign-ins.
func (ch *Channel) Close() {
	ch.end()
	ch.requester.Close()
}

// Send is Client.Request with the retries of Salt's minion: whatever goes wrong, the next try follows at once.
func (ch *Channel) Send(ctx context.Context, cmd string, fields any, patience Patience) (result any, err error) {
	m := ch.minion
	if hook := m.client.config.Hooks.Request; hook != nil {
		defer func(start time.Time) { hook(cmd, time.Since(start), err) }(time.Now())
	}
	for try := 1; ; try++ {
		if result, err = ch.transfer(ctx, cmd, fields, patience.Timeout); err == nil {
			return result, nil
		}
		again := MetOutage(err) || errors.Is(err, ErrRefused) && cmd != "_pillar"
		if !again || try >= patience.Tries || ctx.Err() != nil {
			return nil, fmt.Errorf("%s: %w", cmd, err)
		}
		m.noteResend(cmd)
	}
}

// Pillar is Client.Pillar with those retries.
func (ch *Channel) Pillar(ctx context.Context, request PillarRequest, patience Patience) (*value.Map, error) {
	pillar, err := ch.Send(ctx, "_pillar", pillarLoad(request), patience)
	if err != nil {
		return nil, err
	}
	return pillar.(*value.Map), nil
}

// transfer takes any answer that it cannot decrypt for a sign that the key has changed.
func (ch *Channel) transfer(ctx context.Context, cmd string, fields any, timeout time.Duration) (any, error) {
	c := ch.minion.client
	send := func(ctx context.Context, envelope any) (any, error) { return ch.exchange(ctx, envelope, timeout) }
	if s := c.session.Load(); s != nil {
		result, err := c.converse(ctx, s, cmd, fields, send)
		if !errors.Is(err, wire.ErrAuthentication) && !errors.Is(err, ErrRefused) {
			return result, err
		}
	}
	if err := ch.minion.SignIn(ctx); err != nil {
		return nil, err
	}
	result, err := c.converse(ctx, c.session.Load(), cmd, fields, send)
	if errors.Is(err, wire.ErrAuthentication) {
		return nil, fmt.Errorf("%w; its log says why", ErrRefused)
	}
	return result, err
}

// exchange is one try. A master that is away costs it the whole of its time, as one that is slow does.
func (ch *Channel) exchange(ctx context.Context, envelope any, timeout time.Duration) (any, error) {
	m := ch.minion
	for {
		reply, unsent, err := ch.exchangeInTime(ctx, envelope, timeout)
		switch {
		case ctx.Err() != nil && err != nil:
			return nil, context.Cause(ctx)
		case !unsent:
		case m.habits.Asyncio && !m.OverZeroMQ():
			continue // Its clock starts only once it is connected.
		case !m.habits.Asyncio && !m.OverZeroMQ(), m.habits.Asyncio && !errors.Is(err, ErrUnreachable):
			go ch.sendLate(envelope)
		}
		return reply, err
	}
}

func (ch *Channel) exchangeInTime(ctx context.Context, envelope any, timeout time.Duration) (reply any, unsent bool, err error) {
	try, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	release, ok := ch.takeTurn(try)
	if !ok {
		return nil, true, unansweredIn(timeout)
	}
	defer release()
	reply, err = ch.request(try, envelope, 0)
	switch {
	case err == nil, errors.Is(err, transport.ErrTooLarge), errors.Is(err, transport.ErrClosed):
		return reply, false, err
	case errors.Is(err, ErrUnreachable):
		return nil, true, err
	case try.Err() != nil:
		return nil, false, unansweredIn(timeout)
	case ch.minion.OverZeroMQ():
		<-try.Done() // ZeroMQ does not say that the connection has gone.
	}
	return nil, false, undelivered{err}
}

func unansweredIn(timeout time.Duration) error {
	return undelivered{fmt.Errorf("%w: no reply from the master in %s", ErrUnanswered, timeout)}
}

// sendLate is for the transports that leave a try in their queue when it times out, so that the master still gets it.
func (ch *Channel) sendLate(envelope any) {
	if release, ok := ch.takeTurn(ch.life); ok {
		defer release()
		_, _ = ch.request(ch.life, envelope, lateWait) // Nobody waits for the answer.
	}
}

func (ch *Channel) takeTurn(ctx context.Context) (release func(), ok bool) {
	if ch.turn == nil {
		return func() {}, true
	}
	select {
	case ch.turn <- struct{}{}:
		return func() { <-ch.turn }, true
	case <-ctx.Done():
		return nil, false
	}
}

// request dials until the envelope is sent or ctx ends. A limit above zero bounds each attempt.
func (ch *Channel) request(ctx context.Context, envelope any, limit time.Duration) (any, error) {
	habits := ch.minion.habits
	for failures := 0; ; failures++ {
		attempt, cancel := ctx, func() {}
		if limit > 0 {
			attempt, cancel = context.WithTimeout(ctx, limit)
		}
		reply, err := ch.requester.Request(attempt, envelope)
		cancel()
		if !errors.Is(err, ErrUnreachable) || ctx.Err() != nil {
			return reply, err
		}
		if habits.Unreachable != nil {
			habits.Unreachable(err)
		}
		wait := habits.Redial
		if ch.minion.OverZeroMQ() {
			if limit > 0 {
				return nil, err // The socket is closed with the message still in it.
			}
			wait = doubled(firstRedial, lastRedial, failures) + rand.N(firstRedial)
		}
		if delay.Sleep(ctx, wait) != nil {
			return nil, err
		}
	}
}
