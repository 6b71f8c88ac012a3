// Package step holds the kinds of step. Each file has one: its fields, their validation, what it needs of the site
// and the record, and how it is played.
package step

import (
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// Kinds lists them, in the order of the reference page.
var Kinds = []engine.Action{
	&Salt{}, &SaltCall{}, &SaltRun{}, &SaltKey{}, &SaltSSH{}, &Shell{}, &API{}, &HTTP{}, &Request{}, &LookUp{},
	&Listen{}, &HangUp{}, &Read{}, &Measure{}, &CountRuns{}, &Release{},
	&Flood{}, &Load{}, &Calibrate{}, &Wait{}, &Idle{}, &Write{}, &Put{}, &Commit{},
	&Start{}, &Stop{}, &Restart{}, &Kill{}, &Signal{}, &Move{},
	&Steps{}, &Parallel{},
}

// needsNothing is embedded by a kind that any site can play as it is.
type needsNothing struct{}

// Need implements scenario.Action.
func (needsNothing) Need(*scenario.Needs, *scenario.Step) {}

// alwaysValid is embedded by a kind whose fields refer to nothing else.
type alwaysValid struct{}

// Validate implements scenario.Action.
func (alwaysValid) Validate(*scenario.Validator, *scenario.Step) {}
