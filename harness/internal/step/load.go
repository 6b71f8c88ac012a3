package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/host/thrift"
	"github.com/saltsim/saltsim/harness/internal/load"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Load runs a workload.
type Load struct{ plan.Workload }

// LoadOptions are what a command adds to a scenario's load steps. The engine keeps them from one such step to the next.
type LoadOptions struct {
	// Thresholds go into the record, for whoever judges it.
	Thresholds []string
	// Search, if it has a subject, takes the place of the stages of the only load step, and goes on for as long as
	// Holds finds the latest level good.
	Search load.Search
	Holds  func(*scenario.Scenario, record.Entries) bool
	// RecoveryLimit is how long the master gets to recover from the level at which a search ends.
	RecoveryLimit time.Duration
	// Judge, if set, gives each status the states of the thresholds.
	Judge func(*scenario.Scenario, record.Entries, record.Load) []load.ThresholdStatus
	// Show is called every second of a load step. Without it, the player's Progress is.
	Show func(load.Status)

	driver *load.Driver
}

// About implements document.Kind.
func (*Load) About() document.About {
	return document.About{Name: "load", Doc: "Runs a [workload](load-test.md). The scenario's one fleet signs in during its first load step, " +
		"and its record holds sums in place of single events."}
}

// Runs implements plan.Runner.
func (l *Load) Runs() *plan.Workload { return &l.Workload }

// Traits implements scenario.Action.
func (l *Load) Traits() scenario.Traits {
	t := scenario.Traits{IsHarmless: true, LeavesMasterAlone: true}
	for _, op := range l.Operations {
		if op.Job != nil {
			t.Functions = append(t.Functions, op.Job.Function)
		}
	}
	return t
}

// Need implements scenario.Action.
func (*Load) Need(n *scenario.Needs, step *scenario.Step) {
	n.VirtualMinions, n.StepsJoinFleet, n.SumsOnly = "step "+step.Name, true, true
}

// Play implements engine.Action.
func (l *Load) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	options, workload, goOn := engine.Kept[LoadOptions](p), l.Workload, func() bool { return true }
	setup := record.LoadSetup{Thresholds: options.Thresholds, Search: options.Search.Of, Cores: thrift.Cores}
	if setup.Search != "" {
		workload.Stages = options.Search.Stages(&l.Workload, p.Scenario.VirtualMinions())
		setup.Levels, goOn = len(workload.Stages), func() bool { return options.Holds(p.Scenario, p.Journal.Entries()) }
	}
	if options.driver == nil {
		if err := options.begin(ctx, p, setup); err != nil {
			return err
		}
	}
	err := options.driver.Run(ctx, s.Name, &workload, goOn)
	if setup.Search != "" && errors.Is(err, load.ErrFleetIncomplete) {
		return nil // That is one way for a level to break.
	}
	return err
}

func (o *LoadOptions) begin(ctx context.Context, p *engine.Player, setup record.LoadSetup) error {
	rig, err := p.Site.Rig(ctx)
	if err != nil {
		return err
	}
	setup.OpenFiles, setup.Deployment, setup.Version = rig.OpenFiles, rig.Deployment, rig.Version
	if own := probe.ReadCgroup(os.Getpid()); own.Binds() {
		setup.Quota = own.Cores
	}
	if rig.PID != 0 {
		setup.MasterQuota = probe.ReadCgroup(rig.PID).Cores
	}
	p.Journal.Add(record.Entry{Load: &record.Load{Setup: &setup}})
	show := o.Show
	if show == nil {
		show = func(status load.Status) { showAsProgress(p, status) }
	}
	o.driver = load.NewDriver(rig, p.Journal, show)
	if setup.Search != "" {
		o.driver.RecoveryLimit = o.RecoveryLimit
	}
	if o.Judge != nil {
		o.driver.Judge = func(soFar record.Load) []load.ThresholdStatus { return o.Judge(p.Scenario, p.Journal.Entries(), soFar) }
	}
	return nil
}

func showAsProgress(p *engine.Player, status load.Status) {
	if status.SigningIn {
		p.Progress(status.Step+": signing in", status.Online, status.Wanted)
		return
	}
	p.Progress(fmt.Sprintf("%s: stage %d, second", status.Step, status.Stage), int(status.Elapsed.Seconds()), int(status.Duration.Seconds()))
}
