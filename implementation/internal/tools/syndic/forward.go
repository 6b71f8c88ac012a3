package syndic

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const (
	// maxQueuedBytes bounds what waits for one master above. Events give way at half of it, so that returns fit.
	maxQueuedBytes = 256 << 20
	// batchBytes is about how much one request carries.
	batchBytes = 4 << 20
	// firstRetryDelay doubles with each of syndic_retries, up to maxRetryDelay.
	firstRetryDelay = 5 * time.Second
	maxRetryDelay   = time.Minute
	// farewellTimeout bounds sending what is still queued at shutdown.
	farewellTimeout = 2 * time.Second
)

// item is an event on its way up. It is a return if jid is set.
type item struct {
	event       eventbus.Event
	size        int
	jid, minion string
	load        *value.Map
}

// uplink is one master above, and what is waiting for it.
type uplink struct {
	name                string
	client              *protocol.Client
	connected, announce atomic.Bool
	wake                chan struct{}

	mu             sync.Mutex
	queue          []item
	bytes, dropped int
}

func newUplink(name string, client *protocol.Client) *uplink {
	return &uplink{name: name, client: client, wake: make(chan struct{}, 1)}
}

func (u *uplink) wakeUp() {
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

func (u *uplink) add(it item) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.bytes > maxQueuedBytes || it.jid == "" && u.bytes > maxQueuedBytes/2 {
		u.dropped++
		return
	}
	u.queue, u.bytes = append(u.queue, it), u.bytes+it.size
	u.wakeUp()
}

func (u *uplink) takeBatch() (events []eventbus.Event, returns []item) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.dropped > 0 {
		slog.Error("Dropped events and returns that a master above was too slow to take", "master", u.name, "count", u.dropped)
		u.dropped = 0
	}
	for size := 0; len(u.queue) > 0 && size < batchBytes; {
		it := u.queue[0]
		u.queue[0], u.queue = item{}, u.queue[1:]
		u.bytes, size = u.bytes-it.size, size+it.size
		if it.jid == "" {
			events = append(events, it.event)
		} else {
			returns = append(returns, it)
		}
	}
	return events, returns
}

func (s *syndic) forward(ctx context.Context, up *uplink) {
	// Sending outlasts ctx briefly, so that a shutdown does not lose the last returns.
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewellTimeout, stop) })()
	for running := true; running; {
		select {
		case <-up.wake:
			running = delay.Sleep(ctx, s.options.ForwardInterval) == nil
		case <-ctx.Done():
			running = false
		}
		if up.announce.Swap(false) {
			s.announce(sending, up)
		}
		for sending.Err() == nil {
			events, returns := up.takeBatch()
			if len(events)+len(returns) == 0 {
				break
			}
			// Events go first: they tell the master above which minions to wait for.
			if len(events) > 0 && up.connected.Load() {
				if err := up.client.FireEvents(sending, "syndic/"+s.identity.ID, events...); err != nil {
					slog.Warn("A master above did not take some events", "master", up.name, "count", len(events), "error", err)
				}
			}
			if len(returns) > 0 {
				s.sendReturns(sending, up, returns)
			}
		}
	}
}

func (s *syndic) announce(ctx context.Context, up *uplink) {
	tags := []string{"salt/syndic/" + s.identity.ID + "/start"}
	if s.identity.LegacyStartupEvents {
		tags = append(tags, "syndic_start")
	}
	for _, tag := range tags {
		if err := up.client.FireEvent(ctx, tag, "Syndic "+s.identity.ID+" started at "+time.Now().Format(time.ANSIC)); err != nil {
			slog.Warn("Cannot announce the syndic", "master", up.name, "error", err)
		}
	}
}

// sendReturns tries the master that the jobs came from, then the others, for 1 + syndic_retries rounds.
func (s *syndic) sendReturns(ctx context.Context, origin *uplink, returns []item) {
	load := value.NewMap("load", s.groupByJob(returns))
	var err error
	for retries, backoff := 0, firstRetryDelay; ; retries, backoff = retries+1, min(2*backoff, maxRetryDelay) {
		for _, up := range s.candidates(origin) {
			if _, err = up.client.Request(ctx, "_syndic_return", load); err == nil {
				return
			}
			slog.Warn("A master above did not take some returns", "master", up.name, "count", len(returns), "error", err)
		}
		if retries >= s.options.Retries || delay.Sleep(ctx, backoff) != nil {
			break
		}
	}
	slog.Error("Gave up relaying returns; they are still in the job cache of the master below", "count", len(returns), "error", err)
}

func (s *syndic) groupByJob(returns []item) []any {
	var batches []any
	results := map[string]*value.Map{}
	for _, it := range returns {
		if results[it.jid] == nil {
			results[it.jid] = value.NewMap()
			batch := value.NewMap("id", s.identity.ID, "jid", it.jid, "load", it.load.Clone(), "return", results[it.jid])
			copyFields(batch, it.event.Data, "fun", "master_id")
			batches = append(batches, batch)
		}
		result := value.NewMap()
		copyFields(result, it.event.Data, "return", "retcode", "success", "fun_args", "out", "metadata")
		results[it.jid].Set(it.minion, result)
	}
	return batches
}
