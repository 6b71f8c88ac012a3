package protocol

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// maxHeldJobs bounds the publications kept while signing in after a key rotation.
const maxHeldJobs = 1000

// Subscriber receives what happens on the publish channel. Only Job is required.
// The functions should return quickly and leave slow work to a goroutine.
type Subscriber struct {
	// Job gets every publication, one at a time and in order, whether or not it Matches.
	Job func(*Job)
	// Arrived is called before a publication is opened. While it blocks, nothing more is read.
	Arrived func()
	// Connected is called each time the subscription is in place.
	Connected func()
	// Lost is called each time a subscription that was in place ends. To stop instead of reconnecting, end the context.
	Lost func(error)
}

// Subscribe signs in if need be and delivers jobs until ctx ends. It signs in
// again after a key rotation and reconnects with jitter. Besides the context's
// error it returns only those that make SignIn give up.
func (c *Client) Subscribe(ctx context.Context, subscriber Subscriber) error {
	r := &receiver{client: c, Subscriber: subscriber}
	r.recover = r.catchUp
	s, ended := c.session.Load(), make(chan error, 1)
	for failures, stale := 0, s == nil; ; stale = true {
		var err error
		if stale {
			// A master that went away has probably restarted with a new key.
			if s, err = c.renewWithRetries(ctx, s); err != nil {
				return err
			}
		}
		start := time.Now()
		r.listen(ctx, s, func(err error) { ended <- err })
		err = <-ended
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if c.needsOperator(err) {
			return err
		}
		if time.Since(start) > c.config.Timing.ReconnectMax {
			failures = 0
		}
		c.config.Logger.Warn("lost the master's publish port", "id", c.config.ID, "master", c.config.Master, "error", err)
		s = c.session.Load()
		if err := delay.Sleep(ctx, c.config.Timing.reconnectDelay(failures)); err != nil {
			return err
		}
		failures++
	}
}

// receiver turns publications into jobs.
type receiver struct {
	Subscriber
	client *Client
	// recover signs in after a publication under an unknown key, and empties held.
	recover func(ctx context.Context, stale *session, stop context.CancelCauseFunc)
	// serials are the last seen under the current and the former key.
	serials [2]struct {
		key  *jobKey
		last int64
	}

	// While catchingUp, a second goroutine signs in and delivers what is held, so
	// that the reader goes on answering heartbeats however long that takes.
	mu         sync.Mutex
	catchingUp bool
	held       [][]byte
}

// listen returns once it has connected or failed to. Either way ended is called once, with the reason.
func (r *receiver) listen(parent context.Context, s *session, ended func(error)) {
	subscription, err := r.client.connect(parent, s)
	if err != nil {
		go ended(err)
		return
	}
	// Watching ctx in place of its parent would cost each of a fleet's minions another map.
	unwatch := context.AfterFunc(parent, subscription.Close)
	ctx, cancel := context.WithCancelCause(parent)
	stop := func(why error) {
		cancel(why)
		unwatch()
		subscription.Close()
	}
	if r.Connected != nil {
		r.Connected()
	}
	var catcher sync.WaitGroup
	subscription.Start(func(packed []byte) {
		if r.Arrived != nil {
			r.Arrived()
		}
		if !r.hold(packed) {
			if current := r.client.session.Load(); !r.deliver(current, packed) {
				r.catchingUp, r.held = true, [][]byte{packed}
				catcher.Go(func() { r.recover(ctx, current, stop) })
			}
		}
	}, func(err error) {
		stop(err)
		catcher.Wait()
		r.catchingUp, r.held = false, nil
		if r.Lost != nil && parent.Err() == nil {
			r.Lost(context.Cause(ctx))
		}
		ended(context.Cause(ctx))
	})
}

func (c *Client) connect(ctx context.Context, s *session) (*transport.Subscription, error) {
	endpoint := c.publishEndpoint(s)
	options := transport.SubscribeOptions{ID: c.config.ID, Filtering: c.config.Filtering, Syndic: c.config.Syndic}
	if endpoint.Kind.HasHello() {
		hello, err := wire.SealHello(s.version, s.jobs.aes, c.config.ID, c.config.Key)
		if err != nil {
			return nil, err
		}
		options.Hello = hello
	}
	ctx, cancel := context.WithTimeout(ctx, c.config.Timing.SignInTimeout)
	defer cancel()
	return transport.Subscribe(ctx, endpoint, options)
}

func (r *receiver) hold(packed []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.catchingUp && len(r.held) < maxHeldJobs {
		r.held = append(r.held, packed)
	} else if r.catchingUp {
		r.drop(errors.New("too many arrived while signing in again"))
	}
	return r.catchingUp
}

func (r *receiver) catchUp(ctx context.Context, s *session, stop context.CancelCauseFunc) {
	if most := r.client.config.Timing.ReauthDelay; most > 0 && delay.Sleep(ctx, rand.N(most)) != nil {
		return
	}
	for {
		r.mu.Lock()
		batch := r.held
		r.held, r.catchingUp = nil, len(batch) > 0
		r.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		// A sign-in that starts after a publication arrived yields its key or a later one.
		stale := true
		for _, packed := range batch {
			if r.deliver(s, packed) {
				continue
			}
			if stale {
				var err error
				if s, err = r.client.renewWithRetries(ctx, s); err != nil {
					stop(err)
					return
				}
				stale = false
				if r.deliver(s, packed) {
					continue
				}
			}
			r.drop(wire.ErrAuthentication)
		}
	}
}

// deliver reports false if the publication is sealed with a key that s lacks.
func (r *receiver) deliver(s *session, packed []byte) bool {
	key := s.jobs
	job, err := key.open(packed)
	if errors.Is(err, wire.ErrAuthentication) && s.formerJobs != nil {
		key = s.formerJobs
		job, err = key.open(packed)
	}
	switch {
	case errors.Is(err, wire.ErrAuthentication):
		return false
	case err != nil:
		r.drop(err)
	case !r.isNew(key, job.Serial):
		r.drop(errors.New("its serial number has been seen before"))
	default:
		r.Job(job)
	}
	return true
}

// isNew guards against replay. Masters of protocol version 1 send no serial.
func (r *receiver) isNew(key *jobKey, serial int64) bool {
	seen := &r.serials[0]
	if r.serials[1].key == key {
		seen = &r.serials[1]
	} else if seen.key != key {
		r.serials[1] = *seen
		seen.key, seen.last = key, 0
	}
	if serial != 0 && serial <= seen.last {
		return false
	}
	seen.last = max(seen.last, serial)
	return true
}

func (r *receiver) drop(why error) {
	r.client.config.Logger.Warn("dropped a publication", "id", r.client.config.ID, "error", why)
}
