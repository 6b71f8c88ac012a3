package returner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/store/spool"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// jobWait is how long a publication waits for its request to be stored. Salt's salt command reads it back at once.
	jobWait = 3 * time.Second
	// minionsLead is the time that minions have to store their own returns under ext_job_cache, before the master adds
	// those that are missing.
	minionsLead = 15 * time.Second
)

// Feeds sends what a master sees to the returners that its options name. It is safe for concurrent use.
type Feeds struct {
	cfg                   *config.Master
	jobs, returns, events []*feed
	// expiring is master_job_cache, or nil.
	expiring Store
	// lastLoss is when an event last found no room, in Unix seconds.
	lastLoss atomic.Int64
}

// queueDir keeps the masters of a cluster apart, since they share cachedir.
func queueDir(cfg *config.Master, returner, queue string) string {
	dir := filepath.Join(cfg.CacheDir, "returner_queues")
	if cfg.InCluster() {
		dir += "." + cfg.ID
	}
	return filepath.Join(dir, returner, queue)
}

// OpenFeeds opens the queues, and delivers nothing until Serve. A returner that saltgo lacks is named and left out.
func OpenFeeds(ctx context.Context, cfg *config.Master, python Python) (*Feeds, error) {
	f := &Feeds{cfg: cfg}
	var problems []error
	open := func(into *[]*feed, name, queue string, lag time.Duration) Store {
		if name == "" || name == config.LocalCache || slices.ContainsFunc(*into, func(other *feed) bool { return other.name == name }) {
			return nil
		}
		store, err := Open(ctx, name, cfg, python)
		if errors.Is(err, ErrNotAvailable) {
			slog.Error("No "+queue+" go to a returner that the options name", "error", err)
			return nil
		}
		opened := &feed{name: name, dir: queueDir(cfg, name, queue), store: store, lag: lag}
		if _, isPython := store.(pythonStore); isPython && lag > 0 {
			return nil // it cannot tell which returns it has
		}
		if err == nil {
			opened.queue, err = spool.Open(opened.dir, int64(cfg.ReturnerQueueMiB)<<20)
		}
		if err != nil {
			problems = append(problems, err)
			return nil
		}
		*into = append(*into, opened)
		return store
	}
	if open(&f.jobs, cfg.MasterJobCache, "jobs", 0) != nil {
		f.expiring, _ = Open(ctx, cfg.MasterJobCache, cfg, python) // with a connection of its own, since it is slow
	}
	open(&f.jobs, cfg.ExtJobCache, "jobs", 0)
	open(&f.returns, cfg.ReturnsCache(), "returns", 0)
	if cfg.ExtJobCache == Postgres {
		open(&f.returns, Postgres, "returns", minionsLead)
	}
	for _, name := range cfg.EventReturn {
		open(&f.events, name, "events", 0)
	}
	if len(problems) > 0 {
		f.Close()
		return nil, problems[0]
	}
	return f, nil
}

func (f *Feeds) all() []*feed { return slices.Concat(f.jobs, f.returns, f.events) }

// Serve delivers until ctx ends.
func (f *Feeds) Serve(ctx context.Context) {
	var running sync.WaitGroup
	for _, one := range f.all() {
		running.Go(func() { one.serve(ctx) })
	}
	running.Wait()
}

// Close releases the queues and the connections.
func (f *Feeds) Close() {
	for _, one := range f.all() {
		one.queue.Close()
		one.store.Close()
	}
	if f.expiring != nil {
		f.expiring.Close()
	}
}

// SaveJob queues a job's request and, while the store is well, waits briefly for that to take it. A job runs even if
// this fails.
func (f *Feeds) SaveJob(ctx context.Context, jid string, load *value.Map, minions []string) {
	for _, one := range f.jobs {
		record, err := newRecord(Job, jid, load)
		record.Minions = minions
		var end spool.Position
		if err == nil {
			end, err = one.add(record)
		}
		if err != nil {
			slog.Error("A job's request will not reach a returner", "returner", one.name, "jid", jid, "error", err)
			continue
		}
		for deadline := time.Now().Add(jobWait); !one.queue.Committed(end) && !one.failing.Load(); {
			if time.Now().After(deadline) || delay.Sleep(ctx, time.Millisecond) != nil {
				one.failing.Store(true) // so that no other job waits, until something has been stored
			}
		}
	}
}

// TakesReturns reports whether SaveReturn does anything.
func (f *Feeds) TakesReturns() bool { return len(f.returns) > 0 }

// SaveReturn queues a return. Once it succeeds, the return may be acknowledged.
func (f *Feeds) SaveReturn(jid string, load *value.Map, unpublished bool) error {
	for _, one := range f.returns {
		record, err := newRecord(Return, jid, load)
		if record.Unpublished = unpublished; err == nil {
			_, err = one.add(record)
		}
		if err != nil {
			return fmt.Errorf("returner %s: %w", one.name, err)
		}
	}
	return nil
}

// SaveRunner leaves a runner's result for the master to deliver, now or when it next runs. Any process may call it.
func SaveRunner(cfg *config.Master, jid string, load *value.Map) error {
	name := cfg.ReturnsCache()
	if cfg.ExtJobCache == Postgres {
		name = Postgres
	}
	dir := queueDir(cfg, name, "returns")
	// The folder is the master's to make, under its own user and only for a returner that it has.
	if _, err := os.Stat(dir); name == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	record, err := newRecord(Return, jid, load)
	if err != nil {
		return err
	}
	record.Unpublished = true
	packed, err := value.Pack(record, value.Modern)
	if err != nil {
		return err
	}
	return spool.Drop(dir, packed)
}

// TakesEvents reports whether SaveEvent does anything.
func (f *Feeds) TakesEvents() bool { return len(f.events) > 0 }

// SaveEvent queues an event, whose data is msgpack, if event_return_whitelist and event_return_blacklist let it pass.
func (f *Feeds) SaveEvent(tag string, data []byte) {
	matches := func(glob string) bool { return pyval.Fnmatch(tag, glob) }
	if slices.ContainsFunc(f.cfg.EventBlacklist, matches) || len(f.cfg.EventWhitelist) > 0 && !slices.ContainsFunc(f.cfg.EventWhitelist, matches) {
		return
	}
	now := time.Now()
	for _, one := range f.events {
		if _, err := one.add(Record{Kind: Event, Name: tag, Packed: data, At: now.UnixMicro()}); err != nil {
			if last := f.lastLoss.Load(); now.Unix()-last >= 60 && f.lastLoss.CompareAndSwap(last, now.Unix()) {
				slog.Error("Events are not reaching a returner", "returner", one.name, "error", err)
			}
		}
	}
}

// Expire has master_job_cache remove its old jobs.
func (f *Feeds) Expire(ctx context.Context) error {
	if f.expiring == nil {
		return nil
	}
	return f.expiring.Expire(ctx)
}

// Backlog is the number of bytes that wait in all queues.
func (f *Feeds) Backlog() (total int64) {
	for _, one := range f.all() {
		total += one.queue.Backlog()
	}
	return total
}
