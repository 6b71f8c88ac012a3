package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

// runMinion is salt-minion.
func runMinion(ctx context.Context, inv *command.Invocation, parts Parts) error {
	inv.Describe("[options]", "Run the minion, which carries out its master's jobs.")
	inv.AddDaemonFlags()
	inv.Flags.Bool("disable-keepalive", false, "accepted for Salt's sake; saltgo's minion is always one process")
	if err := inv.Parse(); err != nil {
		return err
	}
	cfg, err := config.LoadMinion(inv.ConfigFile("minion"), value.NewMap("__cli", inv.Name))
	if err != nil {
		return err
	}
	return inv.RunDaemon(ctx, &cfg.Daemon, func(ctx context.Context) error { return minion.Run(ctx, cfg, parts.Minion) })
}
