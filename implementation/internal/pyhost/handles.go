package pyhost

import (
	"errors"
	"sync"
)

// resource is something open in Go that a Python object stands for.
type resource interface{ Close() }

// handles owns a child's resources, until Python releases them or the child ends.
type handles struct {
	mu     sync.Mutex
	last   int64
	open   map[int64]resource
	closed bool
}

func (h *handles) add(r resource) (int64, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		r.Close()
		return 0, ErrClosed
	}
	if h.open == nil {
		h.open = map[int64]resource{}
	}
	h.last++
	h.open[h.last] = r
	return h.last, nil
}

func lookup[R resource](h *handles, id int64) (R, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r, ok := h.open[id].(R)
	if !ok {
		return r, errors.New("this object has been destroyed")
	}
	return r, nil
}

func (h *handles) release(id int64) {
	h.mu.Lock()
	r := h.open[id]
	delete(h.open, id)
	h.mu.Unlock()
	if r != nil {
		r.Close()
	}
}

func (h *handles) closeAll() {
	h.mu.Lock()
	open := h.open
	h.open, h.closed = nil, true
	h.mu.Unlock()
	for _, r := range open {
		r.Close()
	}
}
