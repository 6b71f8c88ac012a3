package logging

import (
	"errors"
	"strings"
)

type withheld struct {
	error
	forLog string
}

func (w withheld) Unwrap() error { return w.error }

// Withhold marks an error whose text is for its caller only, as one that quotes a command line is.
// The log shows forLog in its place, also where another error wraps it.
func Withhold(err error, forLog string) error { return withheld{err, forLog} }

func loggable(err error) string {
	if secret, ok := errors.AsType[withheld](err); ok {
		return strings.ReplaceAll(err.Error(), secret.Error(), secret.forLog)
	}
	return err.Error()
}
