package cluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

// SharedKey is the AES key of all publications, which the masters read from one file.
type SharedKey struct {
	path string

	mu    sync.Mutex
	key   *wire.Crypticle
	stamp filestamp.Stamp // zero while the file may still change unnoticed
}

// OpenSharedKey reads the key in cluster_pki_dir, or makes the first.
func OpenSharedKey(dir string) (*SharedKey, error) {
	k := &SharedKey{path: filepath.Join(dir, ".aes")}
	defer Lock(k.path + ".lock")()
	if _, err := os.Stat(k.path); errors.Is(err, fs.ErrNotExist) {
		if err := k.write(); err != nil {
			return nil, err
		}
	}
	if k.Current() == nil {
		return nil, fmt.Errorf("%s does not hold the cluster's AES key, or cannot be read; remove it to have a new one made", k.path)
	}
	return k, nil
}

func (k *SharedKey) write() error {
	return atomicfile.WriteDurably(k.path, []byte(wire.NewKeyString()), 0o600)
}

// Current looks at the file each time, so that no master uses a key that another has replaced. While the file is away,
// as it is for a moment when Salt replaces it, the last key stays.
func (k *SharedKey) Current() *wire.Crypticle {
	k.mu.Lock()
	defer k.mu.Unlock()
	stamp, err := filestamp.Of(k.path)
	if err != nil || stamp == k.stamp {
		return k.key
	}
	settled := stamp.Settled(time.Now())
	text, _ := os.ReadFile(k.path) // an unreadable file holds no key
	if key, err := wire.ParseCrypticle(strings.TrimSpace(string(text))); err == nil {
		if k.key = key; settled {
			k.stamp = stamp
		}
	}
	return k.key
}

// ReplaceIfDue makes a new key if one has been asked for in cacheDir, or the key has outlived a lifetime other than 0.
// The request stands until there is a new key, so no master that looks meanwhile goes on with the old one.
func (k *SharedKey) ReplaceIfDue(cacheDir string, lifetime time.Duration) (bool, error) {
	due := func() bool {
		if keystore.RotationPending(cacheDir) {
			return true
		}
		info, err := os.Stat(k.path)
		return err == nil && lifetime > 0 && time.Since(info.ModTime()) >= lifetime
	}
	if !due() {
		return false, nil
	}
	defer Lock(k.path + ".lock")()
	if !due() {
		return false, nil
	}
	err := keystore.ServeRotation(cacheDir, k.write)
	return err == nil, err
}

// lockWait is how long Lock waits for a master that may be stuck.
const lockWait = 2 * time.Second

// Lock keeps other masters out of a short piece of work on the shared folders. Where the file system has no locks, or
// another holds it for too long, the work goes on without: it is then only done twice.
func Lock(path string) (unlock func()) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return func() {}
	}
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			break
		}
	}
	return func() { file.Close() }
}
