package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/internal/tools/syndic"
)

func runSyndic(ctx context.Context, inv *command.Invocation) error {
	inv.Describe("[options]", "Pass jobs from syndic_master down to this machine's master, and their results up.")
	inv.AddDaemonFlags()
	if err := inv.Parse(); err != nil {
		return err
	}
	cfg, err := syndic.LoadConfig(inv.ConfigFile("master"), inv.ConfigFile("minion"))
	if err != nil {
		return err
	}
	return inv.RunDaemon(ctx, cfg.Below.ForTool(inv.Name), func(ctx context.Context) error { return syndic.Run(ctx, cfg) })
}
