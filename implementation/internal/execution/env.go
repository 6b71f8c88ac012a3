// Package execution defines the environment that an execution function runs in.
//
// A module is a package under internal/modules, named as in Salt, with a func Functions() []*execution.Func
// and one line in the list of internal/modules:
//
//	func Functions() []*execution.Func {
//		return []*execution.Func{
//			function.New("test.echo", "Return the text.",
//				func(ctx context.Context, env *execution.Env, a echoArgs) (string, error) { return a.Text, nil }),
//		}
//	}
package execution

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/value"
)

type (
	// Func is an execution function.
	Func = function.Func[*Env]
	// Registry holds execution functions.
	Registry = function.Registry[*Env]
)

// Env is one job's view of its minion. It is safe for concurrent use.
//
// The maps that Grains, Pillar and Opts return are shared between jobs: clone before changing them,
// and before handing a part of them to a caller who might.
type Env struct {
	Minion
	Job *Job

	files  *fileclient.Client
	pillar *value.Map
	// options replace the minion's in __opts__, and settings is the typed result. Both are nil if nothing is replaced.
	options  *value.Map
	settings *config.JobOptions
	states   FunctionTable
	grains   *atomic.Pointer[value.Map]
	retcode  *atomic.Int64
	scratch  *sync.Map
	edits    *Edits
}

// NewEnv returns the environment of a job on a minion.
func NewEnv(minion Minion, job *Job) *Env {
	return &Env{
		Minion: minion, Job: job, files: minion.Files(),
		grains: &atomic.Pointer[value.Map]{}, retcode: &atomic.Int64{}, scratch: &sync.Map{}, edits: &Edits{},
	}
}

// Call runs another execution function as part of the same job. The callee may set the job's retcode.
func (e *Env) Call(ctx context.Context, name string, args function.Args) (any, error) {
	return e.Functions().Call(ctx, e, name, args)
}

// ID returns the minion's id.
func (e *Env) ID() string { return e.Config().ID }

// Files returns the job's file client.
func (e *Env) Files() *fileclient.Client { return e.files }

// Grains returns the grains that the job sees.
func (e *Env) Grains() *value.Map { return e.edits.Of(e.OriginalGrains()) }

// OriginalGrains is Grains without the job's Edits.
func (e *Env) OriginalGrains() *value.Map {
	if grains := e.grains.Load(); grains != nil {
		return grains
	}
	return e.Minion.Grains()
}

// Edits returns what the job's templates have changed in the results of pillar.get and its kin.
func (e *Env) Edits() *Edits { return e.edits }

// WithoutEdits returns the same job's environment with none.
func (e *Env) WithoutEdits() *Env {
	derived := *e
	derived.edits = &Edits{}
	return &derived
}

// SetGrains replaces the grains for the rest of this job only.
func (e *Env) SetGrains(grains *value.Map) { e.grains.Store(grains) }

// Refresh reloads something that the minion holds, for this job too.
func (e *Env) Refresh(ctx context.Context, what Refreshable) error {
	if what != RefreshBeacons {
		e.grains.Store(nil)
	}
	return e.Minion.Refresh(ctx, what)
}

// Pillar returns the pillar that the job sees.
func (e *Env) Pillar() *value.Map { return e.edits.Of(e.OriginalPillar()) }

// OriginalPillar is Pillar without the job's Edits.
func (e *Env) OriginalPillar() *value.Map {
	if e.pillar != nil {
		return e.pillar
	}
	return e.Minion.Pillar()
}

// Settings returns the options that the job acts on. They are shared: do not change them.
func (e *Env) Settings() *config.JobOptions {
	if e.settings != nil {
		return e.settings
	}
	return &e.Config().JobOptions
}

// Option returns an option that a user names, as to config.get, or nil.
func (e *Env) Option(name string) any {
	v, _ := e.LookupOption(name)
	return v
}

// LookupOption is Option that also reports whether there is one of that name.
func (e *Env) LookupOption(name string) (any, bool) {
	for _, layer := range [...]*value.Map{e.edits.Options(), e.options, e.Config().Opts, inertOptions()} {
		if v, ok := layer.Get(name); ok {
			return v, true
		}
	}
	return nil, false
}

// Opts builds Salt's __opts__: every option, with grains and pillar.
func (e *Env) Opts() *value.Map {
	opts := overlay(e.Config().Opts, e.options, e.edits.Options())
	for name, v := range inertOptions().All() {
		if !opts.Has(name) {
			opts.Set(name, v)
		}
	}
	opts.Set("grains", e.Grains())
	opts.Set("pillar", e.Pillar())
	return opts
}

// Saltenv returns name, or when that is empty the job's environment, which defaults to base.
func (e *Env) Saltenv(name string) string {
	if name == "" {
		name = e.Settings().Saltenv
	}
	if name == "" {
		return "base"
	}
	return name
}

// WithPillar returns the same job's environment with another pillar.
func (e *Env) WithPillar(pillar *value.Map) *Env {
	derived := *e
	derived.pillar = pillar
	return &derived
}

// WithOptions returns the same job's environment with some options replaced, such as test or saltenv.
func (e *Env) WithOptions(options *value.Map) (*Env, error) {
	derived := e.withOptions(options)
	return derived, config.Override(options, derived.settings)
}

// WithTest returns the same job's environment with the option test replaced.
func (e *Env) WithTest(test bool) *Env {
	derived := e.withOptions(value.NewMap("test", test))
	derived.settings.Test = test
	return derived
}

func (e *Env) withOptions(options *value.Map) *Env {
	derived := *e
	derived.options, derived.settings = overlay(e.options, options), new(*e.Settings())
	return &derived
}

// WithFiles returns the same job's environment with another file client, such as Files().Snapshot().
func (e *Env) WithFiles(files *fileclient.Client) *Env {
	derived := *e
	derived.files = files
	return &derived
}

// FunctionTable is a set of functions that an extension may call.
type FunctionTable interface {
	Has(name string) bool
	Names() []string
	Call(ctx context.Context, name string, args function.Args) (any, error)
}

// WithStateFunctions returns the same job's environment in which Python states see these as __states__.
func (e *Env) WithStateFunctions(states FunctionTable) *Env {
	derived := *e
	derived.states = states
	return &derived
}

// StateFunctions returns what WithStateFunctions set, or nil.
func (e *Env) StateFunctions() FunctionTable { return e.states }

// WithOwnRetcode returns the same job's environment with a retcode that the job does not see.
func (e *Env) WithOwnRetcode() *Env {
	derived := *e
	derived.retcode = &atomic.Int64{}
	return &derived
}

// SetRetcode sets the code that the job reports; the last call wins.
func (e *Env) SetRetcode(code int) { e.retcode.Store(int64(code)) }

// Retcode returns the code set so far.
func (e *Env) Retcode() int { return int(e.retcode.Load()) }

// Scratch is storage that lasts as long as the job, like Salt's __context__.
func (e *Env) Scratch() *sync.Map { return e.scratch }

func overlay(layers ...*value.Map) *value.Map {
	merged := value.NewMap()
	for _, layer := range layers {
		for k, v := range layer.All() {
			merged.Set(k, v)
		}
	}
	return merged
}
