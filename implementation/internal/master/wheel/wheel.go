// Package wheel holds Salt's wheel functions, which manage a master's keys, trees and configuration. salt-key is a front
// end to the first.
package wheel

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
)

// Wheel runs wheel functions for one master. It is safe for concurrent use.
type Wheel struct {
	keys      *keys
	functions *function.Registry[*keys]
}

// New returns the wheel of a master, which announces what it does through fire.
func New(cfg *config.Master, fire masterjob.Fire) *Wheel {
	return &Wheel{
		keys: &keys{config: cfg, store: keystore.Open(cfg.SharedPKIDir()), fire: fire},
		functions: function.NewRegistry(queries(), changes(), generators(), masterFunctions(),
			rootFunctions("file_roots", func(cfg *config.Master) config.Roots { return cfg.FileRoots }),
			rootFunctions("pillar_roots", func(cfg *config.Master) config.Roots { return cfg.PillarRoots })),
	}
}

// Run runs a function as a job, with its salt/wheel events.
func (w *Wheel) Run(ctx context.Context, call masterjob.Call) masterjob.Result {
	return masterjob.Wheel.Run(ctx, w.keys.config, w.keys.fire, call, func(call masterjob.Call) (any, int, error) {
		result, err := w.Call(ctx, call.Function, call.Args)
		return result, 0, err
	})
}

// Call runs a function without making a job of it.
func (w *Wheel) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return w.functions.Call(ctx, w.keys, name, args)
}

// Names returns the names of the functions, sorted.
func (w *Wheel) Names() []string {
	var names []string
	for _, f := range w.functions.All() {
		names = append(names, f.Name)
	}
	return names
}
