// Package check judges a record. Every check is a pure function of it, and none knows which target ran.
package check

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

type judge struct {
	scenario *scenario.Scenario
	entries  record.Entries
	// Several checks need these, and each takes a pass over the whole record.
	ledger  func() *record.Ledger
	mishaps func() *mishaps
}

func newJudge(s *scenario.Scenario, entries record.Entries) judge {
	j := judge{scenario: s, entries: entries}
	j.ledger = sync.OnceValue(func() *record.Ledger { return j.keepLedger() })
	j.mishaps = sync.OnceValue(func() *mishaps { return j.findMishaps() })
	return j
}

// Judge gives the verdicts of the scenario's own checks and of the standard ones.
func Judge(r *record.Record) (result.Scenario, error) {
	s, err := scenario.Parse("the record's scenario", []byte(r.Header.Source), r.Header.Params)
	if err != nil {
		return result.Scenario{}, err
	}
	j := newJudge(s, r.Entries)
	j.admitStandIns()
	outcome := result.Scenario{Name: s.Name, Runtime: r.Header.Runtime, Target: r.Header.Target, Defect: r.Header.Defect}
	outcome.Minions, outcome.RealMinions = j.signedIn()
	var verdicts []result.Verdict
	hidden := j.hiddenIn(r.Header)
	doubtSpace := j.spaceDoubt()
	add := func(name string, c result.Check) {
		c = doubtSpace(hidden.correct(name, c))
		if reason, waived := s.Waive[name]; waived {
			c = result.Check{Verdict: result.Skip, Message: "waived: " + reason}
		}
		c.Name, c.Transport = name, r.Header.Transport
		outcome.Checks, verdicts = append(outcome.Checks, c), append(verdicts, c.Verdict)
	}
	// Of a site that never came up there is only that to say.
	if s.IsPlan() {
		if err := j.judgePlan(&outcome, add); err != nil {
			return outcome, err
		}
	} else if add(scenario.SiteCameUp, j.siteCameUp()); j.cameUp() {
		for _, c := range s.Checks {
			add(c.Name, j.doubting(j.own(c), c.Step()))
		}
		add(scenario.StepsRan, j.stepsRan())
		add(scenario.NoErrors, j.noErrors())
		add(scenario.NoCrash, j.noCrash())
		add(scenario.ReturnsComplete, j.returnsComplete())
		add(scenario.DescriptorsStable, j.descriptorsStable())
		add(scenario.NoIdleSpin, j.noIdleSpin())
		add(scenario.CleanShutdown, j.cleanShutdown())
	}
	outcome.Verdict, outcome.Warnings = result.Worst(verdicts...), j.warnings()
	outcome.Seconds = r.Entries.Last().At.Seconds()
	for _, start := range j.starts() {
		outcome.Version = cmp.Or(start.Version, outcome.Version)
	}
	return outcome, r.Entries.Err()
}

func (j judge) own(c scenario.Check) result.Check {
	switch {
	case c.AllReturn != nil:
		return j.allReturn(c.AllReturn)
	case c.Result != nil:
		return j.result(c.Result)
	case c.SameResult != nil:
		return j.sameResult(c.SameResult)
	case c.States != nil:
		return j.states(c.States)
	case c.Progress != nil:
		return j.progress(c.Progress)
	case c.Finishes != nil:
		return j.finishes(c.Finishes.Step)
	case c.Returns != nil:
		return j.returns(c.Returns.Step)
	case c.Events != nil:
		return j.events(c.Name, c.Events)
	case c.NoGrowth != nil:
		return j.noGrowth(c.NoGrowth)
	case c.NoResidue != nil:
		return j.noResidue(c.NoResidue)
	case c.NoSpin != nil:
		return j.noSpin(c.NoSpin)
	case c.LogLacks != nil:
		return j.logLacks(c.Name, c.LogLacks)
	case c.NoFDLeak != nil:
		return j.noFDLeak(c.NoFDLeak)
	}
	return j.fewConnects(c.FewConnects)
}

// doubting withholds a pass if the step did not end, or ran under a fault that never took effect.
func (j judge) doubting(c result.Check, step string) result.Check {
	if c.Verdict != result.Pass {
		return c
	}
	if problem := j.problem(); step == "" && problem != "" {
		return inconclusive("the steps did not all run: %s", problem)
	} else if step != "" && j.end(step) == nil {
		return notFinished(step)
	}
	for _, fault := range pick(j.entries, func(e record.Entry) *record.Fault { return e.Fault }) {
		if fault.End && !fault.Fired && (step == "" || j.overlaps(fault.Step, step)) {
			return inconclusive("the fault %s of step %s never took effect", fault.Kind, fault.Step)
		}
	}
	return c
}

func (j judge) overlaps(a, b string) bool { return j.within(a)[b] || j.within(b)[a] }

// within returns the names of a step and of the steps inside it.
func (j judge) within(name string) map[string]bool {
	names := map[string]bool{}
	if step := j.scenario.Step(name); step != nil {
		for _, inner := range step.Flatten() {
			names[inner.Name] = true
		}
	}
	return names
}

func (j judge) master() string { return j.scenario.DefaultMaster() }

func pass(format string, args ...any) result.Check { return verdict(result.Pass, format, args...) }

func fail(format string, args ...any) result.Check { return verdict(result.Fail, format, args...) }

func inconclusive(format string, args ...any) result.Check {
	return verdict(result.Inconclusive, format, args...)
}

func skip(format string, args ...any) result.Check { return verdict(result.Skip, format, args...) }

func notFinished(step string) result.Check { return inconclusive("step %s did not finish", step) }

// verdict takes the first line for the message, and the rest for evidence.
func verdict(v result.Verdict, format string, args ...any) result.Check {
	message, evidence, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	return result.Check{Verdict: v, Message: message, Evidence: strings.TrimSpace(evidence)}
}

// count writes "1 minion" and "2 minions".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
