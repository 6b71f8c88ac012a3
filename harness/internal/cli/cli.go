// Package cli is saltsim's command line. Results go to standard output, and progress to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/implementation/x/saltgo"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Main runs saltsim, or whichever part of a site it was started as, and returns the exit code.
func Main(argv []string) int {
	var err error
	switch {
	case slices.Contains(saltgo.Tools, filepath.Base(argv[0])):
		return runAsSaltgo(argv)
	case len(argv) > 1 && argv[1] == agent.Subcommand:
		err = broke(agent.Serve(agent.Line(os.Stdin), agent.Line(os.Stdout), strings.Join(argv[2:], "")))
	case len(argv) > 3 && argv[1] == confine.Subcommand:
		err = broke(confine.Main(argv[2:]))
	case len(argv) > 2 && argv[1] == keeper.Subcommand:
		err = broke(keeper.Main(argv[2:]))
	default:
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		// After the first Ctrl-C a second one ends saltsim at once, and its sites follow by themselves.
		context.AfterFunc(ctx, stop)
		defer stop()
		root := rootCommand()
		root.SetArgs(argv[1:])
		err = root.ExecuteContext(ctx)
	}
	return report(err)
}

func runAsSaltgo(argv []string) int {
	agent.OfferStacks()
	var parts saltgo.Parts
	if name := os.Getenv(target.DefectVariable); name != "" {
		defect, known := defects.Lookup(name)
		if !known {
			return report(fmt.Errorf("%s names no defect: %q", target.DefectVariable, name))
		}
		parts = defect.Parts()
	}
	return saltgo.Main(argv, parts)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "saltsim",
		Short: "Replay Salt's bugs against a fleet of virtual minions",
		Long: "saltsim puts a Salt, its own or a real one, under a fleet of virtual minions, replays a scenario,\n" +
			"watches the processes and gives a verdict with its evidence.\n\n" +
			"Exit codes: 0 passed, 1 a check failed, 2 bad usage or input, 3 inconclusive, 4 saltsim itself failed.",
		Example:       "  saltsim run\n  saltsim repro api-fd-leak\n  saltsim run peer-publish --target /opt/saltstack/salt --minions 200",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(runCommand(), reproCommand(), proveCommand(), loadCommand(), calibrateCommand(), swarmCommand(), profileCommand(), listCommand(), validateCommand(), cleanCommand())
	root.AddCommand(getCommand(), diffCommand(), exploreCommand(), reportCommand(), compareCommand(), newCommand(), schemaCommand(), doctorCommand(), enterCommand())
	describeCompletion(root)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// The exit codes.
const (
	exitPassed       = 0
	exitFailed       = 1
	exitBadInput     = 2
	exitInconclusive = 3
	exitBroke        = 4
)

// exitError ends saltsim with a code. Any other error is bad usage or input.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// broke marks an error as saltsim's own, unless the machine had no room for the site.
func broke(err error) error {
	if err == nil {
		return nil
	} else if errors.Is(err, site.ErrOutOfSpace) {
		return exitError{exitInconclusive, err}
	}
	return exitError{exitBroke, err}
}

func exitWith(verdict result.Verdict) error {
	switch verdict {
	case result.Pass:
		return nil
	case result.Fail:
		return exitError{code: exitFailed}
	}
	return exitError{code: exitInconclusive}
}

// exitOf says how saltsim ends after an error, or after none.
func exitOf(err error) exitError {
	if internal := (run.InternalError{}); errors.As(err, &internal) {
		err = broke(internal.Err)
	}
	exit := exitError{code: exitPassed}
	if err != nil && !errors.As(err, &exit) {
		return exitError{exitBadInput, err}
	}
	return exit
}

func report(err error) int {
	exit := exitOf(err)
	if exit.cause != nil {
		for line := range strings.SplitSeq(exit.cause.Error(), "\n") {
			fmt.Fprintln(os.Stderr, "saltsim:", result.Plain(line))
		}
	}
	return exit.code
}

// commandLine is the command that is running.
func commandLine() string { return shell.Line(append([]string{"saltsim"}, os.Args[1:]...)...) }
