package state

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// assigned returns what the top file, the configured one if path is empty, and the master's tops assign.
func (s *session) assigned(ctx context.Context, path string) ([]state.Selection, error) {
	settings := s.Env.Settings()
	opts := state.TopOptions{
		Path: cmp.Or(path, settings.StateTop), Env: settings.Saltenv, PathEnv: settings.StateTopSaltenv,
		Strategy: settings.TopFileMergingStrategy, DefaultEnv: settings.DefaultTop, EnvOrder: settings.EnvOrder,
		Match: func(expression, kind string) (bool, error) {
			matcher, err := target.Compile(expression, kind, target.Options{Nodegroups: settings.Nodegroups})
			return err == nil && matcher.Match(s.Env.ID(), s.Env.Grains(), s.Env.Pillar()), err
		},
	}
	selected, err := s.tree.Top(ctx, opts)
	if err != nil || !usesMaster(s.Env) {
		return selected, err
	}
	return s.addMasterTops(ctx, selected)
}

func (s *session) addMasterTops(ctx context.Context, selected []state.Selection) ([]state.Selection, error) {
	opts := s.Env.Opts()
	opts.Delete("pillar")
	reply, err := s.Env.Request(ctx, "_master_tops", value.NewMap("opts", opts))
	if err != nil {
		return nil, fmt.Errorf("asking the master for its tops: %w", err)
	}
	tops, ok := reply.(*value.Map)
	if !ok {
		return selected, nil
	}
	var external []state.Selection
	for env, listed := range tops.All() {
		var names []string
		if err := function.Convert(listed, &names); err != nil {
			return nil, fmt.Errorf("the master's tops for %s: %w", pyval.Str(env), err)
		}
		external = state.Select(external, pyval.Str(env), names...)
	}
	if s.Env.Settings().MasterTopsFirst {
		selected, external = external, selected
	}
	for _, selection := range external {
		selected = state.Select(selected, selection.Env, selection.Names...)
	}
	return selected, nil
}

// sync fetches extensions with a saltutil.sync_* function, and loads those that changed.
func (s *session) sync(ctx context.Context, kind string, saltenv any) error {
	synced, err := s.Env.Call(ctx, "saltutil.sync_"+kind, function.Args{}.With("saltenv", saltenv).With("refresh", false))
	if err != nil {
		return fmt.Errorf("syncing extensions: %w", err)
	}
	byKind, ok := synced.(*value.Map)
	if !ok {
		byKind = value.NewMap(kind, synced)
	}
	if slices.ContainsFunc(byKind.Keys(), func(kind any) bool { return pyval.Truthy(byKind.At(kind)) }) {
		err = s.Env.Refresh(ctx, execution.RefreshModules)
	}
	if err == nil && pyval.Truthy(byKind.At("grains")) {
		err = cmp.Or(s.Env.Refresh(ctx, execution.RefreshGrains), s.compilePillar(ctx))
	}
	return err
}
