// Package minioncache keeps what the master knows of each minion: grains,
// pillar and mine. It writes the layout of Salt 3006 and 3007 and also reads
// that of 3008. Nothing is held in memory, so any process may use it.
package minioncache

import (
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
)

// Cache is the minion data under one cachedir. It is safe for concurrent use.
type Cache struct {
	dir       string
	seed      maphash.Seed
	mineLocks [64]sync.Mutex
}

// Data is a minion's grains and pillar, as of its last pillar request.
type Data struct {
	Grains *value.Map
	Pillar *value.Map
}

// Open returns the cache under cacheDir. It touches nothing on disk.
func Open(cacheDir string) *Cache { return &Cache{dir: cacheDir, seed: maphash.MakeSeed()} }

func (c *Cache) file(id, name string) string { return filepath.Join(c.dir, "minions", id, name) }

// bankFile is where Salt 3008 keeps one kind of data.
func (c *Cache) bankFile(bank, id string) string { return filepath.Join(c.dir, bank, id+".p") }

// Data returns a minion's grains and pillar, and whether any are known.
// Neither map is nil.
func (c *Cache) Data(id string) (Data, bool) {
	var grains, pillar *value.Map
	if keystore.ValidID(id) {
		ours, theirs := c.file(id, "data.p"), c.bankFile("grains", id)
		if supersedes(theirs, ours) {
			grains, pillar = read(theirs), read(c.bankFile("pillar", id))
		} else if stored := read(ours); stored != nil {
			grains, _ = stored.At("grains").(*value.Map)
			pillar, _ = stored.At("pillar").(*value.Map)
		}
	}
	return Data{Grains: orEmpty(grains), Pillar: orEmpty(pillar)}, grains != nil || pillar != nil
}

// SaveData replaces a minion's grains and pillar. A nil map is left out.
func (c *Cache) SaveData(id string, data Data) error {
	stored := value.NewMap()
	if data.Grains != nil {
		stored.Set("grains", data.Grains)
	}
	if data.Pillar != nil {
		stored.Set("pillar", data.Pillar)
	}
	return c.write(id, "data.p", stored, "grains", "pillar")
}

// Mine returns a minion's mine, by function. It is never nil.
func (c *Cache) Mine(id string) *value.Map {
	if !keystore.ValidID(id) {
		return value.NewMap()
	}
	path := c.file(id, "mine.p")
	if theirs := c.bankFile("mine", id); supersedes(theirs, path) {
		path = theirs
	}
	return orEmpty(read(path))
}

// UpdateMine lets change edit a minion's mine, and stores the outcome.
func (c *Cache) UpdateMine(id string, change func(mine *value.Map)) error {
	lock := &c.mineLocks[maphash.String(c.seed, id)%uint64(len(c.mineLocks))]
	lock.Lock()
	defer lock.Unlock()
	mine := c.Mine(id)
	change(mine)
	return c.write(id, "mine.p", mine, "mine")
}

// ClearMine empties a minion's mine.
func (c *Cache) ClearMine(id string) error { return c.UpdateMine(id, Empty) }

// Empty is the change, for UpdateMine, that removes every value.
func Empty(mine *value.Map) {
	for _, function := range mine.Keys() {
		mine.Delete(function)
	}
}

// Forget removes all that is stored for a minion: pushed files and its session key too.
func (c *Cache) Forget(id string) error {
	if !keystore.ValidID(id) {
		return fmt.Errorf("%w %q", keystore.ErrInvalidID, id)
	}
	var problems []error
	for _, path := range []string{
		c.file(id, ""), c.bankFile("grains", id), c.bankFile("pillar", id), c.bankFile("mine", id),
		filepath.Join(c.dir, "sessions", id), filepath.Join(c.dir, "pillar_cache", id),
	} {
		problems = append(problems, os.RemoveAll(path))
	}
	return errors.Join(problems...)
}

// write stores a file and drops the 3008 files that it replaces.
func (c *Cache) write(id, name string, stored *value.Map, banks ...string) error {
	if !keystore.ValidID(id) {
		return fmt.Errorf("%w %q", keystore.ErrInvalidID, id)
	}
	packed, err := value.Pack(stored, value.Modern)
	if err == nil {
		err = atomicfile.Write(c.file(id, name), packed, 0o600)
	}
	for i := 0; i < len(banks) && err == nil; i++ {
		if path := c.bankFile(banks[i], id); supersedes(path, "") {
			err = os.Remove(path)
		}
	}
	return err
}

// supersedes reports whether the file at path exists and is no older than other.
func supersedes(path, other string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	otherInfo, err := os.Stat(other)
	return err != nil || !info.ModTime().Before(otherInfo.ModTime())
}

// read treats a damaged file as absent: the minion will send its data again.
func read(path string) *value.Map {
	packed, err := os.ReadFile(path)
	var stored any
	if err == nil {
		stored, err = value.Unpack(packed)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("Ignoring unreadable minion data", "file", path, "error", err)
	}
	entries, _ := stored.(*value.Map)
	return entries
}

func orEmpty(entries *value.Map) *value.Map {
	if entries == nil {
		return value.NewMap()
	}
	return entries
}
