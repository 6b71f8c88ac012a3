package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/explore/schedule"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Format is the version of explore.json that this release writes.
const Format = 1

// Report is the content of explore.json.
type Report struct {
	Format       int       `json:"format"`
	Seed         uint64    `json:"seed"`
	Seconds      float64   `json:"seconds"`
	Schedules    int       `json:"schedules"`
	Inconclusive int       `json:"inconclusive"`
	Findings     []Finding `json:"findings"`
	// Unconfirmed are failures that did not show again.
	Unconfirmed []Finding `json:"unconfirmed,omitempty"`
	// Known counts the schedules that showed each known signature, and Reached those that got to each situation.
	Known   map[string]int `json:"known,omitempty"`
	Reached map[string]int `json:"reached"`
	// Doubts says why each inconclusive schedule is.
	Doubts []string `json:"doubts,omitempty"`
}

func newReport(seed uint64) Report {
	r := Report{Format: Format, Seed: seed, Findings: []Finding{}, Known: map[string]int{}, Reached: map[string]int{}}
	situations := slices.Concat(schedule.Topologies, []string{"zeromq", "tcp", hitJob, hitSignIn, hitReconnection, overlapped})
	for _, fault := range schedule.FaultNames() {
		situations = append(situations, tookEffect(fault))
	}
	for _, purpose := range []schedule.Purpose{schedule.Traffic, schedule.Trouble, schedule.Proof} {
		for _, name := range schedule.Operations(purpose) {
			situations = append(situations, operation(name))
		}
	}
	for _, situation := range situations {
		r.Reached[situation] = 0
	}
	return r
}

func operation(name string) string { return "the operation " + name }

func (r *Report) count(s schedule.Schedule, p played) {
	r.Schedules++
	if p.verdict != result.Pass && p.verdict != result.Fail {
		why, _, _ := strings.Cut(p.broken.Message, "\n")
		r.Inconclusive, r.Doubts = r.Inconclusive+1, append(r.Doubts, fmt.Sprintf("%s, %s: %s", p.outcome.Name, p.broken.Name, why))
		return
	}
	reached := append(p.reached, s.Site.Topology, s.Site.Transport)
	_, stoppedAt := schedule.Invariant(p.broken.Name)
	for _, move := range s.Moves {
		if _, listed := r.Reached[operation(move.Kinds[0])]; listed && (p.verdict == result.Pass || stoppedAt == 0 || move.Number <= stoppedAt) {
			reached = append(reached, operation(move.Kinds[0]))
		}
	}
	for _, situation := range slices.Compact(slices.Sorted(slices.Values(reached))) {
		r.Reached[situation]++
	}
}

// Summary is the verdict on the whole. A failure that did not replay counts as no verdict.
func (r Report) Summary() result.Check {
	unjudged := r.Inconclusive + len(r.Unconfirmed)
	c := result.Check{Name: "nothing-new", Verdict: result.Pass, Evidence: strings.Join(r.Doubts, "\n"), Message: fmt.Sprintf(
		"%s in %s with seed %d; %d inconclusive, %d that failed but did not replay, %d of known signatures",
		result.Count(len(r.Findings), "finding"), result.Count(r.Schedules, "schedule"), r.Seed, r.Inconclusive, len(r.Unconfirmed), len(r.Known))}
	if len(r.Findings) > 0 {
		c.Verdict = result.Fail
	} else if r.Schedules == 0 || 4*unjudged > r.Schedules {
		c.Verdict = result.Inconclusive
	}
	return c
}

// Unreached lists the situations that no schedule got to.
func (r Report) Unreached() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Reached)), func(situation string) bool { return r.Reached[situation] > 0 })
}

// Outcomes are the scenarios of result.json: each finding, and then the exploration with its tally.
func (r Report) Outcomes() (outcomes []result.Scenario) {
	for _, finding := range r.Findings {
		outcomes = append(outcomes, finding.outcome)
	}
	whole := result.Scenario{Name: "explore", Verdict: r.Summary().Verdict, Seconds: r.Seconds, Checks: []result.Check{r.Summary()}}
	for _, situation := range slices.Sorted(maps.Keys(r.Reached)) {
		c := result.Check{Name: situation, Verdict: result.Pass, Message: "reached by " + result.Count(r.Reached[situation], "schedule")}
		if r.Reached[situation] == 0 {
			c.Verdict, c.Message = result.Skip, "not reached"
		}
		whole.Checks = append(whole.Checks, c)
	}
	for _, f := range r.Unconfirmed {
		whole.Warnings = append(whole.Warnings, fmt.Sprintf("%s: it failed once and not again: %s", f.Scenario, f.Sentence))
	}
	return append(outcomes, whole)
}
