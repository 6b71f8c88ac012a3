package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Faketime gives the path of the library with which a host's clock is set, or says what to install.
func Faketime() (string, error) {
	for _, glob := range []string{"/usr/lib/*/faketime/libfaketimeMT.so.1", "/usr/lib*/faketime/libfaketimeMT.so.1"} {
		if found, _ := filepath.Glob(glob); len(found) > 0 { // The globs are well formed.
			return found[0], nil
		}
	}
	return "", errors.New("a fault of the clock needs libfaketime, which Debian has in the package faketime")
}

type clockState struct {
	mu     sync.Mutex
	offset time.Duration
}

// OwnClock has all that is started here read the time of day through libfaketime. Monotonic clocks stay as they are.
func (a *Agent) OwnClock(_ None, _ *None) error {
	library, err := Faketime()
	if err != nil {
		return err
	}
	a.addSettings("LD_PRELOAD="+library, "FAKETIME_TIMESTAMP_FILE="+a.clockPath(), "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1", "NO_FAKE_STAT=1")
	return a.moveClock(0)
}

func (a *Agent) clockPath() string { return filepath.Join(a.root, "clock") }

// Jump moves the clock until Undo is called with its ID.
type Jump struct {
	ID string
	By time.Duration
}

// SetClock makes the jump.
func (a *Agent) SetClock(jump Jump, _ *None) error {
	a.remember(jump.ID, func() int { return done(a.moveClock(-jump.By)) })
	return a.moveClock(jump.By)
}

func (a *Agent) moveClock(by time.Duration) error {
	a.clock.mu.Lock()
	defer a.clock.mu.Unlock()
	a.clock.offset += by
	next := a.clockPath() + ".new"
	return errors.Join(os.WriteFile(next, fmt.Appendf(nil, "%+.3f\n", a.clock.offset.Seconds()), 0o644), os.Rename(next, a.clockPath()))
}

// OwnClock gives the host a clock that can be set.
func (c *Client) OwnClock(ctx context.Context) error { return do(ctx, c, "OwnClock", false) }

// SetClock moves it.
func (c *Client) SetClock(ctx context.Context, jump Jump) error { return do(ctx, c, "SetClock", jump) }
