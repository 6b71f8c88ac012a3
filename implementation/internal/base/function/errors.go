package function

import (
	"errors"
	"fmt"
)

// Salt words a failure according to its kind. An error of none of the types below is an
// ordinary execution error, Salt's CommandExecutionError.

// NotAvailableError reports a function that does not exist.
type NotAvailableError struct {
	Name   string
	Reason string // why its module did not load, when known
}

func (e *NotAvailableError) Error() string {
	if e.Reason != "" {
		return fmt.Sprintf("'%s' is not available. Possible reasons: %s", e.Name, e.Reason)
	}
	return fmt.Sprintf("'%s' is not available.", e.Name)
}

// ArgumentError reports arguments that a function cannot use.
type ArgumentError struct {
	Message string
	// Usage is set when the call does not fit the signature (Python's TypeError), so that showing
	// the function's documentation would help. Otherwise this is Salt's SaltInvocationError.
	Usage bool
}

func (e *ArgumentError) Error() string { return e.Message }

// BadArguments returns an *ArgumentError with a formatted message.
func BadArguments(format string, args ...any) error {
	return &ArgumentError{Message: fmt.Sprintf(format, args...)}
}

// ArgumentNotAvailable refuses an argument that Salt has and saltgo lacks.
func ArgumentNotAvailable(name string) error {
	return BadArguments("The argument '%s' is not available in saltgo", name)
}

// CrashError reports a panic, or an uncaught exception in an extension.
type CrashError struct {
	Cause any
	Trace string
}

func (e *CrashError) Error() string {
	if e.Trace == "" {
		return fmt.Sprint(e.Cause)
	}
	return fmt.Sprintf("%v\n%s", e.Cause, e.Trace)
}

// IsNotAvailable reports whether err is, or wraps, a *NotAvailableError.
func IsNotAvailable(err error) bool {
	_, ok := errors.AsType[*NotAvailableError](err)
	return ok
}
