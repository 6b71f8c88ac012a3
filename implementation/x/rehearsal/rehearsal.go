// Package rehearsal compiles a master's state tree as a minion would, and stops before the first state runs. Templates
// get only the functions that look data up, so nothing here runs a command or changes a file.
//
// Like everything under x, it is exported for sim and harness only and may change in any release.
package rehearsal

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type (
	// Selection names SLS files in one environment.
	Selection = state.Selection
	// State is one call of one state function.
	State = state.Chunk
)

// Master is where a rehearsal gets its files and mine data.
type Master interface {
	state.Source
	Request(ctx context.Context, cmd string, fields any) (any, error)
}

// Minion is what templates and the top file see.
type Minion struct {
	ID             string
	Grains, Pillar *value.Map
	// Options are laid over a minion's defaults: the master's state options, and those of the job.
	Options *value.Map
}

// Run is one state run. It is not safe for concurrent use.
type Run struct {
	// Skipped lists the files left out because they need a real machine, or a renderer that saltgo lacks.
	Skipped []string

	master Master
	env    *execution.Env
	tree   *state.Tree
	// guesses counts the calls that got a stand-in result.
	guesses int
	// badOptions fails the run, as it would a real minion's.
	badOptions error
}

var documents render.DocumentCache

// New prepares a run.
func New(minion Minion, master Master) *Run {
	r := &Run{master: master}
	r.env, r.badOptions = execution.NewEnv(newHost(minion), &execution.Job{}).WithOptions(minion.Options)
	r.tree = &state.Tree{Source: master, Render: r.render, ManualOrder: r.env.Settings().StateAutoOrder.Off}
	return r
}

// Opts is the minion's whole configuration, with its grains and pillar.
func (r *Run) Opts() *value.Map { return r.env.Opts() }

// Top returns what the top files assign to the minion.
func (r *Run) Top(ctx context.Context) ([]Selection, error) {
	settings := r.env.Settings()
	opts := state.TopOptions{
		Path: settings.StateTop, Env: settings.Saltenv, PathEnv: settings.StateTopSaltenv,
		Strategy: settings.TopFileMergingStrategy, DefaultEnv: settings.DefaultTop, EnvOrder: settings.EnvOrder,
		Match: func(expression, kind string) (bool, error) {
			matcher, err := target.Compile(expression, kind, target.Options{Nodegroups: settings.Nodegroups})
			return err == nil && matcher.Match(r.env.ID(), r.env.Grains(), r.env.Pillar()), nil
		},
	}
	return r.tree.Top(ctx, opts)
}

// Select adds SLS names to the selection of an environment.
func Select(selected []Selection, env string, names ...string) []Selection {
	return state.Select(selected, env, names...)
}

// Compile renders the selected files and what they include, and returns their states in order.
func (r *Run) Compile(ctx context.Context, selected []Selection) ([]*State, error) {
	if r.badOptions != nil {
		return nil, r.badOptions
	}
	high, err := r.tree.Load(ctx, selected...)
	if err != nil {
		return nil, err
	}
	states, err := high.Compile()
	if err != nil && len(r.Skipped) > 0 {
		// What is extended or required may lie in a file that was left out.
		return high.Chunks(), nil
	}
	return states, err
}

// Render is Compile as far as the high data, which state.show_sls prints.
func (r *Run) Render(ctx context.Context, selected []Selection) (*value.Map, error) {
	if r.badOptions != nil {
		return nil, r.badOptions
	}
	high, err := r.tree.Load(ctx, selected...)
	if err != nil {
		return nil, err
	}
	return high.Data, nil
}

// Template renders a state's source file, for the sake of the files that it imports.
func (r *Run) Template(ctx context.Context, s *State, env, path string, text []byte) {
	defaults, _ := s.Low.At("defaults").(*value.Map)
	given, _ := s.Low.At("context").(*value.Map)
	source := render.Source{Path: path, Content: text, Saltenv: env, Vars: pyval.Merge(defaults, given, "recurse", false)}
	_, _ = r.renderer().Text(ctx, "jinja", source) // No file is written, so a failure changes nothing.
}

func (r *Run) renderer() *render.Renderer {
	return &render.Renderer{
		Loader: loader{r.master}, Functions: templateFunctions{r}, Options: r.env,
		Grains: r.env.Grains(), Pillar: r.env.Pillar(), Documents: &documents,
	}
}

// render leaves out a file whose failure may be the rehearsal's own doing.
func (r *Run) render(ctx context.Context, file state.File) (any, error) {
	before := r.guesses
	data, err := r.renderer().Data(ctx, render.Source{Path: file.Path, Content: file.Text, Saltenv: file.Env, SLS: file.SLS})
	if err != nil && (r.guesses > before || strings.Contains(err.Error(), "is not available")) {
		r.Skipped = append(r.Skipped, file.Env+":"+file.Path)
		return value.NewMap(), nil
	}
	return data, err
}

type loader struct{ master Master }

func (l loader) Load(ctx context.Context, path, saltenv string) ([]byte, error) {
	text, found, err := l.master.Read(ctx, saltenv, path)
	if err == nil && !found {
		return nil, fs.ErrNotExist
	}
	return text, err
}

// Problems lists the messages of an error from Top or Compile, as a minion returns them.
func Problems(err error) []string {
	if list, ok := errors.AsType[state.Errors](err); ok {
		return list
	}
	return []string{err.Error()}
}
