package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/tools/api"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/saltcmd"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/saltkey"
)

// Parts gathers the seams at which a part of a daemon or tool can be replaced. The zero value is the sound product.
type Parts struct {
	API    api.Parts
	Master master.Parts
	Minion minion.Parts
}

// A tool is one of Salt's executables.
type tool struct {
	name       string
	subcommand string
	summary    string
	run        func(context.Context, *command.Invocation, Parts) error
}

var tools = []tool{
	{name: "salt", subcommand: "salt", summary: "run a function on minions", run: withoutParts(saltcmd.Salt)},
	{name: "salt-api", subcommand: "api", summary: "serve the HTTP API", run: runAPI},
	{name: "salt-call", subcommand: "call", summary: "run a function on this minion", run: runCall},
	{name: "salt-cp", subcommand: "cp", summary: "copy files to minions", run: withoutParts(saltcmd.Copy)},
	{name: "salt-key", subcommand: "key", summary: "list, accept, reject and delete minions' keys", run: withoutParts(saltkey.Run)},
	{name: "salt-master", subcommand: "master", summary: "run the master", run: runMaster},
	{name: "salt-minion", subcommand: "minion", summary: "run the minion", run: runMinion},
	{name: "salt-run", subcommand: "run", summary: "run a runner on the master", run: withoutParts(runRunner)},
	{name: "salt-syndic", subcommand: "syndic", summary: "relay between this master and the one above it", run: withoutParts(runSyndic)},
}

// withoutParts adapts a tool that has no seams.
func withoutParts(run func(context.Context, *command.Invocation) error) func(context.Context, *command.Invocation, Parts) error {
	return func(ctx context.Context, inv *command.Invocation, _ Parts) error { return run(ctx, inv) }
}

// Names returns the names of Salt's executables that saltgo stands in for.
func Names() []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.name
	}
	return names
}
