package master

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

// roster caches accepted minions' parsed keys and their session keys. Every
// look-up checks the key's file, so a removed key stops working at once.
type roster struct {
	keys       *keystore.Store
	sessionDir string
	lifetime   time.Duration
	// shared is set in a cluster, where any master may have granted a minion's session.
	shared  bool
	members sync.Map // id to *member
}

// member is an id with one particular key. Another key makes another member,
// with a session that the holder of the old key never knew.
type member struct {
	id  string
	key *wire.PublicKey
	// accepted is when the key's file last changed, as of the first look at it.
	accepted time.Time

	mu      sync.Mutex
	stamp   filestamp.Stamp // of the key's file; zero while that may still change unnoticed
	session *wire.Crypticle
	since   time.Time
}

func sessionDir(cfg *config.Master) string { return filepath.Join(cfg.CacheDir, "sessions") }

func newRoster(cfg *config.Master, keys *keystore.Store) *roster {
	return &roster{keys: keys, sessionDir: sessionDir(cfg), lifetime: cfg.PublishSession, shared: cfg.InCluster()}
}

func (r *roster) accepted() ([]string, error) { return r.keys.List(keystore.Accepted) }

func (r *roster) has(id string) bool { return r.keys.Has(keystore.Accepted, id) }

// find returns the member whose key is accepted now.
func (r *roster) find(id string) (*member, error) {
	stamp, err := r.keys.Stamp(keystore.Accepted, id)
	if err != nil {
		r.members.Delete(id)
		return nil, errors.New("its key is not accepted")
	}
	entry, _ := r.members.Load(id)
	known, _ := entry.(*member)
	if known != nil && known.isAt(stamp) {
		return known, nil
	}
	settled := stamp.Settled(time.Now())
	pem, err := r.keys.Read(keystore.Accepted, id)
	if err != nil {
		return nil, err
	}
	if known != nil && keystore.SameKey(known.key.PEM(), pem) {
		if settled {
			known.mu.Lock()
			known.stamp = stamp
			known.mu.Unlock()
		}
		return known, nil
	}
	key, err := wire.ParsePublicKey(pem)
	if err != nil {
		return nil, err
	}
	fresh := &member{id: id, key: key, accepted: stamp.Changed()}
	if known == nil {
		r.restoreSession(fresh)
	} else {
		r.members.CompareAndDelete(id, known)
	}
	entry, _ = r.members.LoadOrStore(id, fresh)
	return entry.(*member), nil
}

func (m *member) isAt(stamp filestamp.Stamp) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stamp == stamp
}

// restoreSession adopts the session from before a restart or from another master, unless it is older than the key.
func (r *roster) restoreSession(m *member) {
	path := filepath.Join(r.sessionDir, m.id)
	info, err := os.Stat(path)
	if err != nil || info.ModTime().Before(m.accepted) {
		return
	}
	if text, err := os.ReadFile(path); err == nil {
		m.session, _ = wire.ParseCrypticle(string(text))
		m.since = info.ModTime()
	}
}

// session returns a member's session key, or nil if it has none or it has expired.
func (r *roster) session(m *member) *wire.Crypticle {
	m.mu.Lock()
	defer m.mu.Unlock()
	return r.liveSession(m)
}

// sharedSession is session as the cluster has it now.
func (r *roster) sharedSession(m *member) *wire.Crypticle {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.restoreSession(m)
	return r.liveSession(m)
}

func (r *roster) liveSession(m *member) *wire.Crypticle {
	if r.lifetime > 0 && time.Since(m.since) > r.lifetime {
		return nil
	}
	return m.session
}

// grantSession returns the session key for a member that signs in. A minion's
// processes sign in separately, so a live session stays.
func (r *roster) grantSession(m *member) *wire.Crypticle {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.shared {
		m.session = nil // only what the file holds works on every master
		if r.restoreSession(m); r.liveSession(m) == nil {
			// Without the lock two masters could each grant one.
			defer cluster.Lock(filepath.Join(r.sessionDir, ".lock"))()
			r.restoreSession(m)
		}
	}
	if r.liveSession(m) == nil {
		m.session, m.since = wire.NewCrypticle(), time.Now()
		// Without the file the minion merely has to sign in again after a restart.
		if err := atomicfile.Write(filepath.Join(r.sessionDir, m.id), []byte(m.session.KeyString()), 0o600); err != nil {
			slog.Warn("Cannot store a session key", "minion", m.id, "error", err)
		}
	}
	return m.session
}

// prune forgets the members whose keys are gone.
func (r *roster) prune() {
	for id := range r.members.Range {
		if !r.has(id.(string)) {
			r.members.Delete(id)
		}
	}
}
