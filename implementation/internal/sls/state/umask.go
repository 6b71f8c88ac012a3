package state

import (
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

const noUmask = -1

// sharedUmask serialises the states that have to change the whole process's umask.
var sharedUmask sync.Mutex

func umaskOf(chunk *Chunk) (int, error) {
	declared := chunk.Low.At("umask")
	if declared == nil {
		return noUmask, nil
	}
	mask, err := strconv.ParseUint(pyval.Str(declared), 8, 9)
	if err != nil {
		return noUmask, fmt.Errorf("Invalid umask: %s", pyval.Str(declared))
	}
	return int(mask), nil
}

// withUmask runs work under a umask. Other jobs share the process, so it gets a thread with a umask
// of its own; only where unshare is forbidden, as in many containers, does the process's change.
func withUmask(mask int, work func()) {
	if mask == noUmask {
		work()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // never unlocked, so that the thread ends with the goroutine
		if syscall.Unshare(syscall.CLONE_FS) != nil {
			sharedUmask.Lock()
			defer sharedUmask.Unlock()
		}
		defer syscall.Umask(syscall.Umask(mask))
		work()
	}()
	<-done
}
