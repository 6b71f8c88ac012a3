package command

import (
	"errors"
	"fmt"
)

// Exit statuses that Salt's tools share.
const (
	StatusFailed      = 1
	StatusUsage       = 2
	StatusBadArgument = 64
	StatusNoUser      = 67
)

type exitError struct {
	status    int
	message   string
	showUsage bool
}

func (e *exitError) Error() string { return e.message }

// Exit returns the error that ends a tool with this status and prints nothing.
func Exit(status int) error { return &exitError{status: status} }

// Failf returns the error that ends a tool with this status and a message on standard error.
func Failf(status int, format string, args ...any) error {
	return &exitError{status: status, message: fmt.Sprintf(format, args...)}
}

// Usagef returns the error that ends a tool with its usage line, a message and status 2.
func Usagef(format string, args ...any) error {
	return &exitError{status: StatusUsage, message: fmt.Sprintf(format, args...), showUsage: true}
}

// Finish reports what a tool returned, closes its log file and gives the exit status.
func (inv *Invocation) Finish(err error) int {
	defer inv.closeLog()
	if err == nil {
		return 0
	}
	var exit *exitError
	switch {
	case !errors.As(err, &exit):
		fmt.Fprintf(inv.Stderr, "%s: error: %v\n", inv.Name, err)
		return StatusFailed
	case exit.showUsage:
		fmt.Fprintf(inv.Stderr, "%s\n\n%s: error: %s\n", inv.usageLine(), inv.Name, exit.message)
	case exit.message != "":
		fmt.Fprintln(inv.Stderr, exit.message)
	}
	return exit.status
}
