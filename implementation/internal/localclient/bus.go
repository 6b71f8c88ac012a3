package localclient

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
)

// redialInterval is the pause between attempts to get back onto the event bus.
const redialInterval = 200 * time.Millisecond

// sharedBus reads the master's event bus for all of a client's subscriptions. It never waits for one of them,
// so a caller that is slow, or that starts another job from inside a loop over returns, cannot stall the bus.
type sharedBus struct {
	closed context.Context
	config *config.Master

	mu         sync.Mutex
	disconnect context.CancelFunc // nil while there are no subscriptions
	all        map[*subscription]struct{}
	unnarrowed map[*subscription]struct{}
	byJID      map[string][]*subscription
}

// A subscription queues the events of some jobs. The bus's mutex guards its fields.
type subscription struct {
	bus   *sharedBus
	jids  []string
	queue []eventbus.Packed
	// gap is set when events may have been missed.
	gap bool
	// ready is signalled when there is something to take.
	ready chan struct{}
}

func newSharedBus(closed context.Context, cfg *config.Master) *sharedBus {
	return &sharedBus{
		closed: closed, config: cfg,
		all:        map[*subscription]struct{}{},
		unnarrowed: map[*subscription]struct{}{},
		byJID:      map[string][]*subscription{},
	}
}

// subscribe returns a subscription to every job, to be narrowed once the master has named the one of interest.
func (b *sharedBus) subscribe(ctx context.Context) (*subscription, error) {
	if b.closed.Err() != nil {
		return nil, ErrClosed
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.disconnect == nil {
		reader, err := dialEvents(ctx, b.config, "")
		if err != nil {
			return nil, err
		}
		var connected context.Context
		connected, b.disconnect = context.WithCancel(b.closed)
		go b.read(connected, reader)
	}
	sub := &subscription{bus: b, ready: make(chan struct{}, 1)}
	b.all[sub], b.unnarrowed[sub] = struct{}{}, struct{}{}
	return sub, nil
}

func (b *sharedBus) read(connected context.Context, reader *eventbus.Listener) {
	for reader != nil {
		for event, err := reader.NextPacked(connected); err == nil; event, err = reader.NextPacked(connected) {
			b.deliver(connected, event)
		}
		reader.Close()
		if reader = redial(connected, b.config); reader != nil {
			b.reportGap()
		}
	}
}

// redial returns nil only when ctx has ended.
func redial(ctx context.Context, cfg *config.Master) *eventbus.Listener {
	for {
		if delay.Sleep(ctx, redialInterval) != nil {
			return nil
		}
		if reader, err := dialEvents(ctx, cfg, ""); err == nil {
			return reader
		}
	}
}

func (b *sharedBus) reportGap() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for sub := range b.all {
		sub.gap = true
		sub.signal()
	}
}

func (b *sharedBus) deliver(connected context.Context, event eventbus.Packed) {
	jid := jobOf(event.Tag)
	if jid == "" {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if connected.Err() != nil {
		return // the subscriptions now belong to a newer connection
	}
	for sub := range b.unnarrowed {
		sub.queue = append(sub.queue, event)
	}
	for _, sub := range b.byJID[jid] {
		if _, queued := b.unnarrowed[sub]; !queued {
			sub.queue = append(sub.queue, event)
			sub.signal()
		}
	}
}

// jobOf returns the job that a tag is about, or "". A syndic puts syndic/<id>/ before the tags it forwards,
// and older masters announce a job's minions under the bare job id.
func jobOf(tag string) string {
	forwarded := false
	for strings.HasPrefix(tag, "syndic/") {
		_, tag, _ = strings.Cut(tag[len("syndic/"):], "/")
		forwarded = true
	}
	for _, prefix := range []string{"salt/job/", "salt/run/"} {
		if rest, found := strings.CutPrefix(tag, prefix); found {
			jid, _, _ := strings.Cut(rest, "/")
			return jid
		}
	}
	if forwarded && !strings.Contains(tag, "/") {
		return tag
	}
	return ""
}

func (s *subscription) signal() {
	select {
	case s.ready <- struct{}{}:
	default:
	}
}

// widen queues the events of every job again, until the next narrow.
func (s *subscription) widen() {
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	if _, open := s.bus.all[s]; open {
		s.bus.unnarrowed[s] = struct{}{}
	}
}

// narrow keeps only the events of these jobs, from now on and among those already queued.
func (s *subscription) narrow(jids ...string) {
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	if _, open := s.bus.all[s]; !open {
		return
	}
	s.unregister()
	s.jids = jids
	for _, jid := range jids {
		s.bus.byJID[jid] = append(s.bus.byJID[jid], s)
	}
	s.queue = slices.DeleteFunc(s.queue, func(event eventbus.Packed) bool { return !slices.Contains(jids, jobOf(event.Tag)) })
	s.signal()
}

func (s *subscription) unregister() {
	delete(s.bus.unnarrowed, s)
	for _, jid := range s.jids {
		s.bus.byJID[jid] = slices.DeleteFunc(s.bus.byJID[jid], func(other *subscription) bool { return other == s })
		if len(s.bus.byJID[jid]) == 0 {
			delete(s.bus.byJID, jid)
		}
	}
	s.jids = nil
}

// take empties the queue, and reports whether events may have been missed since the last take.
func (s *subscription) take() (events []eventbus.Packed, gap bool) {
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	events, gap = s.queue, s.gap
	s.queue, s.gap = nil, false
	return events, gap
}

// wait returns when there may be something to take, or at the given time.
func (s *subscription) wait(ctx context.Context, until time.Time) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.bus.closed.Done():
		return ErrClosed
	case <-s.ready:
	case <-timer.C:
	}
	return nil
}

func (s *subscription) close() {
	s.bus.mu.Lock()
	defer s.bus.mu.Unlock()
	s.unregister()
	s.queue = nil
	delete(s.bus.all, s)
	if len(s.bus.all) == 0 && s.bus.disconnect != nil {
		s.bus.disconnect()
		s.bus.disconnect = nil
	}
}
