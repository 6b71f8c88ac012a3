package protocol

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// Habits are what Salt's own minion does when its master is slow or away. A Client by itself is gentler.
type Habits struct {
	// Auth is auth_timeout and auth_tries: one round of sign-ins.
	Auth Patience
	// AuthRetries, if above zero, bounds the rounds. SafeMode starts another after one that timed out.
	AuthRetries int
	SafeMode    bool
	// AcceptanceWait separates the rounds, and doubles while it is below AcceptanceWaitMax.
	AcceptanceWait, AcceptanceWaitMax time.Duration
	RetryRejected                     bool
	// Redial is tcp_reconnect_backoff.
	Redial time.Duration
	// Asyncio is set for the transports of Salt 3007 and later.
	Asyncio bool
	// FirstRun is set for a minion that has never met its master.
	FirstRun bool

	// Unreachable is called when a connection cannot be made, and Resent before each try but the first. Either may be nil.
	Unreachable func(error)
	Resent      func(cmd string)
}

// Patience is how long each try of a request may take, and how many there are. They follow each other without a pause.
type Patience struct {
	Timeout time.Duration
	Tries   int
}

// Imitation is a client with the habits of Salt's minion. It is safe for concurrent use.
type Imitation struct {
	// Channel is the daemon's own, which stays open.
	*Channel
	client *Client
	habits *Habits

	mu      sync.Mutex
	attempt *signInAttempt
}

// signInAttempt is shared by all who need a session while it lasts.
type signInAttempt struct {
	done chan struct{}
	err  error
}

// Imitate returns a client that has not connected yet, and that lasts until ctx ends or it is closed. Of the
// configuration's Timing only SignInTimeout counts, as the limit for reaching the publish port.
func Imitate(ctx context.Context, config Config, habits *Habits) (*Imitation, error) {
	client, err := New(config)
	if err != nil {
		return nil, err
	}
	// A minion that has run before sends a token under its master's key, which costs that master two more RSA operations.
	if !habits.FirstRun {
		client.remembered = config.Shared.knownMaster()
	}
	m := &Imitation{client: client, habits: habits}
	m.Channel = m.openUnder(ctx)
	return m, nil
}

// ClientTLS reads a minion's ssl option. The result is nil if the option is unset.
func ClientTLS(ssl any) (*tls.Config, error) { return transport.ClientTLS(ssl) }

// OverZeroMQ reports whether the transport is the one whose sockets reconnect without the minion's knowledge.
func (m *Imitation) OverZeroMQ() bool {
	kind := transport.Kind(m.client.config.Transport)
	return kind == "" || kind == transport.ZeroMQ
}

// IsFinal reports whether an error of the imitation is one that only an operator can cure.
func (m *Imitation) IsFinal(err error) bool {
	return errors.Is(err, ErrUntrusted) || errors.Is(err, ErrAlgorithm) || errors.Is(err, ErrRejected) && !m.habits.RetryRejected
}

// SignIn signs in, even if signed in already, or waits for the attempt that is under way. It waits for as long as the key
// is pending, and fails once a round of tries has gone unanswered.
func (m *Imitation) SignIn(ctx context.Context) error {
	m.mu.Lock()
	attempt := m.attempt
	if attempt == nil {
		attempt = &signInAttempt{done: make(chan struct{})}
		m.attempt = attempt
		go func() {
			attempt.err = m.signInRounds()
			m.mu.Lock()
			m.attempt = nil
			m.mu.Unlock()
			close(attempt.done)
		}()
	}
	m.mu.Unlock()
	select {
	case <-attempt.done:
		return attempt.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (m *Imitation) signInRounds() error {
	channel := m.Open()
	defer channel.Close()
	wait := m.habits.AcceptanceWait
	for round := 1; ; round++ {
		err := m.signInRound(channel)
		turnedBack := errors.Is(err, ErrPending) || errors.Is(err, ErrRejected) && m.habits.RetryRejected
		if again := turnedBack || m.habits.SafeMode && MetOutage(err); !again || round == m.habits.AuthRetries {
			return err
		}
		if err := delay.Sleep(channel.life, wait); err != nil {
			return err
		}
		if wait < m.habits.AcceptanceWaitMax {
			wait *= 2
		}
	}
}

// TrySignIn makes one round of tries, and leaves it to the caller to wait for a key that is pending.
func (m *Imitation) TrySignIn() error {
	channel := m.Open()
	defer channel.Close()
	return m.signInRound(channel)
}

func (m *Imitation) signInRound(channel *Channel) error {
	c := m.client
	send := func(ctx context.Context, envelope any) (any, error) {
		return channel.exchange(ctx, envelope, m.habits.Auth.Timeout)
	}
	for try := 1; ; try++ {
		start := time.Now()
		s, err := c.signIn(channel.life, c.session.Load(), send)
		if channel.life.Err() != nil {
			return context.Cause(channel.life)
		} else if err == nil {
			c.session.Store(s)
		}
		if hook := c.config.Hooks.SignIn; hook != nil {
			hook(time.Since(start), err)
		}
		if !MetOutage(err) {
			return err
		} else if try >= m.habits.Auth.Tries {
			return fmt.Errorf("%d sign-ins in a row failed: %w", try, err)
		}
		m.noteResend("_auth")
	}
}

func (m *Imitation) noteResend(cmd string) {
	if m.habits.Resent != nil {
		m.habits.Resent(cmd)
	}
}

// Listen connects to the publish port with the session at hand, and delivers jobs until the connection or ctx ends.
// A job under an unknown key makes the minion sign in, and is lost if that fails. So that a silent minion needs no
// goroutine, Listen does not wait for that end: ended gets its reason, or that of a failure to connect, and may block.
func (m *Imitation) Listen(ctx context.Context, subscriber Subscriber, ended func(error)) {
	s := m.client.session.Load()
	if s == nil {
		go ended(errors.New("the minion has not signed in"))
		return
	}
	r := &receiver{client: m.client, Subscriber: subscriber}
	r.recover = func(ctx context.Context, _ *session, stop context.CancelCauseFunc) { m.catchUp(ctx, r, stop) }
	r.listen(ctx, s, ended)
}

func (m *Imitation) catchUp(ctx context.Context, r *receiver, stop context.CancelCauseFunc) {
	// Over ZeroMQ the newer minion reads no job until it is done with the one before, so each has a sign-in to itself.
	inTurn := m.habits.Asyncio && m.OverZeroMQ()
	for {
		r.mu.Lock()
		if r.catchingUp = len(r.held) > 0; !r.catchingUp {
			r.held = nil
			r.mu.Unlock()
			return
		}
		waiting := [][]byte{r.held[0]}
		r.held = r.held[1:]
		r.mu.Unlock()
		if r.deliver(m.client.session.Load(), waiting[0]) {
			continue
		}
		if err := m.SignIn(ctx); ctx.Err() != nil || m.IsFinal(err) {
			stop(err)
			return
		}
		if !inTurn {
			r.mu.Lock()
			waiting, r.held = append(waiting, r.held...), nil
			r.mu.Unlock()
		}
		for _, packed := range waiting {
			if !r.deliver(m.client.session.Load(), packed) {
				r.drop(wire.ErrAuthentication)
			}
		}
	}
}
