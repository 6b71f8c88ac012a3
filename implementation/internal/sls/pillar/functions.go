package pillar

import (
	"cmp"
	"context"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/value"
)

// minionView gives templates the host's options as the minion in question would see them, and the host's functions
// with that minion's grains. As in Salt the functions keep the host's id, so match.glob needs minion_id.
type minionView struct {
	job       *job
	env       *execution.Env
	functions render.Functions
}

func (v *minionView) Job() *execution.Env {
	_ = v.connect("") // without a host there is no job
	return v.env
}

// Renderers run with the minion's id, like the variable opts.
func (v *minionView) Renderers() (*execution.Registry, *execution.Env) {
	if v.Job() == nil {
		return nil, nil
	}
	env, err := v.env.WithOptions(value.NewMap("id", v.job.MinionID, "minion_id", v.job.MinionID))
	if err != nil {
		return nil, nil
	}
	return env.Extensions("renderers"), env
}

func (v *minionView) Settings() *config.JobOptions { return &v.job.cfg.JobOptions }

func (v *minionView) Opts() *value.Map {
	opts := v.job.withIdentity(v.job.cfg.Opts)
	opts.Set("grains", v.job.Grains)
	opts.Set("pillar", v.job.Previous)
	return opts
}

func (j *job) withIdentity(base *value.Map) *value.Map {
	opts := value.NewMap()
	for name, option := range base.All() {
		opts.Set(name, option)
	}
	opts.Set("id", j.MinionID)
	opts.Set("minion_id", j.MinionID)
	for _, env := range [][2]string{{"saltenv", j.Saltenv}, {"pillarenv", j.Pillarenv}} {
		if env[1] != "" || !opts.Has(env[0]) {
			opts.Set(env[0], pyval.TextOrNone(env[1]))
		}
	}
	return opts
}

func (v *minionView) Has(name string) bool {
	return v.connect(name) == nil && v.functions.Has(name)
}

func (v *minionView) Call(ctx context.Context, name string, args function.Args) (any, error) {
	if err := v.connect(name); err != nil {
		return nil, err
	}
	return v.functions.Call(ctx, name, args)
}

func (v *minionView) connect(name string) error {
	if v.functions != nil {
		return nil
	}
	if v.job.settings.Host == nil {
		return &function.NotAvailableError{Name: name}
	}
	host, err := v.job.settings.Host()
	if err != nil {
		return &function.NotAvailableError{Name: name, Reason: err.Error()}
	}
	settings := *host.Config()
	settings.Opts = v.job.withIdentity(v.job.cfg.Opts)
	settings.Opts.Set("id", settings.ID)
	settings.Opts.Delete("minion_id")
	settings.JobOptions = v.job.cfg.JobOptions
	settings.Saltenv, settings.Pillarenv = cmp.Or(v.job.Saltenv, settings.Saltenv), v.job.Pillarenv
	minion := &impersonation{Minion: host, config: &settings, request: &v.job.Request}
	v.env = execution.NewEnv(minion, &execution.Job{Data: value.NewMap()})
	v.functions = render.For(v.env).Functions
	return nil
}

// impersonation is the host with another minion's grains.
type impersonation struct {
	execution.Minion
	config  *config.Minion
	request *Request
}

func (s *impersonation) Config() *config.Minion { return s.config }
func (s *impersonation) Grains() *value.Map     { return s.request.Grains }
func (s *impersonation) Pillar() *value.Map     { return s.request.Previous }

// CompilePillar does not compile, as that would render the calling template again without end.
func (s *impersonation) CompilePillar(context.Context, execution.PillarRequest) (*value.Map, error) {
	return clone(s.request.Previous), nil
}

// Refresh does nothing, for the same reason, and because the host's data is not this minion's.
func (s *impersonation) Refresh(context.Context, execution.Refreshable) error { return nil }
