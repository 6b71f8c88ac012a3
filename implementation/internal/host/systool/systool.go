// Package systool runs the system's administration programs, such as useradd, apt-get and systemctl.
package systool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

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
