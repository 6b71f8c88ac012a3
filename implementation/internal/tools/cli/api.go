package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/tools/api"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

func runAPI(ctx context.Context, inv *command.Invocation, parts Parts) error {
	inv.Describe("[options]", "Serve the HTTP API that rest_cherrypy describes in the master's configuration.")
	inv.AddDaemonFlags()
	if err := inv.Parse(); err != nil {
		return err
	}
	cfg, err := config.LoadMaster(inv.ConfigFile("master"))
	if err != nil {
		return err
	}
	if err := config.RefuseDisabling(cfg.Given, "netapis"); err != nil {
		return err
	}
	return inv.RunDaemon(ctx, cfg.ForTool(inv.Name), func(ctx context.Context) error { return api.Serve(ctx, cfg, parts.API) })
}
