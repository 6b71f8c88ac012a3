package cli

import (
	"context"
	"path/filepath"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/value"
)

// runnerFunction is saltutil.runner on a minion, which runs a runner with the master's configuration beside its own.
func runnerFunction() *execution.Func {
	return function.New("saltutil.runner", "Run a runner with the configuration of this machine's master.",
		func(ctx context.Context, env *execution.Env, a struct {
			Name       string     `arg:"name,required"`
			Arg        []any      `arg:"arg"`
			Kwarg      *value.Map `arg:"kwarg"`
			FullReturn bool       `arg:"full_return"`
			Keywords   *value.Map `arg:"**kwargs"`
		}) (any, error) {
			if a.FullReturn {
				return nil, function.ArgumentNotAvailable("full_return")
			}
			cfg, err := config.LoadMaster(filepath.Join(filepath.Dir(env.Config().ConfFile), "master"))
			if err != nil {
				return nil, err
			}
			set := runners.New(cfg, runners.Options{})
			defer set.Close()
			keywords := pyval.Merge(a.Kwarg, function.UserKeywords(a.Keywords), "overwrite", false)
			return set.Call(ctx, a.Name, function.Args{Positional: a.Arg, Keywords: keywords})
		})
}
