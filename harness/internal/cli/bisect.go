package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/site/placement"
)

// What --bisect looks for.
const (
	bisectRegression = "regression"
	bisectFix        = "fix"
)

// The exit codes that `git bisect run` knows. It would take saltsim's 2, 3 and 4 for a bad commit.
const (
	bisectOld   = 0
	bisectNew   = 1
	bisectSkip  = 125
	bisectAbort = 128
)

// addBisect gives a finished command --bisect. bug is the code with which it exits when the bug is there.
func (o *options) addBisect(cmd *cobra.Command, bug int) {
	cmd.Flags().StringVar(&o.bisect, "bisect", "", "exit as git bisect run expects, to find a `regression|fix`")
	cmd.Flags().Lookup("bisect").NoOptDefVal = bisectRegression
	completeFlag(cmd, "bisect", bisectRegression, bisectFix)
	for _, hook := range []*func(*cobra.Command, []string) error{(*func(*cobra.Command, []string) error)(&cmd.Args), &cmd.PreRunE} {
		if check := *hook; check != nil {
			*hook = func(cmd *cobra.Command, args []string) error { return abortIf(o.bisect != "", check(cmd, args)) }
		}
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// Parsing may have stopped before it got to the flag.
		given := slices.ContainsFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg+"=", "--bisect=") })
		return abortIf(given, cmd.Root().FlagErrorFunc()(cmd, err))
	})
	runE := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := runE(cmd, args)
		if o.bisect == "" {
			return err
		} else if cmd.Context().Err() != nil {
			return abortIf(true, errors.New("the run was interrupted"))
		}
		return o.forBisect(err, bug)
	}
}

func abortIf(bisecting bool, err error) error {
	if bisecting && err != nil {
		return exitError{bisectAbort, err}
	}
	return err
}

func (o *options) forBisect(err error, bug int) error {
	exit := exitOf(err)
	switch {
	case exit.code == exitInconclusive, errors.As(err, new(placement.TargetError)): // A commit may not have built.
		exit.code = bisectSkip
	case exit.code != exitPassed && exit.code != exitFailed:
		exit.code = bisectAbort
	case (exit.code == bug) == (o.bisect == bisectRegression):
		exit.code = bisectNew
	default:
		exit.code = bisectOld
	}
	return exit
}
