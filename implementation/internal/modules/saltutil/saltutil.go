// Package saltutil manages the minion's jobs, extensions and caches.
package saltutil

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's functions.
func Functions() []*execution.Func {
	return slices.Concat(syncFunctions(), jobFunctions(), []*execution.Func{
		function.New("saltutil.refresh_pillar", "Reload the grains and the pillar, with its schedule and beacons.", refreshPillar),
		function.New("saltutil.refresh_grains", "Reload the grains and, unless told not to, the pillar.", refreshGrains),
		function.New("saltutil.refresh_modules", "Reload the Python extensions.", refresher(execution.RefreshModules)),
		function.New("saltutil.refresh_beacons", "Start the beacons that could not be started before.", refresher(execution.RefreshBeacons)),
		function.New("saltutil.clear_cache", "Delete the minion's cached files.", clearCache),
		function.New("saltutil.revoke_auth", "Ask the master to delete this minion's key.", revokeAuth),
	})
}

// waitArgs are accepted for Salt's sake: here a refresh is always over when its function returns.
type waitArgs struct {
	Wait    bool          `arg:"wait"`
	Timeout time.Duration `arg:"timeout" default:"30"`
	Async   bool          `arg:"async,keyword"`
}

func refresh(ctx context.Context, env *execution.Env, what execution.Refreshable) (bool, error) {
	return true, env.Refresh(ctx, what)
}

func refresher(what execution.Refreshable) func(context.Context, *execution.Env, waitArgs) (bool, error) {
	return func(ctx context.Context, env *execution.Env, _ waitArgs) (bool, error) {
		return refresh(ctx, env, what)
	}
}

func refreshPillar(ctx context.Context, env *execution.Env, a struct {
	waitArgs
	CleanCache bool `arg:"clean_cache" default:"true"`
}) (bool, error) {
	return refresh(ctx, env, execution.RefreshPillar)
}

func refreshGrains(ctx context.Context, env *execution.Env, a struct {
	RefreshPillar bool `arg:"refresh_pillar" default:"true"`
	CleanCache    bool `arg:"clean_pillar_cache"`
}) (bool, error) {
	if a.RefreshPillar {
		return refresh(ctx, env, execution.RefreshPillar)
	}
	return refresh(ctx, env, execution.RefreshGrains)
}

// clearCache spares what the running daemon lives on: its sockets and the records of running jobs.
func clearCache(_ context.Context, env *execution.Env, _ function.NoArgs) (bool, error) {
	for _, name := range []string{"files", "extrn_files", "localfiles", "extmods", "minion_jobs"} {
		if err := os.RemoveAll(filepath.Join(env.Config().CacheDir, name)); err != nil {
			return false, err
		}
	}
	return true, nil
}

func revokeAuth(ctx context.Context, env *execution.Env, a struct {
	PreserveCache bool `arg:"preserve_minion_cache"`
}) (bool, error) {
	revoked, err := env.Request(ctx, "revoke_auth", value.NewMap("preserve_minion_cache", a.PreserveCache))
	return pyval.Truthy(revoked), err
}
