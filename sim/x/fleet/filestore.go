package fleet

import "sync"

// What a fileStore remembers. Beyond these, files are fetched again on every run.
const (
	maxStoredFiles = 1 << 16
	maxStoredBytes = 64 << 20
)

// version is one content of one file on the master.
type version struct{ env, path, hash string }

// fileStore stands in for the file caches of a whole fleet. It keeps each template's text once, in memory, and
// numbers the versions so that a minion's own cache takes one bit for each.
type fileStore struct {
	mu      sync.Mutex
	numbers map[version]int
	texts   map[version][]byte
	bytes   int
}

// number returns a version's place in a fileSet, or -1 if there is no room.
func (s *fileStore) number(v version) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if number, known := s.numbers[v]; known {
		return number
	}
	if len(s.numbers) == maxStoredFiles {
		return -1
	}
	if s.numbers == nil {
		s.numbers = map[version]int{}
	}
	s.numbers[v] = len(s.numbers)
	return s.numbers[v]
}

func (s *fileStore) text(v version) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text, kept := s.texts[v]
	return text, kept
}

func (s *fileStore) keep(v version, text []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.texts == nil || s.bytes+len(text) > maxStoredBytes {
		s.texts, s.bytes = map[version][]byte{}, 0
	}
	if _, kept := s.texts[v]; !kept {
		s.texts[v], s.bytes = text, s.bytes+len(text)
	}
}

// fileSet says which versions one minion has fetched.
type fileSet []byte

func (m *minion) hasCached(number int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return number >= 0 && number/8 < len(m.cached) && m.cached[number/8]&(1<<(number%8)) != 0
}

func (m *minion) markCached(number int) {
	if number < 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for number/8 >= len(m.cached) {
		m.cached = append(m.cached, 0)
	}
	m.cached[number/8] |= 1 << (number % 8)
}
