package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// LoadOptions are what a command adds to a plan.
type LoadOptions struct {
	// Thresholds go into the record, for whoever judges it.
	Thresholds []string
	// Search, if it has a subject, takes the place of the stages of the plan's only load step, and goes on
	// for as long as Holds finds the latest level good.
	Search load.Search
	Holds  func(*scenario.Scenario, record.Entries) bool
	// Show is called every second of a load step. Without it, Progress is.
	Show func(load.Status)
}

// loadState lasts from one load step to the next.
type loadState struct{ driver *load.Driver }

func (p *player) load(ctx context.Context, s *playing) error {
	options, plan, goOn := p.run.Load, *s.Load, func() bool { return true }
	setup := record.LoadSetup{Thresholds: options.Thresholds, Search: options.Search.Of, Cores: runtime.GOMAXPROCS(0)}
	if setup.Search != "" {
		plan.Stages = options.Search.Stages(s.Load, p.scenario.VirtualMinions())
		setup.Levels, goOn = len(plan.Stages), func() bool { return options.Holds(p.scenario, p.journal.Entries()) }
	}
	if p.loads.driver == nil {
		if err := p.beginLoad(ctx, setup); err != nil {
			return err
		}
	}
	err := p.loads.driver.Run(ctx, s.Name, &plan, goOn)
	if setup.Search != "" && errors.Is(err, load.ErrFleetIncomplete) {
		return nil // That is one way for a level to break.
	}
	return err
}

func (p *player) beginLoad(ctx context.Context, setup record.LoadSetup) error {
	rig, err := p.site.Rig(ctx)
	if err != nil {
		return err
	}
	if setup.OpenFiles = rig.OpenFiles; p.run.Deployment != nil {
		setup.Deployment = p.run.Deployment.Address
	}
	p.journal.Add(record.Entry{Load: &record.Load{Setup: &setup}})
	show := p.run.Load.Show
	if show == nil {
		show = p.showLoad
	}
	p.loads.driver = load.NewDriver(rig, p.journal, show)
	return nil
}

func (p *player) showLoad(status load.Status) {
	if status.SigningIn {
		p.progress(status.Step+": signing in", status.Online, status.Wanted)
		return
	}
	p.progress(fmt.Sprintf("%s: stage %d, second", status.Step, status.Stage), int(status.Elapsed.Seconds()), int(status.Duration.Seconds()))
}
