package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/files/fileclient"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// options are the arguments that every run takes.
type options struct {
	Test        *bool      `arg:"test"`
	Queue       any        `arg:"queue,keyword"`
	Concurrent  bool       `arg:"concurrent,keyword"`
	Saltenv     string     `arg:"saltenv,keyword"`
	Pillarenv   string     `arg:"pillarenv,keyword"`
	Pillar      any        `arg:"pillar,keyword"`
	Force       bool       `arg:"force,keyword"` // despite errors in the pillar
	Mock        bool       `arg:"mock,keyword"`
	Terse       any        `arg:"terse,keyword"`
	StateEvents *bool      `arg:"state_events,keyword"`
	Extra       *value.Map `arg:"**kwargs"`
}

func (o options) common() options { return o }

// pillarErrors is a pillar that did not render. Applying states without it could do harm.
type pillarErrors []any

func (p pillarErrors) Error() string { return "Pillar failed to render: " + pyval.Str([]any(p)) }

// session is one call's view of the state tree, with a fresh pillar and the master's settings.
type session struct {
	options
	state.Engine
	tree *state.Tree
	// job is the caller's environment, which takes the return code.
	job *execution.Env
	// variables holds what the run's SLS files change in grains, pillar and opts.
	variables execution.Edits
}

func (r Runner) open(ctx context.Context, env *execution.Env, o options) (*session, error) {
	for _, name := range []string{"localconfig", "cache"} {
		if pyval.Truthy(o.Extra.At(name)) {
			return nil, function.ArgumentNotAvailable(name)
		}
	}
	override, err := env.Settings().DecryptOverride(ctx, o.Pillar, o.Extra.At("pillar_enc"))
	if err != nil {
		return nil, err
	}
	if o.Saltenv != "" && env.Settings().LockSaltenv && o.Saltenv != env.Settings().Saltenv {
		return nil, errors.New("lock_saltenv is enabled, saltenv cannot be changed")
	}
	if err := awaitTurn(ctx, env, o); err != nil {
		return nil, err
	}
	settings, err := settingsOf(ctx, env, o)
	if err != nil {
		return nil, err
	}
	run, err := env.WithOwnRetcode().WithFiles(env.Files().Snapshot()).WithOptions(settings)
	if err != nil {
		return nil, fmt.Errorf("the master's state options: %w", err)
	}
	pillarenv, _ := settings.At("pillarenv").(string) // only if the call chose one
	s := &session{options: o, job: env}
	s.Engine = state.Engine{
		Env: run, Functions: r.States(), Mock: o.Mock,
		Pillar: execution.PillarRequest{Saltenv: o.Saltenv, Pillarenv: pillarenv, Override: override},
		Fire: func(ctx context.Context, tag string, data *value.Map) {
			if err := r.Fire(ctx, env, tag, data); err != nil {
				slog.Warn("A state's event was not delivered", "tag", tag, "error", err)
			}
		},
	}
	s.tree = &state.Tree{Source: fileSource{s.Env.Files()}, Render: s.render, ManualOrder: s.Env.Settings().StateAutoOrder.Off}
	// salt-call compiled its pillar a moment ago.
	if env.Settings().Tool != "salt-call" || override != nil || s.Engine.Pillar.Pillarenv != "" {
		err = s.compilePillar(ctx)
	}
	if problems, _ := s.Env.Pillar().At("_errors").([]any); err == nil && len(problems) > 0 && !o.Force {
		err = pillarErrors(problems)
	}
	return s, err
}

func (s *session) compilePillar(ctx context.Context) error {
	pillar, err := s.Env.CompilePillar(ctx, s.Engine.Pillar)
	if err != nil {
		return pillarErrors{err.Error()}
	}
	s.Env = s.Env.WithPillar(pillar)
	return nil
}

// settingsOf returns the options that the master and the call lay over the minion's own.
func settingsOf(ctx context.Context, env *execution.Env, o options) (*value.Map, error) {
	settings := value.NewMap()
	if usesMaster(env) && !env.Settings().LocalState {
		reply, err := env.Request(ctx, "_master_opts", value.NewMap())
		if err != nil {
			return nil, fmt.Errorf("asking the master for its state options: %w", err)
		}
		if fromMaster, ok := reply.(*value.Map); ok {
			for _, key := range []string{
				"renderer", "failhard", "state_top", "state_top_saltenv", "nodegroups", "state_auto_order", "env_order",
				"top_file_merging_strategy", "default_top", "jinja_env", "jinja_sls_env", "jinja_lstrip_blocks", "jinja_trim_blocks",
			} {
				if setting, ok := fromMaster.Get(key); ok {
					settings.Set(key, setting)
				}
			}
			settings.Set("state_events", pyval.Truthy(fromMaster.At("state_events")) || env.Settings().StateEvents)
		}
	}
	test := env.Settings().Test || env.Grains().At("test") == true || env.Pillar().At("test") == true ||
		pyval.Truthy(o.Extra.At("Test")) || pyval.Truthy(o.Extra.At("TEST"))
	settings.Set("test", *cmp.Or(o.Test, &test))
	if o.StateEvents != nil {
		settings.Set("state_events", *o.StateEvents)
	}
	if o.Saltenv != "" {
		settings.Set("saltenv", o.Saltenv)
	}
	if o.Pillarenv != "" || o.Saltenv != "" && env.Settings().PillarenvFromSaltenv {
		settings.Set("pillarenv", cmp.Or(o.Pillarenv, o.Saltenv))
	}
	return settings, nil
}

func usesMaster(env *execution.Env) bool {
	return !env.Masterless() && env.Settings().FileClient != "local"
}

func (s *session) render(ctx context.Context, file state.File) (any, error) {
	local, _ := s.Env.Files().CachePath(fileclient.Scheme+file.Path, file.Env) // only for tplpath
	renderer := render.For(s.Env)
	renderer.Grains, renderer.Pillar, renderer.Edits = s.Env.OriginalGrains(), s.Env.OriginalPillar(), &s.variables
	renderer.Options = uneditedOptions{s.Env}
	return renderer.Data(ctx, render.Source{Path: file.Path, LocalPath: local, Content: file.Text, Saltenv: file.Env, SLS: file.SLS})
}

// uneditedOptions are a job's options as the variable opts of an SLS has them.
type uneditedOptions struct{ *execution.Env }

func (o uneditedOptions) Opts() *value.Map { return o.WithoutEdits().Opts() }

// fileSource serves a state tree from a file client.
type fileSource struct{ files *fileclient.Client }

func (f fileSource) Envs(ctx context.Context) ([]string, error) { return f.files.Envs(ctx) }

func (f fileSource) List(ctx context.Context, env string) ([]string, error) {
	return f.files.List(ctx, env, "")
}

func (f fileSource) Read(ctx context.Context, env, path string) ([]byte, bool, error) {
	data, err := f.files.Read(ctx, fileclient.Scheme+path, env)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return data, err == nil, err
}
