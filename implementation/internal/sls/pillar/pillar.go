// Package pillar compiles a minion's pillar from top files, SLS files and external sources.
// The master and a masterless minion use it alike.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// ErrorsKey is where a pillar lists what went wrong while it was compiled. States refuse to run when it is there.
const ErrorsKey = "_errors"

// Settings are what a Compiler is made from.
type Settings struct {
	// Config is that of the master or of the masterless minion.
	Config *config.Daemon
	// Host returns the minion whose execution functions templates call as salt[...]. They run with the
	// grains of the minion that the pillar is for. It is called on each use, and never if no template needs it,
	// so a master can start one lazily. If nil, there are no functions.
	Host func() (execution.Minion, error)
	// Source finds the ext_pillar source of a name, or returns nil. It may be nil.
	// cmd_yaml, cmd_json and gpg are built in.
	Source func(name string) Source
}

// Request says whose pillar to compile. All but MinionID is optional, and no map in it is changed.
type Request struct {
	MinionID           string
	Grains             *value.Map
	Saltenv, Pillarenv string
	// Override is merged over the result.
	Override *value.Map
	// OnDemand is one more ext_pillar entry, honoured if on_demand_ext_pillar lists its source.
	OnDemand *value.Map
	// ExtraMinionData is passed on to external sources.
	ExtraMinionData *value.Map
	// Previous is what templates and top files see as the pillar. A masterless minion passes the one that it holds.
	Previous *value.Map
}

// Compiler compiles pillars. It is safe for concurrent use, and sees changes to its files at once.
type Compiler struct {
	settings  Settings
	cfg       *config.Daemon
	documents render.DocumentCache
}

// New returns a Compiler. It does no I/O.
func New(settings Settings) *Compiler {
	return &Compiler{settings: settings, cfg: settings.Config}
}

// Compile returns a minion's pillar, which the caller owns. Problems are logged, and listed under ErrorsKey.
func (c *Compiler) Compile(ctx context.Context, req Request) *value.Map {
	j := c.newJob(req)
	j.tree = rootsFor(c.cfg, j.Pillarenv, j.Saltenv)
	pillar := j.override()
	if c.cfg.ExtPillarFirst {
		j.Previous = j.external(ctx, pillar)
		pillar = c.merge(clone(j.Previous), j.files(ctx, j.override()))
	} else {
		pillar = j.external(ctx, j.files(ctx, pillar))
	}
	if c.cfg.PillarOpts {
		opts := clone(c.cfg.Opts)
		opts.Set("id", j.MinionID)
		pillar.Set("master", opts)
	}
	pillar = c.merge(pillar, j.override())
	j.decrypt(ctx, pillar)
	if len(j.errors) > 0 {
		pillar.Set(ErrorsKey, value.From(j.errors))
	}
	return pillar
}

// CompileTree compiles another tree of top and SLS files, for an external source such as a git repository.
// It leaves out ext_pillar and req.Override, and returns the problems apart.
func (c *Compiler) CompileTree(ctx context.Context, tree Tree, req Request) (*value.Map, []string) {
	j := c.newJob(req)
	j.tree = tree
	return j.files(ctx, value.NewMap()), j.errors
}

// job is the state of one compilation.
type job struct {
	*Compiler
	Request
	tree     Tree
	renderer *render.Renderer
	optional map[slsID]bool       // files under ignore_missing
	rendered map[slsID]*value.Map // each file's own data, since a file renders only once
	listings map[string][]string
	errors   []string
}

type slsID struct{ env, name string }

func (c *Compiler) newJob(req Request) *job {
	if req.Grains == nil {
		req.Grains = value.NewMap()
	}
	if req.Previous == nil {
		req.Previous = value.NewMap()
	}
	if req.Pillarenv == "" && c.cfg.PillarenvFromSaltenv {
		req.Pillarenv = req.Saltenv
	}
	if req.Pillarenv == "" {
		req.Pillarenv = c.cfg.Pillarenv
	}
	return &job{Compiler: c, Request: req, optional: map[slsID]bool{}, rendered: map[slsID]*value.Map{}}
}

// files merges the SLS files that the top files assign over pillar.
func (j *job) files(ctx context.Context, pillar *value.Map) *value.Map {
	j.renderer = j.newRenderer(j.tree)
	for _, id := range j.assigned(j.top(ctx)) {
		for _, name := range j.expand(ctx, id) {
			if data := j.sls(ctx, slsID{id.env, name}, nil, 0); data != nil {
				pillar = j.merge(pillar, data)
			}
		}
	}
	return pillar
}

func (j *job) newRenderer(files render.Loader) *render.Renderer {
	view := &minionView{job: j}
	return &render.Renderer{
		Loader: files, Functions: view, Options: view, Grains: j.Grains, Pillar: j.Previous,
		Documents: &j.documents, Edits: &execution.Edits{},
	}
}

func (j *job) override() *value.Map { return clone(j.Override) }

func (j *job) failf(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	slog.Error("Pillar render error: "+message, "minion", j.MinionID)
	j.errors = append(j.errors, message)
}

// merge consumes both maps.
func (c *Compiler) merge(dst, src *value.Map) *value.Map {
	if dst.Len() == 0 {
		return src
	}
	return pyval.MergeInto(dst, src, cmp.Or(c.cfg.PillarMergingStrategy, "smart"), c.cfg.PillarMergeLists)
}

func clone(m *value.Map) *value.Map {
	if m == nil {
		return value.NewMap()
	}
	return value.Clone(m).(*value.Map)
}
