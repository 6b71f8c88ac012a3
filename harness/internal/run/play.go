// Package run plays scenarios and judges them: one play, the trials of a command, and the folder that holds what came
// of them.
package run

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/harness/internal/site/target"
	"github.com/saltsim/saltsim/harness/internal/step"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Play is one scenario on one transport.
type Play struct {
	Source          catalog.Source
	Params          map[string]string
	Runtime         runtime.Runtime
	Master, Minions target.Target
	// Named has the Salts that the scenario gives to single daemons.
	Named     map[string]target.Target
	Transport string
	Seed      uint64
	// Deployment, if set, is a running master to use in place of the scenario's daemons.
	Deployment *site.Deployment
	// Own, if set, is the user's site, on which the scenario is played.
	Own *own.Site
	// Files join the scenario's own, which win where both have a path.
	Files map[string]scenario.File
	Load  step.LoadOptions
	// Foresee, if set, adds what steps that are not yet known will need of the site.
	Foresee func(*scenario.Needs)
	// Dir gets the record and the logs.
	Dir string
	// Progress is told what is going on; total is 0 if there is nothing to count. It may be called concurrently.
	Progress func(activity string, done, total int)
	// Hold, if set, is called with the site still up once the steps are over.
	Hold func(context.Context, *site.Site)
}

// Run plays the scenario and judges it. What goes wrong in the site, and an interruption, is in the verdict; the error
// is for what goes wrong in the harness.
func (p Play) Run(ctx context.Context) (result.Scenario, *record.Record, error) {
	s, err := Open(ctx, p)
	if err != nil {
		return result.Scenario{}, nil, err
	}
	if s.PlaySteps(ctx, s.Scenario) != nil {
		s.LookForSpin(ctx)
	}
	if s.Problem() == nil {
		_ = s.Rest(ctx) // The session keeps the problem for the record.
	}
	if p.Hold != nil && ctx.Err() == nil {
		p.Hold(ctx, s.Site)
	}
	return s.Close(ctx)
}
