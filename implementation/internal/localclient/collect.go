package localclient

import (
	"context"
	"iter"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// A Collection gathers the returns of one job.
type Collection struct {
	Publication

	client *Client
	job    Job
	events *subscription

	awaited  map[string]bool
	answered map[string]bool
	ready    []Return
	// syndicsDue is when the syndics must have said which of their minions will answer.
	syndicsDue time.Time
	// deadline is when to ask after the late minions or, if none was at work when last asked, to give up.
	deadline time.Time
	// probeJID names the latest saltutil.find_job.
	probeJID  string
	worthWait bool
}

// Start publishes a job, having joined the event bus first so that no return can slip past.
// The caller must range over Returns or call Close.
func (c *Client) Start(ctx context.Context, job Job) (*Collection, error) {
	job = c.withDefaults(job)
	events, err := c.bus.subscribe(ctx)
	if err != nil {
		return nil, err
	}
	published, err := c.Publish(ctx, job)
	if err != nil {
		events.close()
		return nil, err
	}
	events.narrow(published.JID)
	collection := &Collection{
		Publication: published, client: c, job: job, events: events,
		awaited: map[string]bool{}, answered: map[string]bool{},
		deadline: time.Now().Add(job.Timeout), worthWait: true,
	}
	if c.config.OrderMasters {
		collection.syndicsDue = time.Now().Add(c.config.SyndicWait)
	}
	collection.await(published.Minions)
	return collection, nil
}

// Run publishes a job and returns what Returns yields. With an error it still returns what it had gathered.
func (c *Client) Run(ctx context.Context, job Job) ([]Return, error) {
	collection, err := c.Start(ctx, job)
	if err != nil {
		return nil, err
	}
	return Gather(collection.Returns(ctx))
}

// Gather reads a sequence of returns up to its end or its first error.
func Gather(returns iter.Seq2[Return, error]) ([]Return, error) {
	var gathered []Return
	for answer, err := range returns {
		if err != nil {
			return gathered, err
		}
		gathered = append(gathered, answer)
	}
	return gathered, nil
}

// Close leaves the event bus. The job goes on.
func (c *Collection) Close() { c.events.close() }

// Returns yields each minion's return once, as it arrives, and last the minions that stayed silent.
// It waits for as long as a minion says that it is still running the job. An error ends the sequence.
// It can be used once, and closes the collection.
func (c *Collection) Returns(ctx context.Context) iter.Seq2[Return, error] {
	return func(yield func(Return, error) bool) {
		defer c.Close()
		for done := false; !done; {
			var err error
			done, err = c.advance(ctx)
			for _, answer := range c.ready {
				if !yield(answer, nil) {
					return
				}
			}
			c.ready = c.ready[:0]
			if err != nil {
				yield(Return{}, err)
				return
			}
		}
	}
}

// advance does the next thing that is due, which may be to wait, and leaves any new returns in c.ready.
func (c *Collection) advance(ctx context.Context) (done bool, err error) {
	events, gap := c.events.take()
	for _, event := range events {
		c.observe(event)
	}
	now := time.Now()
	if gap || c.overdue(now) {
		c.catchUp()
	}
	switch {
	case c.overdue(now) && c.worthWait:
		c.probe(ctx)
		return false, nil
	case len(c.ready) > 0:
		return false, nil
	case len(c.awaited) == 0:
		// Under syndics nobody may be known yet, and then the first return gets the whole timeout.
		until := c.syndicsDue
		if len(c.answered) == 0 && c.deadline.After(until) {
			until = c.deadline
		}
		if now.Before(until) {
			return false, c.events.wait(ctx, until)
		}
	case !c.overdue(now):
		return false, c.events.wait(ctx, c.deadline)
	}
	c.reportSilent()
	return true, nil
}

func (c *Collection) overdue(now time.Time) bool { return len(c.awaited) > 0 && now.After(c.deadline) }

func (c *Collection) extend(by time.Duration) {
	if extended := time.Now().Add(by); extended.After(c.deadline) {
		c.deadline = extended
	}
}

func (c *Collection) await(minions []string) (added bool) {
	for _, minion := range minions {
		if !c.answered[minion] && !c.awaited[minion] {
			c.awaited[minion], added = true, true
		}
	}
	return added
}

func (c *Collection) accept(answer Return) {
	if answer.Minion != "" && !c.answered[answer.Minion] {
		c.answered[answer.Minion] = true
		delete(c.awaited, answer.Minion)
		c.ready = append(c.ready, answer)
		// A master with a backlog delays the answers to find_job too, so nobody is given up on while returns flow.
		if !c.worthWait {
			c.extend(min(c.job.Timeout, c.job.GatherTimeout))
		}
	}
}

func (c *Collection) observe(packed eventbus.Packed) {
	event, err := packed.Unpack()
	if err != nil {
		slog.Warn("Ignoring a malformed event", "tag", packed.Tag, "error", err)
		return
	}
	jid, data := jobOf(event.Tag), event.Data
	isReturn := strings.HasPrefix(event.Tag, "salt/job/"+jid+"/ret/") && data.Has("return")
	switch {
	case jid == c.JID && isReturn:
		c.accept(returnFromEvent(jid, data))
	case jid == c.JID:
		if c.await(textsAt(data, "minions")) {
			c.worthWait = true
			c.extend(c.job.Timeout)
		}
	case jid == c.probeJID && isReturn:
		if running, isMap := data.At("return").(*value.Map); isMap && running.Len() > 0 {
			c.worthWait = true
		}
	}
}

// catchUp finds in the job cache the returns that were fired while this client was off the bus.
func (c *Collection) catchUp() {
	stored, err := c.client.jobs.Returns(c.JID)
	if err != nil {
		slog.Debug("Cannot read the job cache", "jid", c.JID, "error", err)
	}
	for _, answer := range stored {
		c.accept(returnFromCache(c.JID, answer))
	}
}

// probe asks the late minions whether they are still running the job.
func (c *Collection) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, c.job.GatherTimeout)
	defer cancel()
	c.worthWait = false
	c.deadline = time.Now().Add(c.job.GatherTimeout)
	if c.client.config.OrderMasters {
		c.deadline = c.deadline.Add(c.client.config.SyndicWait)
	}
	c.events.widen()
	published, err := c.client.Publish(ctx, c.job.derive("saltutil.find_job", c.JID).To(slices.Sorted(maps.Keys(c.awaited))))
	if err != nil {
		slog.Debug("Cannot ask the late minions about the job", "jid", c.JID, "error", err)
		c.events.narrow(c.JID)
		return
	}
	c.probeJID = published.JID
	c.events.narrow(c.JID, c.probeJID)
}

func (c *Collection) reportSilent() {
	c.await(c.Missing)
	for _, minion := range slices.Sorted(maps.Keys(c.awaited)) {
		if !c.client.isSyndic(minion) {
			c.ready = append(c.ready, Unanswered(minion, c.JID))
		}
	}
}

// isSyndic reports whether id is a syndic's, which has an accepted key but runs no jobs.
func (c *Client) isSyndic(id string) bool {
	if !c.config.OrderMasters {
		return false
	}
	info, err := os.Stat(filepath.Join(c.config.SyndicDir, id))
	return err == nil && !info.IsDir()
}
