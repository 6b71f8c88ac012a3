package check

import (
	"strconv"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

// bounds are the least and the most that a number may be. Either may be missing.
type bounds struct{ least, most *float64 }

func (b bounds) hold(n float64) bool {
	return (b.least == nil || n >= *b.least) && (b.most == nil || n <= *b.most)
}

func (b bounds) validate(v *scenario.Validator, check *scenario.Check) {
	if kind := check.Condition.About().Name; b.least == nil && b.most == nil {
		v.Problem(check.Line, "%s: expected at-least, at-most or both", kind)
	} else if b.least != nil && b.most != nil && *b.least > *b.most {
		v.Problem(check.Line, "%s: at-least is above at-most", kind)
	}
}

func (b bounds) String() string {
	text := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case b.least == nil:
		return "at most " + text(b.most)
	case b.most == nil:
		return "at least " + text(b.least)
	case *b.least == *b.most:
		return "exactly " + text(b.least)
	}
	return text(b.least) + " to " + text(b.most)
}

func (j judge) boundsAreExact(step string) bool {
	end := j.end(step)
	return end != nil && end.Exact || !j.notesFailures()
}

func boundsNotRecorded(step string) result.Check {
	return inconclusive("the record does not say exactly which events belong to step %s; play the scenario again", step)
}
