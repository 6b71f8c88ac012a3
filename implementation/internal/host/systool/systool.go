// Package systool runs the system's administration programs, such as useradd, apt-get and systemctl.
package systool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/host/accounts"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// ExitError is a program that ran and failed. Its text is what the program said.
type ExitError struct {
	Program string
	Code    int
	Output  string
}

func (e *ExitError) Error() string {
	return cmp.Or(e.Output, fmt.Sprintf("%s exited with status %d", e.Program, e.Code))
}

// Exited reports whether err is an [ExitError], as opposed to a program that could not run.
func Exited(err error) bool {
	_, ok := errors.AsType[*ExitError](err)
	return ok
}

// Run runs a program and returns its standard output, also when it fails.
func Run(ctx context.Context, argv ...string) (string, error) {
	return RunCommand(ctx, subprocess.Command{Argv: argv})
}

// RunCommand is Run with input or environment. The locale is C, since the output is parsed.
func RunCommand(ctx context.Context, command subprocess.Command) (string, error) {
	command.Env = append([]string{"LC_ALL=C", "LANGUAGE=C"}, command.Env...)
	result, err := subprocess.Run(ctx, command)
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("The program %s is not available", command.Argv[0])
	}
	stdout := string(result.Stdout)
	if err == nil && result.Code != 0 {
		output := strings.TrimSpace(cmp.Or(string(result.Stderr), stdout))
		err = &ExitError{Program: command.Argv[0], Code: result.Code, Output: output}
	}
	return stdout, err
}

// Succeeds reports whether a program exits with status 0.
func Succeeds(ctx context.Context, argv ...string) (bool, error) {
	_, err := Run(ctx, argv...)
	if Exited(err) {
		return false, nil
	}
	return err == nil, err
}

// UnderSystemd reports whether systemd manages this machine.
func UnderSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}

// InOwnScope moves a command out of the minion's systemd unit, so that it survives restarting the minion.
func InOwnScope(argv ...string) []string {
	if !UnderSystemd() || subprocess.Which("systemd-run") == "" {
		return argv
	}
	return append([]string{"systemd-run", "--scope", "--quiet", "--"}, argv...)
}

// Lacking returns, for function.Func.Unless, the check that one of some programs is installed.
func Lacking(programs ...string) func() string {
	return func() string {
		if slices.ContainsFunc(programs, func(program string) bool { return subprocess.Which(program) != "" }) {
			return ""
		}
		return "the program " + strings.Join(programs, " or ") + " is not installed"
	}
}

// As returns a command that runs as a user, with that user's home and name. An empty user is this process's.
func As(user string, argv ...string) subprocess.Command {
	command := subprocess.Command{Argv: argv, User: user}
	if account, ok := accounts.UserNamed(user); ok && user != "" {
		command.Dir = "/" // ours may be closed to the user
		command.Env = []string{"HOME=" + account.Home, "USER=" + user, "LOGNAME=" + user, "PATH=" + cmp.Or(os.Getenv("PATH"), subprocess.SystemPath)}
	}
	return command
}

// Operands refuses names that a program would take for options.
func Operands(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("%q would be taken for an option", name)
		}
	}
	return nil
}
