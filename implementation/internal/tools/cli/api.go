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
	// Without files of its own the API would contend for the master's.
	for option, path := range map[string]string{"api_logfile": "/var/log/salt/api", "api_pidfile": "/var/run/salt-api.pid"} {
		if cfg.Opts.At(option) == nil {
			cfg.Opts.Set(option, path)
		}
		config.Reroot(cfg.Opts, option)
	}
	return inv.RunDaemon(ctx, cfg.Opts, func(ctx context.Context) error { return api.Serve(ctx, cfg, parts.API) })
}
