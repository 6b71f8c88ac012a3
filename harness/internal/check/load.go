package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// loadJudge judges a scenario with load steps.
type loadJudge struct {
	judge
	setup  record.LoadSetup
	stages stretch
	limits []limit
	// afterwards are the intervals that follow the last stage, in which recovery was measured.
	afterwards []interval
	recovery   *result.LoadRecovery
	// judged are the stages that the checks are about, found the outcome of any search among them, and verdicts those
	// checks.
	judged   stretch
	found    search
	verdicts []finding
}

// finding is a check of some stages.
type finding struct {
	result.Check
	// overload is set if a generator that lacks CPU could make it fail. A latency then has its value and limit here.
	overload       bool
	latency, limit float64
	// signingIn is set if it is about the sign-in.
	signingIn bool
	// tooFew is set if it is inconclusive only for want of samples.
	tooFew bool
	// excuse is why it is not the failure that it seemed.
	excuse string
}

// newLoadJudge takes further entries to follow those of the record.
func newLoadJudge(j judge, further ...record.Entry) (p *loadJudge, err error) {
	p = &loadJudge{judge: j}
	for _, load := range pick(j.entries, func(e record.Entry) *record.Load { return e.Load }) {
		if load.Setup != nil {
			p.setup = *load.Setup
		} else if load.Recovery != nil && !load.Recovery.Cut {
			p.recovery = &result.LoadRecovery{Recovered: load.Recovery.Recovered, Seconds: load.Recovery.Took.Seconds(), Symptom: load.Recovery.Symptom}
		}
	}
	for _, c := range j.scenario.Checks {
		if t, isThreshold := c.Condition.(*Threshold); isThreshold {
			p.limits = append(p.limits, limit{Threshold: &t.Limit, name: c.Name})
		}
	}
	for _, text := range p.setup.Thresholds {
		t := &plan.Threshold{}
		if err := t.UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("the record's threshold: %w", err)
		}
		p.limits = slices.DeleteFunc(p.limits, func(old limit) bool { return old.name == t.Text || !old.asked && t.Replaces(old.Threshold) })
		p.limits = append(p.limits, limit{t, t.Text, true})
	}
	p.stages, p.afterwards, err = j.loadStages(further)
	return p, err
}

// declared returns the plan's operation of that name, or nil.
func (p *loadJudge) declared(name string) *plan.Operation {
	for _, op := range plan.OperationsOf(p.scenario) {
		if op.Name == name {
			return &op
		}
	}
	return nil
}

// finding gives the verdict of one of the checks on the load, or the zero Check if there is none of that name.
func (p *loadJudge) finding(name string) result.Check {
	p.judgeStages()
	if at := slices.IndexFunc(p.verdicts, func(f finding) bool { return f.Name == name }); at >= 0 {
		return p.verdicts[at].Check
	}
	return result.Check{}
}

func (p *loadJudge) judgeStages() {
	if p.verdicts != nil {
		return
	}
	p.judged = p.stages
	if p.setup.Search != "" {
		p.found = p.search()
		p.judged = p.found.judged
	}
	p.verdicts = p.findings(p.judged)
}

// addFigures completes an outcome with what the load steps measured.
func (p *loadJudge) addFigures(outcome *result.Scenario) {
	outcome.Target, outcome.Version = cmp.Or(p.setup.Deployment, outcome.Target), cmp.Or(p.setup.Version, outcome.Version)
	if len(p.stages) == 0 {
		return
	}
	p.judgeStages()
	outcome.Minions, outcome.Load = p.stages.largestFleet(), p.report(p.judged)
	if p.setup.Search != "" {
		outcome.Load.Capacity = &p.found.capacity
		for i, v := range p.found.verdicts {
			outcome.Load.Stages[i].Verdict = v
		}
	}
}

// isOfDeployment reports whether the master was one that saltsim did not start.
func (j judge) isOfDeployment() bool { return j.load != nil && j.load.setup.Deployment != "" }

// findings are the thresholds and the standard checks of some stages, with the generator's own check last.
func (p *loadJudge) findings(s stretch) []finding {
	var all []finding
	shortfall := s.shortfall()
	excuse := shortfall
	add := func(name string, f finding) {
		if _, waived := p.scenario.Waive[name]; waived {
			f.Verdict = result.Skip
		}
		f.Name = name
		if f.Verdict == result.Fail && f.overload && shortfall != "" {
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
	add(fleetSignedInName, s.fleetSignedIn())
	for _, t := range p.limits {
		add(t.name, p.threshold(t, s))
	}
	add(ReturnsComplete, p.returnsAccounted(s))
	add(operationsRanName, p.operationsRan(s))
	generator := finding{Check: pass("it missed no start, and its work waited at most %s for a core", result.Latency(longestLag(s.intervals()).Seconds()))}
	if excuse != "" {
		generator = finding{Check: inconclusive("%s", excuse), excuse: excuse}
	}
	generator.Name = generatorKeptUpName
	return append(all, generator)
}
