// Package keystore keeps minions' public keys the way Salt does: one file per
// minion, in a folder named after the key's state. The folders are the only
// truth, so a change made by salt-key in another process counts at once.
package keystore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
)

// State is the state of a key, and the name of its folder.
type State string

// The states of a key. Denied holds a second key offered for an id that has one.
const (
	Accepted State = "minions"
	Pending  State = "minions_pre"
	Rejected State = "minions_rejected"
	Denied   State = "minions_denied"
)

// States lists every state, in the order in which salt-key reports them.
func States() []State { return []State{Accepted, Pending, Rejected, Denied} }

// ErrInvalidID is the error for an id that ValidID refuses.
var ErrInvalidID = errors.New("invalid minion id")

// ValidID reports whether id can name a minion: a visible file name of at most
// 255 bytes, without slashes or control characters.
func ValidID(id string) bool {
	return id != "" && len(id) <= 255 && id[0] != '.' && utf8.ValidString(id) &&
		!strings.ContainsAny(id, `/\`) && !strings.ContainsFunc(id, unicode.IsControl)
}

// Store is the key folders under one pki_dir. It is safe for concurrent use.
type Store struct {
	dir string

	mu       sync.Mutex
	listings map[State]listing
}

type listing struct {
	stamp filestamp.Stamp
	ids   []string
}

// Open returns the store under pkiDir. It touches nothing on disk.
func Open(pkiDir string) *Store {
	return &Store{dir: pkiDir, listings: map[State]listing{}}
}

// Prepare creates the folders.
func (s *Store) Prepare() error {
	for _, state := range append(States(), autosignMarkers) {
		if err := os.MkdirAll(filepath.Join(s.dir, string(state)), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) path(state State, id string) (string, error) {
	if !ValidID(id) {
		return "", fmt.Errorf("%w %q", ErrInvalidID, id)
	}
	return s.dir + "/" + string(state) + "/" + id, nil
}

// List returns the ids in a state, sorted without regard to case.
// The caller must not change the slice.
func (s *Store) List(state State) ([]string, error) {
	dir := filepath.Join(s.dir, string(state))
	stamp, err := filestamp.Of(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.listings[state]; known.stamp == stamp {
		return known.ids, nil
	}
	settled := stamp.Settled(time.Now())
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	ids := make([]string, 0, len(entries))
	for _, entry := range entries {
		if !entry.IsDir() && ValidID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	Sort(ids)
	if settled {
		s.listings[state] = listing{stamp, ids}
	}
	return ids, nil
}

// Sort puts ids in the order of List.
func Sort(ids []string) {
	slices.SortFunc(ids, func(a, b string) int {
		return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
	})
}

// Read returns a key's PEM text. The error is fs.ErrNotExist if there is none.
func (s *Store) Read(state State, id string) (string, error) {
	path, err := s.path(state, id)
	if err != nil {
		return "", err
	}
	// Opened without blocking, a file costs four system calls fewer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	pem, err := io.ReadAll(file)
	return string(pem), err
}

// Stamp identifies the present version of a key's file, for one system call.
func (s *Store) Stamp(state State, id string) (filestamp.Stamp, error) {
	path, err := s.path(state, id)
	if err != nil {
		return filestamp.Stamp{}, err
	}
	return filestamp.Of(path)
}

// Has reports whether id has a key in the state.
func (s *Store) Has(state State, id string) bool {
	_, err := s.Stamp(state, id)
	return err == nil
}

// Write files a key atomically.
func (s *Store) Write(state State, id, pem string) error {
	path, err := s.path(state, id)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(pem), 0o644)
}

// Move changes the state of a key, replacing any key that id has in the new state.
func (s *Store) Move(id string, from, to State) error {
	source, err := s.path(from, id)
	if err != nil {
		return err
	}
	folder := filepath.Join(s.dir, string(to))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return os.Rename(source, filepath.Join(folder, id))
}

// Delete removes a key. The error is fs.ErrNotExist if there is none.
func (s *Store) Delete(state State, id string) error {
	path, err := s.path(state, id)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

// SameKey compares two PEM texts as Salt does, ignoring only the kind of line
// break and surrounding space.
func SameKey(a, b string) bool { return normalise(a) == normalise(b) }

func normalise(pem string) string {
	return strings.TrimSpace(strings.ReplaceAll(pem, "\r\n", "\n"))
}
