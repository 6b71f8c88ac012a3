package cli

import (
	"context"

	"github.com/saltsim/saltsim/implementation/internal/cli/command"
)

// Parts gathers the seams at which a part of a daemon or tool can be replaced. The zero value is the sound product.
type Parts struct{}

// A tool is one of Salt's executables.
type tool struct {
	name       string
	subcommand string
	summary    string
	run        func(context.Context, *command.Invocation, Parts) error
}

// tools keeps a blank line between entries, so that each can change without touching its neighbours.
var tools = []tool{
	{name: "salt", subcommand: "salt", summary: "run a function on minions"},

	{name: "salt-api", subcommand: "api", summary: "serve the HTTP API"},

	{name: "salt-call", subcommand: "call", summary: "run a function on this minion"},

	{name: "salt-cp", subcommand: "cp", summary: "copy files to minions"},

	{name: "salt-key", subcommand: "key", summary: "list, accept, reject and delete minions' keys"},

	{name: "salt-master", subcommand: "master", summary: "run the master"},

	{name: "salt-minion", subcommand: "minion", summary: "run the minion"},

	{name: "salt-run", subcommand: "run", summary: "run a runner on the master"},

	{name: "salt-syndic", subcommand: "syndic", summary: "relay between this master and the one above it"},
}

// Names returns the names of Salt's executables that saltgo stands in for.
func Names() []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.name
	}
	return names
}
