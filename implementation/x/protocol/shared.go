package protocol

import (
	"slices"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
)

// What a Shared remembers. Beyond these, work is merely repeated.
const (
	sharedKeys     = 8
	sharedJobs     = 256
	sharedJobBytes = 16 << 20
)

// Shared lets the clients of one process do identical pure work once: reading
// the master's keys, and decrypting a publication and compiling its target.
// Connections and sessions are never shared. The zero value is ready to use.
type Shared struct {
	mu      sync.Mutex
	master  *wire.PublicKey
	jobKeys []*jobKey
}

// jobKeyName identifies an AES key without decrypting it, as the master's signature of it never varies.
type jobKeyName struct {
	master, proof string
	signed        bool
}

// jobKey opens the publications sealed under one AES key.
type jobKey struct {
	name   jobKeyName
	aes    *wire.Crypticle
	signer *wire.PublicKey // nil if signatures go unchecked

	mu     sync.Mutex
	opened map[string]*Job // nil if the key is not shared
	order  []string
	bytes  int
}

func (s *Shared) masterKey(text string) (*wire.PublicKey, error) {
	if s == nil {
		return wire.ParsePublicKey(text)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.master == nil || s.master.PEM() != wire.CleanKey(text) {
		master, err := wire.ParsePublicKey(text)
		if err != nil {
			return nil, err
		}
		s.master = master
	}
	return s.master, nil
}

func (s *Shared) knownMaster() *wire.PublicKey {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.master
}

func (s *Shared) jobKey(name jobKeyName, master *wire.PublicKey, decrypt func() (*wire.Crypticle, error)) (*jobKey, error) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if i := slices.IndexFunc(s.jobKeys, func(k *jobKey) bool { return k.name == name }); i >= 0 {
			return s.jobKeys[i], nil
		}
	}
	aes, err := decrypt()
	if err != nil {
		return nil, err
	}
	key := &jobKey{name: name, aes: aes}
	if name.signed {
		key.signer = master
	}
	if s != nil {
		key.opened = map[string]*Job{}
		s.jobKeys = append(s.jobKeys[max(0, len(s.jobKeys)+1-sharedKeys):], key)
	}
	return key, nil
}

func (k *jobKey) open(packed []byte) (*Job, error) {
	if k.opened == nil {
		return k.decrypt(packed)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if job := k.opened[string(packed)]; job != nil {
		return job, nil
	}
	job, err := k.decrypt(packed)
	if err != nil {
		return nil, err
	}
	for len(k.order) >= sharedJobs || len(k.order) > 0 && k.bytes > sharedJobBytes {
		delete(k.opened, k.order[0])
		k.bytes -= len(k.order[0])
		k.order[0], k.order = "", k.order[1:]
	}
	publication := string(packed)
	k.opened[publication], k.order, k.bytes = job, append(k.order, publication), k.bytes+len(packed)
	return job, nil
}

func (k *jobKey) decrypt(packed []byte) (*Job, error) {
	load, err := wire.OpenPublication(packed, k.aes, k.signer)
	if err != nil {
		return nil, err
	}
	return ParseJob(load)
}
