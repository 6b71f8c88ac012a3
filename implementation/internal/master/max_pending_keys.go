package master

import (
	"log/slog"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

// recountInterval is how soon a full folder is looked at again, to see whether salt-key has made room.
const recountInterval = time.Second

// pendingKeyLimit enforces max_pending_keys, since anyone can have a key filed as pending or, under autoreject_file, as
// rejected. It reads a folder only when its own count says that it is full. Sign-ins are judged one at a time.
type pendingKeyLimit struct{ pending, rejected keyCount }

type keyCount struct {
	atMost        int
	taken, warned time.Time
}

// admit reports whether one more key may be filed, and counts it.
func (a *pendingKeyLimit) admit(keys *keystore.Store, state keystore.State, limit int) bool {
	if limit <= 0 {
		return true
	}
	count := &a.pending
	if state == keystore.Rejected {
		count = &a.rejected
	}
	if count.taken.IsZero() || count.atMost >= limit && time.Since(count.taken) > recountInterval {
		if ids, err := keys.List(state); err == nil {
			count.atMost, count.taken = len(ids), time.Now()
		}
	}
	if count.atMost >= limit {
		if time.Since(count.warned) > time.Minute {
			count.warned = time.Now()
			slog.Error("No more keys are filed until some are accepted or deleted", "folder", string(state), "max_pending_keys", limit)
		}
		return false
	}
	count.atMost++
	return true
}
