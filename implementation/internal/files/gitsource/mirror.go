package gitsource

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
)

const (
	indexFormat = 1
	// fetchTimeout bounds one fetch.
	fetchTimeout = 10 * time.Minute
	// firstFetchPause separates the attempts that requests make on a remote that has never answered.
	firstFetchPause = 10 * time.Second
)

// firstFetchWait bounds how long requests wait for a remote that has never answered.
// The periodic update, which has fetchTimeout, brings a large one in.
var firstFetchWait = 15 * time.Second

// index is the object id of each branch and tag as of the last update. It is
// replaced whole, so readers never see half a fetch.
type index struct {
	Format   int               `json:"format"`
	Branches map[string]string `json:"branches"`
	Tags     map[string]string `json:"tags"`
}

// mirror is the local copy of one remote: repo/, index.json and trees/ under dir.
type mirror struct {
	Remote
	endpoint *transport.Endpoint
	dir      string

	mu         sync.Mutex
	index      *index
	stamp      filestamp.Stamp
	firstErr   error
	firstTried time.Time

	unpacking sync.Mutex
	// pinned maps the commit ids in the settings to their full form, and missing holds the refs that have been reported.
	pinned, missing sync.Map
	// needsMultiAck is set once the server has given a pack only to a client that claims that capability.
	needsMultiAck atomic.Bool
}

func newMirror(remote Remote, cacheDir string) (*mirror, error) {
	endpoint, err := transport.NewEndpoint(withPlainScheme(remote.URL))
	if err != nil {
		return nil, fmt.Errorf("remote %s is not a git URL", redact(remote.URL))
	}
	if _, err := remote.credentials(endpoint); err != nil {
		return nil, fmt.Errorf("remote %s: %w", redact(remote.URL), err)
	}
	endpoint.InsecureSkipTLS = !remote.VerifyTLS
	dir := filepath.Join(cacheDir, "git_mirrors", shortHash(append([]string{remote.URL}, remote.Refspecs...)...))
	return &mirror{Remote: remote, endpoint: endpoint, dir: dir}, nil
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

func (m *mirror) indexPath() string { return filepath.Join(m.dir, "index.json") }

// current returns the index, fetching first if there is none yet.
func (m *mirror) current(ctx context.Context) (*index, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stamp, err := filestamp.Of(m.indexPath())
	if err != nil {
		if time.Since(m.firstTried) > firstFetchPause || m.firstErr == nil {
			brief, cancel := context.WithTimeout(ctx, firstFetchWait)
			defer cancel()
			if _, m.firstErr = m.update(brief); m.firstErr != nil {
				slog.Error("A git remote has no content yet", "error", m.firstErr)
			}
			m.firstTried = time.Now()
		}
		if m.firstErr != nil {
			return nil, m.firstErr
		}
	} else if stamp == m.stamp {
		return m.index, nil
	}
	settled := err == nil && stamp.Settled(time.Now())
	found, err := m.readIndex()
	if err == nil && settled {
		m.index, m.stamp = found, stamp
	}
	return found, err
}

func (m *mirror) readIndex() (*index, error) {
	text, err := os.ReadFile(m.indexPath())
	found := &index{}
	if err == nil && (json.Unmarshal(text, found) != nil || found.Format != indexFormat) {
		err = fmt.Errorf("%s is not an index of format %d", m.indexPath(), indexFormat)
	}
	return found, err
}

// update fetches, and reports whether any branch or tag moved. After a failure the last content stays.
func (m *mirror) update(ctx context.Context) (changed bool, err error) {
	defer func() {
		if err != nil {
			err = errors.New(redact("cannot update " + m.URL + ": " + err.Error()))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	unlock, err := m.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	previous, _ := m.readIndex()
	next, err := m.fetch(ctx, previous, m.needsMultiAck.Load())
	if errors.Is(err, errNoPack) && ctx.Err() == nil && !m.needsMultiAck.Load() {
		if second, failure := m.fetch(ctx, previous, true); failure == nil {
			next, err = second, nil
			m.needsMultiAck.Store(true)
		}
	}
	if err != nil {
		return false, err
	}
	if reflect.DeepEqual(previous, next) {
		return false, nil
	}
	text, err := json.Marshal(next)
	if err == nil {
		err = atomicfile.Write(m.indexPath(), text, 0o600)
	}
	m.removeTreesOutside(previous, next)
	return err == nil, err
}

// lock keeps out other updates, in any process. The kernel releases it after a crash.
func (m *mirror) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(m.dir)
	if err != nil {
		return nil, err
	}
	for errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		if delay.Sleep(ctx, 50*time.Millisecond) != nil {
			return nil, errors.Join(ctx.Err(), dir.Close())
		}
	}
	return func() { dir.Close() }, nil
}
