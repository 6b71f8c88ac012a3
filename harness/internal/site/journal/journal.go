// Package journal keeps the record of a run as it grows, and lets steps wait for what it says.
package journal

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
)

// busyFactor is how many times its patience a wait goes on while some daemon is still working.
const busyFactor = 8

const lookInterval = 100 * time.Millisecond

// Journal is safe for concurrent use.
type Journal struct {
	header record.Header

	mu      sync.Mutex
	writer  *record.Writer
	mirror  func(record.Entry)
	daemons []string
	grown   chan struct{}
}

// New starts a record, which can be read for as long as its file can.
func New(file record.File, header record.Header) (*Journal, error) {
	writer, err := record.NewWriter(file, header)
	return &Journal{header: header, writer: writer, grown: make(chan struct{})}, err
}

// Mirror has each later entry passed on, in order, as it is added.
func (j *Journal) Mirror(to func(record.Entry)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.mirror = to
}

// Add stamps entries with the time and appends them.
func (j *Journal) Add(entries ...record.Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, entry := range entries {
		entry.At = j.now()
		j.writer.Write(entry)
		if j.mirror != nil {
			j.mirror(entry)
		}
		if entry.Start != nil {
			j.daemons = append(j.daemons, entry.Start.Node)
		}
	}
	close(j.grown)
	j.grown = make(chan struct{})
}

func (j *Journal) now() time.Duration { return time.Since(j.header.Started) }

// Entries returns the entries so far.
func (j *Journal) Entries() record.Entries {
	entries, _ := j.snapshot()
	return entries
}

func (j *Journal) snapshot() (record.Entries, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.writer.Entries(), j.grown
}

// Record returns the whole record, and the error if it could not all be written.
func (j *Journal) Record() (*record.Record, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return &record.Record{Header: j.header, Entries: j.writer.Entries()}, j.writer.Err()
}

// Wait describes what to wait for.
type Wait struct {
	// From is the position of the first entry to observe.
	From int
	// Only, if set, says which entries to observe.
	Only record.Kinds
	// Observe sees each entry in turn and reports whether it is progress.
	Observe func(position int, entry record.Entry) bool
	// Look, if set, is called ten times a second for what the record does not show, and reports whether that is progress.
	Look func() (bool, error)
	// Done is asked whenever every entry so far has been observed.
	Done     func() bool
	Patience time.Duration
}

// Await waits until Done, and then returns 0. It gives up once there has been no progress for the Patience while
// every daemon was idle, or for a multiple of it in any case, and then returns how long there was none.
func (j *Journal) Await(ctx context.Context, wait Wait) (quiet time.Duration, err error) {
	next, progressed := wait.From, j.now()
	ticker := time.NewTicker(wait.Patience / 10)
	defer ticker.Stop()
	var looks <-chan time.Time
	if wait.Look != nil {
		looks = time.Tick(lookInterval)
	}
	for {
		entries, grown := j.snapshot()
		for position, entry := range entries.From(next).Of(cmp.Or(wait.Only, record.Everything)) {
			if wait.Observe(position, entry) {
				progressed = j.now()
			}
		}
		if next = max(next, entries.End()); entries.Err() != nil {
			return 0, entries.Err()
		}
		if wait.Done() {
			return 0, nil
		}
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-grown:
		case <-looks:
			if moved, err := wait.Look(); err != nil {
				return 0, err
			} else if moved {
				progressed = j.now()
			}
		case <-ticker.C:
			quiet = j.now() - progressed
			if quiet >= busyFactor*wait.Patience || quiet >= wait.Patience && j.idleFor(wait.Patience) {
				return quiet, nil
			}
		}
	}
}

// idleFor passes over the daemons that have ended, which have no samples.
func (j *Journal) idleFor(span time.Duration) bool {
	j.mu.Lock()
	daemons, entries := j.daemons, j.writer.Entries()
	j.mu.Unlock()
	for _, node := range daemons {
		if activity := record.ActivityOf(entries, node, j.now()-span); activity.Samples > 0 && !activity.Idle() {
			return false
		}
	}
	return true
}
