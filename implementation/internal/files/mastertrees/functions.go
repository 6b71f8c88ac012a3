package mastertrees

import (
	"context"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions runs execution functions in a masterless minion within this process,
// which starts when the first one is needed.
type Functions struct {
	trees *Trees
	// extra holds the functions that only a master has.
	extra []*execution.Func

	mu     sync.Mutex
	caller *minion.Caller
}

func (f *Functions) start() (*minion.Caller, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.trees.life.Err(); f.caller != nil || err != nil {
		return f.caller, err
	}
	cfg, err := f.trees.cfg.AsMinion()
	if err == nil {
		f.caller, err = minion.NewCaller(f.trees.life, cfg, minion.Parts{
			Files: func(*execution.Job, fileclient.Server) fileclient.Server { return f.trees.Files },
		})
	}
	if err == nil {
		f.caller.Env().Functions().Add(f.extra...)
	}
	return f.caller, err
}

func (f *Functions) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.caller != nil {
		f.caller.Close()
		f.caller = nil
	}
}

func (f *Functions) minion() (execution.Minion, error) {
	caller, err := f.start()
	if err != nil {
		return nil, err
	}
	env := caller.Env()
	return servedMinion{env.Minion, env.Files()}, nil
}

// servedMinion is the master's own minion, for which salt:// is the master's file server.
type servedMinion struct {
	execution.Minion
	files *fileclient.Client
}

func (t servedMinion) Files() *fileclient.Client { return t.files }

// Grains returns the grains of the master's host, or nil if they cannot be loaded.
func (f *Functions) Grains() *value.Map {
	host, err := f.minion()
	if err != nil {
		return nil
	}
	return host.Grains()
}

// Has reports whether a function or a module exists.
func (f *Functions) Has(name string) bool {
	caller, err := f.start()
	return err == nil && render.For(caller.Env()).Functions.Has(name)
}

// Renderers implements render.PythonHost.
func (f *Functions) Renderers() (*execution.Registry, *execution.Env) {
	caller, err := f.start()
	if err != nil {
		return nil, nil
	}
	return caller.Env().Extensions("renderers"), caller.Env()
}

// Names lists the functions.
func (f *Functions) Names() []string {
	caller, err := f.start()
	if err != nil {
		return nil
	}
	return pyhost.Bind(caller.Env().Functions(), caller.Env()).Names()
}

// Call runs a function.
func (f *Functions) Call(ctx context.Context, name string, args function.Args) (any, error) {
	caller, err := f.start()
	if err != nil {
		return nil, err
	}
	return caller.Call(ctx, name, args)
}
