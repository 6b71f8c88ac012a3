// Package catalog knows every kind of step, fault and check, and the scenarios that saltsim carries. It finds and
// loads scenario files.
package catalog

import (
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/fault"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Language has all kinds.
var Language = func() (l scenario.Language) {
	for _, kind := range step.Kinds {
		l.Actions = append(l.Actions, kind)
	}
	for _, kind := range fault.Kinds {
		l.Faults = append(l.Faults, kind)
	}
	for _, kind := range check.Kinds {
		l.Conditions = append(l.Conditions, kind)
	}
	l.Standard = check.Standard()
	return l
}()

// Parse reads a scenario with some of its parameters overridden. It leaves fixtures unread, which is enough for
// judging a record. The error is a *document.Problems.
func Parse(file string, text []byte, overrides map[string]string) (*scenario.Scenario, error) {
	problems := &document.Problems{File: file}
	s := Language.Read(text, overrides, problems)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// Played gives the scenario of a record.
func Played(header record.Header) (*scenario.Scenario, error) {
	return Parse("the record's scenario", []byte(header.Source), header.Params)
}

// Judge gives the verdicts on a record, by the scenario that it holds.
func Judge(r *record.Record) (result.Scenario, error) {
	played, err := Played(r.Header)
	if err != nil {
		return result.Scenario{}, err
	}
	return check.Judge(r, played)
}
