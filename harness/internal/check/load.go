package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// plan judges a scenario with load steps.
type plan struct {
	judge
	setup  record.LoadSetup
	stages stretch
	limits []limit
}

// finding is a check of some stages.
type finding struct {
	result.Check
	// overload is set if a generator that lacks CPU could make it fail. A latency then has its value and limit here.
	overload       bool
	latency, limit float64
	// signingIn is set if it is about the sign-in.
	signingIn bool
	// excuse is why it is not the failure that it seemed.
	excuse string
}

func newPlan(j judge) (p *plan, err error) {
	p = &plan{judge: j}
	for _, load := range pick(j.entries, func(e record.Entry) *record.Load { return e.Load }) {
		if load.Setup != nil {
			p.setup = *load.Setup
		}
	}
	for _, c := range j.scenario.Checks {
		if c.Threshold != nil {
			p.limits = append(p.limits, limit{Threshold: c.Threshold, name: c.Name})
		}
	}
	for _, text := range p.setup.Thresholds {
		t := &scenario.Threshold{}
		if err := t.UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("the record's threshold: %w", err)
		}
		p.limits = slices.DeleteFunc(p.limits, func(old limit) bool { return old.name == t.Text || !old.asked && t.Replaces(old.Threshold) })
		p.limits = append(p.limits, limit{t, t.Text, true})
	}
	p.stages, err = j.loadStages()
	return p, err
}

// declared returns the plan's operation of that name, or nil.
func (p *plan) declared(name string) *scenario.Operation {
	for _, op := range p.scenario.LoadOperations() {
		if op.Name == name {
			return &op
		}
	}
	return nil
}

// judgePlan gives the checks of a plan to add, and completes the outcome with its figures.
func (j judge) judgePlan(outcome *result.Scenario, add func(name string, c result.Check)) error {
	p, err := newPlan(j)
	if err != nil {
		return err
	}
	if outcome.Target = cmp.Or(p.setup.Deployment, outcome.Target); len(p.stages) == 0 {
		add(scenario.SiteCameUp, p.neverLoaded())
		return nil
	}
	judged := p.stages
	var found search
	if p.setup.Search != "" {
		found = p.search()
		judged = found.judged
		add(scenario.Capacity, found.check)
	}
	for _, f := range p.findings(judged) {
		add(f.Name, f.Check)
	}
	for _, c := range j.scenario.Checks {
		if c.Threshold == nil {
			add(c.Name, j.doubting(j.own(c), c.Step()))
		}
	}
	add(scenario.StepsRan, j.stepsRan())
	if slices.ContainsFunc(j.scenario.AllSteps(), (*scenario.Step).IsCommand) {
		add(scenario.NoErrors, j.noErrors())
	}
	if p.setup.Deployment == "" {
		add(scenario.NoCrash, j.noCrash())
		add(scenario.CleanShutdown, j.cleanShutdown())
	} else if len(j.exits()) > 0 {
		add(scenario.NoCrash, fail("the process of --pid ended during the run"))
	}
	outcome.Minions, outcome.Load = p.stages.largestFleet(), p.report(judged)
	if p.setup.Search != "" {
		outcome.Load.Capacity = &found.capacity
		for i, v := range found.verdicts {
			outcome.Load.Stages[i].Verdict = v
		}
	}
	return nil
}

func (p *plan) neverLoaded() result.Check {
	if p.cameUp() {
		return inconclusive("no load ran: %s", p.problem())
	}
	return p.siteCameUp()
}

// findings are the thresholds and the standard checks of some stages, with the generator's own check last.
func (p *plan) findings(s stretch) []finding {
	var all []finding
	shortfall := s.shortfall()
	excuse := shortfall
	add := func(name string, f finding) {
		if _, waived := p.scenario.Waive[name]; waived {
			f.Verdict = result.Skip
		}
		if f.Name = name; f.Verdict == result.Fail && f.overload && shortfall != "" {
			f.excuse = shortfall
		} else if f.Verdict == result.Fail {
			f.excuse = p.excuse(f, s)
		}
		if f.excuse != "" {
			f.Verdict, f.Message, excuse = result.Inconclusive, f.Message+", but "+f.excuse, f.excuse
		} else if f.Verdict == result.Pass && s[len(s)-1].Cut {
			f.Verdict, f.Message = result.Inconclusive, f.Message+", when the run was cut short"
		}
		all = append(all, f)
	}
	add(scenario.FleetSignedIn, s.fleetSignedIn())
	for _, t := range p.limits {
		add(t.name, p.threshold(t, s))
	}
	add(scenario.ReturnsComplete, p.returnsAccounted(s))
	add(scenario.OperationsRan, p.operationsRan(s))
	generator := finding{Check: pass("it missed no start, and its work waited at most %s for a core", result.Latency(longestLag(s.intervals()).Seconds()))}
	if excuse != "" {
		generator = finding{Check: inconclusive("%s", excuse), excuse: excuse}
	}
	generator.Name = scenario.GeneratorKeptUp
	return append(all, generator)
}
