package returner

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/store/spool"
	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// retryPause separates the attempts on a store that fails.
	retryPause = time.Second
	// maxRefusals is how often a record may fail while later ones are stored, before it is set aside.
	maxRefusals = 5
	// Many records share a transaction. A Python returner has none, so after a crash it gets its last few again.
	postgresBatch = 500
	pythonBatch   = 20
)

// feed carries one queue to one store.
type feed struct {
	name  string
	dir   string
	queue *spool.Queue
	store Store
	// lag is how old a record must be before it is written.
	lag time.Duration

	failing atomic.Bool
	warned  time.Time
}

func (f *feed) add(record Record) (spool.Position, error) {
	packed, err := value.Pack(record, value.Modern)
	if err != nil {
		return spool.Position{}, err
	}
	return f.queue.Append(packed)
}

// serve delivers until ctx ends. What is left then waits on disk.
func (f *feed) serve(ctx context.Context) {
	tick := time.NewTicker(retryPause)
	defer tick.Stop()
	for again := true; ctx.Err() == nil; {
		delivered, err := f.deliver(ctx, again)
		switch {
		case err != nil && ctx.Err() == nil:
			again = true
			f.complain(err)
			_ = delay.Sleep(ctx, retryPause) // the loop ends with ctx
			continue
		case delivered:
			if again = false; f.failing.Swap(false) {
				f.warned = time.Time{}
				slog.Warn("A returner works again", "returner", f.name, "queue", filepath.Base(f.dir))
			}
		default:
			select {
			case <-ctx.Done():
			case <-f.queue.Appended:
			case <-tick.C:
				f.adopt()
			}
		}
		select {
		case <-tick.C:
			f.adopt()
		default:
		}
	}
}

func (f *feed) adopt() {
	if err := f.queue.Adopt(); err != nil && time.Since(f.warned) > time.Minute {
		f.warned = time.Now()
		slog.Error("Cannot queue a runner's result for a returner", "returner", f.name, "error", err)
	}
}

func (f *feed) complain(err error) {
	if f.failing.Store(true); time.Since(f.warned) > time.Minute {
		f.warned = time.Now()
		slog.Error("A returner fails; what it has yet to store waits on disk",
			"returner", f.name, "queue", f.dir, "bytes", f.queue.Backlog(), "error", err)
	}
}

// deliver writes the first records of the queue, and reports whether there were any.
func (f *feed) deliver(ctx context.Context, again bool) (bool, error) {
	most := postgresBatch
	if _, isPython := f.store.(pythonStore); isPython {
		most = pythonBatch
	}
	queued, err := f.queue.Peek(most)
	var records []Record
	var end spool.Position
	for _, one := range queued {
		var record Record
		if unpacked, err := value.Unpack(one.Data); err != nil || value.Decode(unpacked, &record) != nil {
			slog.Error("Skipping a record that is none of a returner's", "queue", f.dir)
			end = one.End
			continue
		}
		if age := time.Since(time.UnixMicro(record.At)); age >= 0 && age < f.lag {
			break
		}
		records, end = append(records, record), one.End
	}
	if end == (spool.Position{}) {
		return false, err
	}
	var failures []error
	if len(records) > 0 {
		if failures, err = f.store.Write(ctx, records, again); err != nil {
			return false, err
		}
	}
	lastStored := len(failures) - 1
	for lastStored >= 0 && failures[lastStored] != nil {
		lastStored--
	}
	// A failure may be the record's fault or the store's. So it goes to the back, and holds nothing up if it is the record's.
	for i, failure := range failures {
		if failure != nil {
			if err := f.retryLater(records[i], failure, i < lastStored); err != nil {
				return false, err
			}
		}
	}
	if err := f.queue.Commit(end); err != nil {
		slog.Warn("Cannot note what a returner has stored, so it may get that again after a restart", "queue", f.dir, "error", err)
	}
	if len(failures) > 0 && lastStored < 0 {
		return false, failures[0]
	}
	return true, nil
}

func (f *feed) retryLater(record Record, cause error, refused bool) error {
	if refused {
		record.Refusals++
	}
	packed, err := value.Pack(record, value.Modern)
	if err != nil {
		return err
	} else if record.Refusals < maxRefusals {
		return f.queue.Requeue(packed)
	}
	aside := filepath.Join(f.dir, "refused")
	slog.Error("A returner keeps refusing a record; to try again, move its file up one folder",
		"returner", f.name, string(record.Kind), record.Name, "folder", aside, "error", cause)
	return spool.Drop(aside, packed)
}
