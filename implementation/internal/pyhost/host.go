// Package pyhost runs Salt extensions written in Python (_modules, _beacons,
// _runners and the rest) in a python3 child process, which starts only when
// there is a file to load.
//
//	host := pyhost.New(pyhost.Config{NewCaller: ...})
//	defer host.Close()
//	library, err := host.Load(ctx, pyhost.Source{Kind: pyhost.Modules, Dirs: dirs}, scope)
//	registry.SetExtensions(pyhost.Funcs(library, scopeOf), library.Failures)
//
// Each call has its own Python thread and each call back into Go its own
// goroutine, so calls may nest to any depth. If the child dies, the calls under
// way fail with its last words and the next call starts another.
package pyhost

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
)

// ErrClosed is the error of calls that Close interrupts or precedes.
var ErrClosed = errors.New("the Python extension host has stopped")

// Config sets up a Host. The zero value works, without salt.client.Caller.
type Config struct {
	// Python is the interpreter; the default is python3 on PATH.
	Python string
	// NewCaller provides salt.client.Caller.
	NewCaller NewCaller
	// Stdout receives what extensions print; the default is this process's standard output.
	Stdout io.Writer
	// Logger receives the extensions' logging and standard error; the default is slog's.
	Logger *slog.Logger
}

// Caller runs execution functions as salt-call does.
type Caller interface {
	Call(ctx context.Context, name string, args function.Args) (any, error)
	Close()
}

// NewCaller builds a Caller and signs it in.
type NewCaller func(context.Context, *config.Minion) (Caller, error)

// Host owns the Python child. It is safe for concurrent and nested use.
type Host struct {
	config      Config
	generations atomic.Int64

	mu     sync.Mutex
	child  *child
	scopes map[Kind]Scope // of each kind's latest Load, for threads that outlive their call
	closed bool
}

// New returns a host. It starts nothing.
func New(config Config) *Host {
	if config.Python == "" {
		config.Python = "python3"
	}
	if config.Logger == nil {
		config.Logger = slog.Default()
	}
	return &Host{config: config, scopes: map[Kind]Scope{}}
}

// running returns the live child, starting one if need be.
func (h *Host) running() (*child, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil, ErrClosed
	}
	if h.child == nil || h.child.life.Err() != nil {
		started, err := startChild(h)
		if err != nil {
			return nil, err
		}
		h.child = started
	}
	return h.child, nil
}

func (h *Host) loadScope(kind Kind) Scope {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.scopes[kind]
}

// Close ends the child and the processes in its group, and waits for it.
func (h *Host) Close() {
	h.mu.Lock()
	running := h.child
	h.closed, h.child = true, nil
	h.mu.Unlock()
	if running != nil {
		running.stop(ErrClosed)
		<-running.reaped
	}
}
