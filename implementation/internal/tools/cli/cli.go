// Package cli is saltgo's command line: it picks one of Salt's tools by the program's name or by a subcommand.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
)

// statusInterrupted is what a shell reports for a process that SIGINT ended.
const statusInterrupted = 128 + int(syscall.SIGINT)

// Main runs the tool that argv names as this process, and returns its exit status.
// SIGTERM and SIGINT ask the tool to stop; a second SIGINT ends the process at once.
func Main(argv []string, parts Parts) int {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	defer close(signals)
	defer signal.Stop(signals)
	go func() {
		for received := range signals {
			if ctx.Err() != nil && received == syscall.SIGINT {
				os.Exit(statusInterrupted)
			}
			stop()
		}
	}()
	return Run(ctx, argv, command.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, parts)
}

// Run runs the tool named by the base name of argv[0], or else by argv[1], until it is done or ctx ends.
func Run(ctx context.Context, argv []string, streams command.Streams, parts Parts) int {
	chosen, args := choose(argv)
	inv := command.New(chosen.name, args, streams)
	if chosen.run == nil {
		return inv.Finish(fmt.Errorf("%s is not available", chosen.name))
	}
	parts.Minion.Functions = append(slices.Clip(parts.Minion.Functions), runnerFunction())
	return inv.Finish(chosen.run(ctx, inv, parts))
}

func choose(argv []string) (tool, []string) {
	if len(argv) == 0 {
		argv = []string{"saltgo"}
	}
	for _, candidate := range tools {
		if candidate.name == filepath.Base(argv[0]) {
			return candidate, argv[1:]
		}
	}
	if len(argv) > 1 {
		for _, candidate := range tools {
			if candidate.subcommand == argv[1] || candidate.name == argv[1] {
				return candidate, argv[2:]
			}
		}
	}
	return tool{name: "saltgo", run: runSaltgo}, argv[1:]
}

// runSaltgo handles what is not one of Salt's tools.
func runSaltgo(_ context.Context, inv *command.Invocation, _ Parts) error {
	var overview strings.Builder
	describeCommands(&overview)
	inv.Describe("COMMAND [options] [arguments]", overview.String())
	inv.Flags.SetInterspersed(false)
	for _, flag := range []string{"saltfile", "config-dir", "log-level", "log-file", "log-file-level", "hard-crash"} {
		inv.Flags.Lookup(flag).Hidden = true
	}
	if err := inv.Parse(); err != nil {
		return err
	}
	switch {
	case len(inv.Args) == 0:
		return command.Usagef("name a command\n\n%s", &overview)
	case inv.Args[0] == "help":
		fmt.Fprintln(inv.Stdout, &overview)
		return nil
	case inv.Args[0] != "link":
		return command.Usagef("%q is not a command\n\n%s", inv.Args[0], &overview)
	case len(inv.Args) != 2 || strings.HasPrefix(inv.Args[1], "-"):
		return command.Usagef("link takes one argument, the directory to create the links in")
	}
	return link(inv.Args[1])
}

func describeCommands(w io.Writer) {
	fmt.Fprint(w, "saltgo is Salt in Go. Each command takes the flags of the Salt tool beside it; try COMMAND --help.\n\n")
	for _, tool := range tools {
		fmt.Fprintf(w, "  %-9s %-12s %s\n", tool.subcommand, tool.name, tool.summary)
	}
	fmt.Fprintf(w, "  %-22s %s", "link DIR", "create links in DIR under the names of Salt's tools")
}
