package mastertrees

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/host/filestamp"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
)

// Extensions are a site's Python modules of one kind, as they run on the master.
type Extensions struct {
	trees *Trees
	kind  pyhost.Kind

	mu      sync.Mutex
	library *pyhost.Library
	// stamps are the state of the files when they were loaded.
	stamps []filestamp.Stamp
}

// Extensions returns the modules of a kind, such as "returners". Python starts when one is first needed.
func (t *Trees) Extensions(kind pyhost.Kind) *Extensions {
	found, _ := t.extensions.LoadOrStore(kind, &Extensions{trees: t, kind: kind})
	return found.(*Extensions)
}

// load loads the modules again after a sync has changed one.
func (e *Extensions) load(ctx context.Context) *pyhost.Library {
	source := e.trees.pythonSource(e.kind)
	var stamps []filestamp.Stamp
	for _, dir := range source.Dirs {
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if stamp, err := filestamp.Of(filepath.Join(dir, file.Name())); err == nil && file.Name() != "__pycache__" {
				stamps = append(stamps, stamp)
			}
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.library == nil || !slices.Equal(stamps, e.stamps) {
		library, err := e.trees.python.Load(ctx, source, e.trees.Scope())
		if err != nil {
			slog.Error("Cannot load Python extensions", "kind", e.kind, "error", err)
			return library
		}
		e.library, e.stamps = library, stamps
	}
	return e.library
}

// Has reports whether there is a function of a name.
func (e *Extensions) Has(ctx context.Context, name string) bool { return e.load(ctx).Has(name) }

// Exists reports whether a module has loaded, has failed to, or lies in the file roots and waits to be synced.
func (e *Extensions) Exists(ctx context.Context, module string) bool {
	library := e.load(ctx)
	if library.Failures[module] != "" ||
		slices.ContainsFunc(library.Functions, func(f pyhost.Function) bool { return strings.HasPrefix(f.Name, module+".") }) {
		return true
	}
	_, err := e.trees.Files.Find("base", "_"+string(e.kind)+"/"+module+".py")
	return err == nil
}

// Call runs a function, which sees the master's options and execution functions.
func (e *Extensions) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return e.load(ctx).Call(ctx, name, args, e.trees.Scope())
}
