package master

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
)

const (
	// maxHeldBytes bounds the writes that wait in memory, each counted with heldOverhead.
	maxHeldBytes = 64 << 20
	heldOverhead = 1 << 10
	// heldInterval separates the rounds of trying again.
	heldInterval = time.Second
	// failuresPerRound ends a round of retries early, since the disk is evidently still full.
	failuresPerRound = 10
	// copiesFor is how long after a held return was stored its minion may still send it again.
	copiesFor = 10 * time.Minute
)

// heldKey names a minion's return, or its "mine" or "data" (grains and pillar).
type heldKey struct{ kind, minion, jid string }

func returnKey(jid, minion string) heldKey { return heldKey{kind: "return", minion: minion, jid: jid} }

type heldWrite struct {
	store func(*value.Map) error
	// packed is the data until it has been stored, at the time stored.
	packed []byte
	stored time.Time
}

// data is nil once it has been stored.
func (w *heldWrite) data() *value.Map {
	unpacked, _ := value.Unpack(w.packed) // add packed it
	data, _ := unpacked.(*value.Map)
	return data
}

// heldWrites keeps what a cache could not take, as on a full disk, until it can.
// The sender is told of the failure, but Salt's minion gives up on a return within seconds and never repeats a mine update.
type heldWrites struct {
	// count lets the usual request see, without the lock, that nothing is held.
	count atomic.Int64

	mu     sync.Mutex
	writes map[heldKey]*heldWrite
	bytes  int
}

// add holds data that store has failed on, and reports false if there is no room or the key is held already.
func (h *heldWrites) add(key heldKey, data *value.Map, store func(*value.Map) error) bool {
	packed, err := value.Pack(data, value.Modern)
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil || h.writes[key] != nil || h.bytes+len(packed)+heldOverhead > maxHeldBytes {
		return false
	}
	if h.writes == nil {
		h.writes = map[heldKey]*heldWrite{}
	}
	h.writes[key] = &heldWrite{store: store, packed: packed}
	h.bytes += len(packed) + heldOverhead
	h.count.Add(1)
	return true
}

// retry reports whether a write is or lately was held and, if it still cannot be stored, why not.
func (h *heldWrites) retry(key heldKey) (held bool, err error) {
	if h.count.Load() == 0 {
		return false, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	write := h.writes[key]
	if write == nil {
		return false, nil
	}
	return true, h.flush(write)
}

// take removes a write that a newer one replaces. It returns the data if that was never stored.
func (h *heldWrites) take(key heldKey) *value.Map {
	if h.count.Load() == 0 {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	write := h.writes[key]
	if write == nil {
		return nil
	}
	h.forget(key)
	return write.data()
}

// retryAll stores what it can, and forgets the returns that their minions can no longer send again.
func (h *heldWrites) retryAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	failures := 0
	for key, write := range h.writes {
		if write.packed == nil && time.Since(write.stored) > copiesFor {
			h.forget(key)
		} else if failures < failuresPerRound && h.flush(write) != nil {
			failures++
		}
	}
}

// close makes a last attempt, and names what is lost.
func (h *heldWrites) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, write := range h.writes {
		if err := h.flush(write); err != nil {
			slog.Error("Stopping without having stored what a minion sent", "kind", key.kind, "minion", key.minion, "jid", key.jid, "error", err)
		}
	}
}

// flush needs h.mu.
func (h *heldWrites) flush(write *heldWrite) error {
	if write.packed == nil {
		return nil
	}
	if err := write.store(write.data()); err != nil {
		return err
	}
	h.bytes -= len(write.packed)
	write.packed, write.stored = nil, time.Now()
	return nil
}

// forget needs h.mu.
func (h *heldWrites) forget(key heldKey) {
	if write := h.writes[key]; write != nil {
		delete(h.writes, key)
		h.bytes -= len(write.packed) + heldOverhead
		h.count.Add(-1)
	}
}

// holdWhileAccepted holds a write to the minion cache, which must not bring back a minion whose key was deleted.
func (m *Master) holdWhileAccepted(key heldKey, data *value.Map, store func(*value.Map) error) bool {
	return m.held.add(key, data, func(data *value.Map) error {
		if !m.roster.has(key.minion) {
			return nil
		}
		return store(data)
	})
}
