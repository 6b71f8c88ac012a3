package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

var capacity = standard{
	StandardCheck: scenario.StandardCheck{About: document.About{
		Name: "capacity", Doc: "With `--find-capacity`: at least the first level held. It names the last good level, what broke at the next, and whether the master recovered.",
	}},
	judge: judge.capacity,
}

func (j judge) capacity() result.Check {
	if j.load == nil {
		return result.Check{}
	}
	j.load.judgeStages()
	return j.load.found.check
}

// LevelHolds reports whether the latest stage of a record in the making passes its checks.
func LevelHolds(s *scenario.Scenario, entries record.Entries) bool {
	p, err := newLoadJudge(judge{scenario: s, entries: entries})
	if err != nil || len(p.stages) == 0 {
		return false
	}
	findings := p.findings(p.stages[len(p.stages)-1:])
	return worstOf(findings) == result.Pass || isTooLight(findings)
}

// isTooLight reports whether a level lacks only samples, which a higher one will have.
func isTooLight(findings []finding) bool {
	return worstOf(slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.tooFew })) == result.Pass
}

func worstOf(findings []finding) result.Verdict {
	var verdicts []result.Verdict
	for _, f := range findings {
		verdicts = append(verdicts, f.Verdict)
	}
	return result.Worst(verdicts...)
}

// search is the outcome of stepping up. Its checks are those of the last level that held, or else of the first.
type search struct {
	judged   stretch
	verdicts []result.Verdict
	capacity result.LoadCapacity
	check    result.Check
}

func (p *loadJudge) search() search {
	found := search{judged: p.stages[:1], capacity: result.LoadCapacity{Of: p.setup.Search, Recovery: p.recovery}}
	held, recovery := "no level held", ""
	if p.recovery != nil {
		recovery = "; with the load taken off, " + p.recovery.String()
	}
	for i, one := range p.stages {
		findings := p.findings(stretch{one})
		outcome := worstOf(findings)
		found.verdicts = append(found.verdicts, outcome)
		level, name := p.level(one)
		if outcome == result.Pass {
			found.judged, found.capacity.LastGood, held = p.stages[i:i+1], level, "the last good level is "+name
			continue
		} else if isTooLight(findings) && i < len(p.stages)-1 {
			continue
		}
		findings = slices.DeleteFunc(findings, func(f finding) bool { return f.Verdict != outcome })
		for _, f := range findings {
			found.capacity.Broke = append(found.capacity.Broke, f.Name+": "+f.Message)
		}
		broke := strings.Join(found.capacity.Broke, "\n")
		if outcome == result.Inconclusive {
			found.capacity.Saturated = findings[len(findings)-1].excuse
			found.check = inconclusive("%s; %s could not be judged: %s%s\n%s", held, name, findings[len(findings)-1].Message, recovery, broke)
			return found
		}
		found.capacity.BrokeAt, found.capacity.Saturated = level, p.saturated(one, findings[0].signingIn)
		found.check = judged(i > 0, "%s; %s broke at %s; what saturated: %s%s\n%s", held, findings[0].Name, name, found.capacity.Saturated, recovery, broke)
		if i > 0 && found.capacity.LastGood == 0 {
			found.check.Verdict = result.Inconclusive // The levels before had too few samples.
		}
		return found
	}
	if found.check = pass("nothing broke: %s, which is the highest that was allowed", held); len(p.stages) < p.setup.Levels {
		found.check = inconclusive("%s; the search did not get further", held)
	}
	return found
}

func (p *loadJudge) level(s stage) (level float64, name string) {
	if p.setup.Search == "rate" {
		return s.Scale, fmt.Sprintf("%g times the plan's rates", s.Scale)
	}
	return float64(s.Minions), count(s.Minions, "minion")
}
