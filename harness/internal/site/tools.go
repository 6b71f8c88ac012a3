package site

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

// Caller runs commands on a daemon's host. User and Env may be left empty.
type Caller struct {
	Daemon   *Daemon
	Deadline time.Duration
	User     string
	Env      []string
}

// Run runs one of Salt's tools with the daemon's configuration.
func (c Caller) Run(ctx context.Context, tool string, args ...string) (agent.Output, error) {
	d := c.Daemon
	argv, env := d.command(tool, append([]string{"-c", d.ConfigDir()}, d.Release().Arguments(tool, args)...)...)
	output, err := c.run(ctx, argv, env)
	output.Stdout = d.Release().Output(tool, args, output.Stdout)
	return output, err
}

// Shell runs a script, in which Salt's tools find the site by themselves.
func (c Caller) Shell(ctx context.Context, script string) (agent.Output, error) {
	d := c.Daemon
	argv, env := d.command("salt")
	if tools := filepath.Dir(argv[0]); tools != "." {
		env, script = append(env, "SALTSIM_TOOLS="+tools), `PATH="$SALTSIM_TOOLS:$PATH"; `+script
	}
	return c.run(ctx, []string{"/bin/sh", "-c", d.Expand(script)}, append(env, "SALT_CONFIG_DIR="+d.ConfigDir()))
}

func (c Caller) run(ctx context.Context, argv, env []string) (agent.Output, error) {
	return c.Daemon.Host.Run(ctx, agent.Command{Argv: argv, Env: slices.Concat(c.Env, env), Deadline: c.Deadline, User: c.User})
}

// Within gives the site's own user as the caller, with a deadline.
func (d *Daemon) Within(deadline time.Duration) Caller { return Caller{Daemon: d, Deadline: deadline} }
