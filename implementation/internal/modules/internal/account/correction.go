package account

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/statecall"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

// Correction is one attribute of an account that is not as wanted.
type Correction struct {
	Attribute string
	Wanted    any
	Calls     []Call // that put it right
}

// A Call is an execution function with its arguments.
type Call struct {
	Function string
	Args     function.Args
}

// Correct returns a correction that one call makes.
func Correct(attribute string, wanted any, name string, args ...any) Correction {
	return Correction{attribute, wanted, []Call{{name, function.Positional(args...)}}}
}

// Apply makes the correction.
func (c Correction) Apply(ctx context.Context, call *state.Call) error {
	for _, step := range c.Calls {
		if err := statecall.Do(ctx, call, step.Function, step.Args); err != nil {
			return err
		}
	}
	return nil
}

// ListCorrections words corrections for a test run, one a line.
func ListCorrections(corrections []Correction) string {
	var lines strings.Builder
	for _, c := range corrections {
		fmt.Fprintf(&lines, "%s: %s\n", c.Attribute, pyval.Str(value.From(c.Wanted)))
	}
	return lines.String()
}

// ApplyAll makes every correction that it can.
func ApplyAll(ctx context.Context, call *state.Call, corrections []Correction) (failures error) {
	for _, c := range corrections {
		if err := c.Apply(ctx, call); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s could not be changed: %w", c.Attribute, err))
		}
	}
	return failures
}
