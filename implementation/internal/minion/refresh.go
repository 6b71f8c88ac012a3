package minion

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/minion/grains"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// refreshingKey marks the context of a refresh, which templates and extensions may call back from.
type refreshingKey struct{}

func (v view) Refresh(ctx context.Context, what execution.Refreshable) error {
	if err := v.refresh(ctx, what); err != nil {
		return err
	}
	if v.bus == nil {
		_ = v.Fire(ctx, string(what), value.NewMap()) // there may be no daemon to tell
	}
	return nil
}

func (v view) refresh(ctx context.Context, what execution.Refreshable) error {
	if ctx.Value(refreshingKey{}) != nil {
		return nil
	}
	ctx = context.WithValue(ctx, refreshingKey{}, true)
	v.refreshing.Lock()
	defer v.refreshing.Unlock()

	switch what {
	case execution.RefreshGrains:
		v.loadGrains(ctx)
	case execution.RefreshModules:
		v.extensions.reload(ctx)
		v.loadGrains(ctx)
	case execution.RefreshPillar:
		v.loadGrains(ctx)
		if err := v.loadPillar(ctx); err != nil {
			return err
		}
	}
	v.adoptPillarSections()
	done := map[execution.Refreshable]string{execution.RefreshPillar: "pillar_refresh", execution.RefreshModules: "mod_refresh"}
	if name, ok := done[what]; ok && v.bus != nil {
		return v.bus.Fire("/salt/minion/minion_"+name+"_complete", value.NewMap("complete", true))
	}
	return nil
}

func (c *core) adoptPillarSections() {
	c.scheduleSection.SetPillar(c.Pillar().At("schedule"))
	c.beaconSection.SetPillar(c.Pillar().At("beacons"))
}

func (c *core) loadGrains(ctx context.Context) {
	if c.cfg.Opts.At("skip_grains") == true {
		return
	}
	detected := grains.Core(ctx, c.cfg)
	combined, err := grains.Combine(c.cfg, detected, c.extensions.grains(ctx, detected))
	if err != nil {
		slog.Error("Some grains are missing", "error", err)
	}
	c.grains.Store(combined)
}

// loadPillar also reloads the Python modules: a local pillar may call them, and they may read a remote one as they load.
func (v view) loadPillar(ctx context.Context) error {
	if v.cfg.LocalFiles() {
		v.extensions.reload(ctx)
	}
	compiled, err := v.CompilePillar(ctx, execution.PillarRequest{})
	if err != nil {
		return fmt.Errorf("could not get the pillar: %w", err)
	}
	v.pillar.Store(compiled)
	if !v.cfg.LocalFiles() {
		v.extensions.reload(ctx)
	}
	return nil
}

func (v view) CompilePillar(ctx context.Context, request execution.PillarRequest) (*value.Map, error) {
	saltenv, pillarenv := cmp.Or(request.Saltenv, v.cfg.Saltenv), request.Pillarenv
	if v.cfg.PillarenvFromSaltenv {
		pillarenv = cmp.Or(pillarenv, saltenv)
	}
	pillarenv = cmp.Or(pillarenv, v.cfg.Pillarenv)
	if v.compiler != nil {
		return v.compiler.Compile(ctx, pillar.Request{
			MinionID: v.cfg.ID, Grains: v.Grains(), Saltenv: saltenv, Pillarenv: pillarenv,
			Override: request.Override, Previous: v.Pillar(),
		}), nil
	}

	master, err := v.link()
	if err != nil {
		return nil, err
	}
	return master.Pillar(ctx, protocol.PillarRequest{
		Grains: v.Grains(), SaltEnv: pyval.TextOrNone(saltenv), PillarEnv: pyval.TextOrNone(pillarenv),
		Override: request.Override, ExtraMinionData: subset(v.cfg.Opts, v.cfg.PassToExtPillars),
	})
}

func subset(all *value.Map, names []string) *value.Map {
	some := value.NewMap()
	for _, name := range names {
		if v, ok := all.Get(name); ok {
			some.Set(name, v)
		}
	}
	return some
}
