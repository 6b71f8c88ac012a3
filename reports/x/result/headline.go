package result

import (
	"fmt"
	"slices"
	"strings"
)

// Headline says in a sentence how the run went.
func (r Run) Headline() string {
	noun, verdicts := "scenario", []Verdict(nil)
	for _, s := range r.Scenarios {
		if verdicts = append(verdicts, s.Verdict); s.Variant != "" {
			noun = "run"
		}
	}
	if len(r.Scenarios) == 1 && r.Scenarios[0].Verdict != Skip {
		return r.Scenarios[0].Headline()
	}
	return tally(noun, verdicts)
}

// Headline counts the scenario's checks by verdict.
func (s Scenario) Headline() string {
	var verdicts []Verdict
	for _, c := range s.Checks {
		verdicts = append(verdicts, c.Verdict)
	}
	return tally("check", verdicts)
}

// tally writes "2 of 9 checks failed, 1 inconclusive".
func tally(noun string, verdicts []Verdict) string {
	count := map[Verdict]int{}
	for _, v := range verdicts {
		count[v]++
	}
	if len(verdicts) != 1 {
		noun += "s"
	}
	var parts []string
	for _, v := range []Verdict{Fail, Inconclusive, Pass, Skip} {
		word := map[Verdict]string{Fail: "failed", Inconclusive: "inconclusive", Pass: "passed", Skip: "skipped"}[v]
		switch n := count[v]; {
		case n == 0, v == Pass && len(parts) > 0:
		case len(parts) > 0:
			parts = append(parts, fmt.Sprintf("%d %s", n, word))
		case n == len(verdicts) && n > 1:
			parts = append(parts, fmt.Sprintf("All %d %s %s", n, noun, word))
		default:
			parts = append(parts, fmt.Sprintf("%d of %d %s %s", n, len(verdicts), noun, word))
		}
	}
	if len(parts) == 0 {
		return "Nothing was judged"
	}
	return strings.Join(parts, ", ")
}

// Findings are the checks that gave a scenario a verdict other than a pass, each name once. After a failure, the
// inconclusive checks are mostly its consequence.
func (s Scenario) Findings() []Check {
	var findings []Check
	for _, c := range s.Checks {
		if c.Verdict == s.Verdict && c.Verdict != Pass && !slices.ContainsFunc(findings, func(f Check) bool { return f.Name == c.Name }) {
			findings = append(findings, c)
		}
	}
	// Why the steps did not all run explains the doubt of every other check.
	if i := slices.IndexFunc(findings, func(c Check) bool { return c.Name == "steps-ran" }); i >= 0 && s.Verdict == Inconclusive {
		return findings[i : i+1]
	}
	return findings
}

// Gravity orders verdicts for a reader: failures first, skips last.
func Gravity(a, b Verdict) int {
	order := []Verdict{Fail, Inconclusive, Pass, Skip}
	return slices.Index(order, a) - slices.Index(order, b)
}

// Salt names what the scenario ran on.
func (s Scenario) Salt() string {
	name := s.Target
	if s.Load != nil && s.Load.Deployment != "" {
		name = "the master at " + s.Load.Deployment
		if s.Version != "" {
			name += ", version " + s.Version
		}
	} else if s.Target == "go" {
		name = "saltgo"
	} else if version, _, _ := strings.Cut(s.Version, " "); version != "" {
		name = "Salt " + version
	}
	if s.Defect != "" {
		name += " with the defect " + s.Defect
	}
	return name
}
