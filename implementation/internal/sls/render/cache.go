package render

import "sync"

const (
	// generationBytes is how much source text one generation of a cache stands for.
	generationBytes = 4 << 20
	entryOverhead   = 256
)

// cache keeps what was used lately. When the young generation is full it becomes the old one, and whatever in
// the old one was not asked for in the meantime is dropped.
type cache[K comparable, V any] struct {
	mu         sync.RWMutex
	young, old map[K]entry[V]
	size       int
}

type entry[V any] struct {
	value V
	size  int
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.RLock()
	found, young := c.young[key]
	old := false
	if !young {
		found, old = c.old[key]
	}
	c.mu.RUnlock()
	if old {
		c.put(key, found.value, found.size)
	}
	return found.value, young || old
}

func (c *cache[K, V]) put(key K, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size > generationBytes {
		c.young, c.old, c.size = map[K]entry[V]{}, c.young, 0
	}
	c.young[key] = entry[V]{value, size}
	c.size += size + entryOverhead
}
