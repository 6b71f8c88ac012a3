package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

func runMaster(ctx context.Context, inv *command.Invocation, parts Parts) error {
	inv.Describe("[options]", "Run the master.")
	inv.AddDaemonFlags()
	if err := inv.Parse(); err != nil {
		return err
	}
	cfg, err := config.LoadMaster(inv.ConfigFile("master"))
	if err != nil {
		return err
	}
	// Checked before detaching too, so that -d still fails in sight of the operator.
	if err := cfg.Unsafe(); err != nil {
		return err
	}
	inv.AsRoot = func() error { return master.HandOutKeys(cfg) }
	return inv.RunDaemon(ctx, &cfg.Daemon, func(ctx context.Context) error { return master.Run(ctx, cfg, parts.Master) })
}
