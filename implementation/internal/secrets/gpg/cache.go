package gpg

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/singleflight"
)

// maxCacheBytes bounds the plaintexts in memory, each counted with entryOverhead.
const (
	maxCacheBytes = 32 << 20
	entryOverhead = 256
)

// A fleet's pillars share their secrets, and each run of gpg takes milliseconds. So a message is decrypted once for as
// long as the secret keys stay the same. Nothing goes to disk.
var known struct {
	sync.Mutex
	plaintexts map[[sha256.Size]byte]string
	bytes      int
	running    singleflight.Group
}

// slots keeps a herd of minions from exhausting gpg-agent's secure memory, which fails decryptions.
var slots = make(chan struct{}, 4)

func (k Keyring) decryptMessage(ctx context.Context, message string) (string, error) {
	id := sha256.Sum256([]byte(k.secretKeysStamp() + message))
	known.Lock()
	plain, found := known.plaintexts[id]
	known.Unlock()
	if found {
		return plain, nil
	}
	done := known.running.DoChan(string(id[:]), func() (any, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		plain, err := k.run(context.WithoutCancel(ctx), message) // others may be waiting for it too
		if err == nil {
			remember(id, plain)
		}
		return plain, err
	})
	select {
	case result := <-done:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func remember(id [sha256.Size]byte, plain string) {
	known.Lock()
	defer known.Unlock()
	if known.plaintexts == nil || known.bytes > maxCacheBytes {
		known.plaintexts, known.bytes = map[[sha256.Size]byte]string{}, 0
	}
	known.plaintexts[id] = plain
	known.bytes += len(plain) + entryOverhead
}

// secretKeysStamp changes when a secret key is added or removed.
func (k Keyring) secretKeysStamp() string {
	stamp := string(k) + "\x00"
	files, _ := os.ReadDir(filepath.Join(string(k), "private-keys-v1.d")) // GnuPG 1 has no such folder
	for _, file := range files {
		stamp += file.Name() + "\x00"
	}
	if info, err := os.Stat(filepath.Join(string(k), "secring.gpg")); err == nil {
		stamp += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return stamp
}
