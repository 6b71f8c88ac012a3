package state

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/value"
)

// AllStates stands for every ID in a job's pauses.
const AllStates = "__all__"

// pausePoll is how soon a paused run notices that it may go on.
const pausePoll = 200 * time.Millisecond

// PauseDir holds a file for each job that is to wait or stop. It is Salt's: msgpack that maps IDs to {duration, kill}.
func PauseDir(cacheDir string) string { return filepath.Join(cacheDir, "state_pause") }

// ReadPauses returns a job's pauses. It is empty if there are none.
func ReadPauses(cacheDir, jid string) *value.Map {
	packed, _ := os.ReadFile(filepath.Join(PauseDir(cacheDir), jid)) // most jobs have no file
	stored, _ := value.Unpack(packed)
	if pauses, ok := stored.(*value.Map); ok {
		return pauses
	}
	return value.NewMap()
}

// awaitResume waits for as long as state.pause says, and reports false if state.soft_kill ends the run.
func (r *run) awaitResume(ctx context.Context, chunk *Chunk) bool {
	if r.env.Job == nil || r.env.Job.JID == "" || filepath.Base(r.env.Job.JID) != r.env.Job.JID {
		return true
	}
	for start := time.Now(); ; {
		pauses := ReadPauses(r.env.Config().CacheDir, r.env.Job.JID)
		pause, paused := pauses.At(chunk.ID).(*value.Map)
		if !paused {
			pause, paused = pauses.At(AllStates).(*value.Map)
		}
		if pause.Has("kill") {
			return false
		}
		seconds, limited := pause.At("duration").(int64)
		if !paused || limited && time.Since(start).Seconds() > float64(seconds) || delay.Sleep(ctx, pausePoll) != nil {
			return true
		}
	}
}
