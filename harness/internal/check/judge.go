// Package check judges a record. Each kind of check has a file: its fields, their validation, what must be recorded,
// and how it is judged. Every check is a pure function of the record, and none knows which target ran.
package check

import (
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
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
	// load is nil unless the scenario has a load step.
	load *loadJudge
}

func newJudge(s *scenario.Scenario, entries record.Entries) (j judge, err error) {
	j = judge{scenario: s, entries: entries}
	j.ledger = sync.OnceValue(func() *record.Ledger { return j.keepLedger() })
	j.mishaps = sync.OnceValue(func() *mishaps { return j.findMishaps() })
	if len(plan.StepsOf(s)) > 0 {
		j.load, err = newLoadJudge(j)
	}
	return j, err
}

// Judge gives the verdicts of a scenario's own checks, and of the standard ones, on a record of it.
func Judge(r *record.Record, played *scenario.Scenario) (result.Scenario, error) {
	j, err := newJudge(withValues(withStandIns(played, r.Entries), r.Entries), r.Entries)
	if err != nil {
		return result.Scenario{}, err
	}
	outcome := result.Scenario{Name: played.Name, Runtime: r.Header.Runtime, Target: r.Header.Target, Defect: r.Header.Defect}
	hidden, doubtSpace := j.hiddenIn(r.Header), j.spaceDoubt()
	var verdicts []result.Verdict
	for name, c := range j.verdicts {
		if c.Verdict == "" {
			continue
		}
		c = doubtSpace(hidden.correct(name, c))
		if reason, waived := played.Waive[name]; waived {
			c = skip("waived: %s", reason)
		}
		c.Name, c.Transport = name, r.Header.Transport
		outcome.Checks, verdicts = append(outcome.Checks, c), append(verdicts, c.Verdict)
	}
	outcome.Verdict, outcome.Warnings, outcome.Seconds = result.Worst(verdicts...), j.warnings(), r.Entries.Last().At.Seconds()
	outcome.Minions, outcome.RealMinions = j.signedIn()
	outcome.Version = j.versions()
	if j.load != nil {
		j.load.addFigures(&outcome)
	}
	j.addCalibration(&outcome, r.Header.Transport)
	return outcome, r.Entries.Err()
}

// verdicts goes through the checks by name, in the order in which they are shown.
func (j judge) verdicts(yield func(string, result.Check) bool) {
	// Of a site that never came up there is only that to say.
	if !j.wasPlayed() {
		yield(SiteCameUp, j.siteCameUp())
		return
	}
	each := func(checks []standard) bool {
		return !slices.ContainsFunc(checks, func(c standard) bool { return !yield(c.Name, c.judge(j)) })
	}
	if !each(opening) {
		return
	}
	for _, c := range slices.Concat(j.scenario.Checks, j.askedThresholds()) {
		if !yield(c.Name, j.judgeOwn(c)) {
			return
		}
	}
	each(closing)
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

// versions lists the Salts that ran, of which most runs have one.
func (j judge) versions() string {
	var versions []string
	for _, start := range j.starts() {
		if start.Version != "" && !slices.Contains(versions, start.Version) {
			versions = append(versions, start.Version)
		}
	}
	return strings.Join(versions, " and ")
}

func (j judge) master() string { return j.scenario.DefaultMaster() }

// IsOfIdleFault reports whether a check is in doubt only because a fault met nothing to act on.
func IsOfIdleFault(c result.Check) bool {
	return c.Verdict == result.Inconclusive && strings.HasSuffix(c.Message, "never took effect")
}
