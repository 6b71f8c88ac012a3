package site

import (
	"context"
	"path/filepath"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

// Run runs one of Salt's tools with a daemon's configuration, on that daemon's host.
func (d *Daemon) Run(ctx context.Context, deadline time.Duration, tool string, args ...string) (agent.Output, error) {
	argv, env := d.command(tool, append([]string{"-c", d.ConfigDir()}, d.Release().Arguments(tool, args)...)...)
	output, err := d.Host.Run(ctx, agent.Command{Argv: argv, Env: env, Deadline: deadline})
	output.Stdout = d.Release().Output(tool, args, output.Stdout)
	return output, err
}

// Shell runs a script on the daemon's host, where Salt's tools find the site by themselves.
func (d *Daemon) Shell(ctx context.Context, deadline time.Duration, script string) (agent.Output, error) {
	argv, env := d.command("salt")
	if tools := filepath.Dir(argv[0]); tools != "." {
		env, script = append(env, "SALTSIM_TOOLS="+tools), `PATH="$SALTSIM_TOOLS:$PATH"; `+script
	}
	env = append(env, "SALT_CONFIG_DIR="+d.ConfigDir())
	return d.Host.Run(ctx, agent.Command{Argv: []string{"/bin/sh", "-c", d.Expand(script)}, Env: env, Deadline: deadline})
}
