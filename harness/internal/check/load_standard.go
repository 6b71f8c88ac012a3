package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/sim/x/document"
)

// The names of the standard checks of a scenario with a load step.
const (
	fleetSignedInName   = "fleet-signed-in"
	operationsRanName   = "operations-ran"
	generatorKeptUpName = "generator-kept-up"
)

var (
	fleetSignedIn = underLoad(fleetSignedInName, "Each stage got its fleet.", false)
	operationsRan = underLoad(operationsRanName, "Nothing failed, gave an error or was dropped, except where a threshold sets its own limit or the "+
		"profile's `fails` asks for it. It is inconclusive if no operation ran and no threshold was judged.", true)
	generatorKeptUp = underLoad(generatorKeptUpName, "The generator did not saturate first. Otherwise the run is inconclusive.", false)
)

func underLoad(name, doc string, waivable bool) standard {
	return standard{
		StandardCheck: scenario.StandardCheck{Waivable: waivable, About: document.About{Name: name, Doc: "Under load: " + strings.ToLower(doc[:1]) + doc[1:]}},
		judge: func(j judge) result.Check {
			if j.load == nil {
				return result.Check{}
			}
			return j.load.finding(name)
		},
	}
}

func (s stretch) fleetSignedIn() finding {
	for _, one := range s {
		if one.Joined >= one.Minions {
			continue
		}
		text := fmt.Sprintf("only %d of %d minions signed in%s", one.Joined, one.Minions, because(stretch{one}.operation(plan.SignInOperation).failure))
		// If nobody got in, the master's capacity is not what was seen.
		if one.Cut || one.Joined == 0 {
			return finding{Check: inconclusive("%s", text)}
		}
		return finding{Check: fail("%s", text), overload: true, signingIn: true}
	}
	return finding{Check: pass("%s signed in", count(s.largestFleet(), "minion"))}
}

func (s stretch) largestFleet() (joined int) {
	for _, one := range s {
		joined = max(joined, one.Joined)
	}
	return joined
}

// class is one of the five that each expected return falls into.
type class struct {
	figure, phrase string
	count          int
	missing        bool
}

func classesOf(r record.LoadReturns) []class {
	lost := "lost on the way to the caller"
	if r.Unacknowledged > 0 {
		lost += fmt.Sprintf(" (the master had not acknowledged %d)", r.Unacknowledged)
	}
	return []class{
		{"delivered", "delivered", r.Delivered, false},
		{"never-received", "never received by the minion", r.NeverReceived, true},
		{"unanswered", "unanswered", r.Unanswered, true},
		{"doubled", "doubled", r.Doubled, false},
		{"lost", lost, r.Lost, true},
	}
}

// limited reports whether a threshold sets its own bound on a figure, in place of the standard check's zero.
func (p *loadJudge) limited(step string, subjects []string, figures ...string) bool {
	return slices.ContainsFunc(p.limits, func(t limit) bool {
		return (t.Step == "" || t.Step == step) && slices.Contains(subjects, t.Subject) && slices.Contains(figures, t.Figure)
	})
}

func (p *loadJudge) returnsAccounted(s stretch) finding {
	returns, example := s.returns()
	if returns.Expected() == 0 {
		return finding{Check: skip("no job was published")}
	}
	var parts []string
	for _, c := range classesOf(returns) {
		if c.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.count, c.phrase))
		}
	}
	text := fmt.Sprintf("of %s, %s", count(returns.Expected(), "return"), strings.Join(parts, ", "))
	resent := s.resentReturns()
	if resent > 0 {
		text += fmt.Sprintf("; minions sent a return again %s", count(resent, "time"))
	}
	found := finding{Check: pass("%s", text), overload: true}
	for _, one := range s {
		for _, c := range classesOf(one.Returns)[1:] {
			figures := []string{c.figure, "delivered"}
			if c.missing {
				figures = append(figures, "missing")
			}
			if c.count > 0 && !p.limited(one.step, []string{plan.ReturnsSubject}, figures...) {
				found.Check, found.overload = fail("%s\n%s", text, example), found.overload && (c.missing || resent > 0)
			}
		}
	}
	return found
}

// resentReturns is how overload doubles returns.
func (s stretch) resentReturns() int {
	byCommand, _ := s.resent()
	return byCommand["_return"]
}

// operationsRan leaves a job's returns to returnsAccounted.
func (p *loadJudge) operationsRan(s stretch) finding {
	total := 0
	for _, one := range s {
		for _, op := range one.Operations {
			declared, subjects := p.declared(op.Name), []string{op.Name, plan.OperationsSubject}
			if declared == nil && op.Name != plan.PublishOperation {
				continue
			}
			isJob := declared != nil && declared.Job != nil
			if op.Failed > 0 && !isJob && !p.limited(one.step, subjects, "failed") {
				return finding{Check: fail("%s: %d of %d failed%s", op.Name, op.Failed, op.Count, because(op.Failure)), overload: true}
			}
			if errors := op.Errors - op.Simulated; errors > 0 && !p.limited(one.step, subjects, "errors") {
				return finding{Check: fail("%s: %d of %d returned an error%s", op.Name, errors, op.Count, because(op.Error))}
			}
			if op.Dropped > 0 && !p.limited(one.step, subjects, "dropped") {
				return finding{Check: fail("%s: %d of %d were dropped, since too many were under way or their minion was offline",
					op.Name, op.Dropped, op.Count+op.Dropped+op.Skipped), overload: true}
			}
			if declared != nil {
				total += op.Count
			}
		}
	}
	if total == 0 && len(plan.OperationsOf(p.scenario)) > 0 && !p.judgesAThreshold(s) {
		return finding{Check: inconclusive("none of the plan's operations was run, and no threshold was judged")}
	} else if total == 0 {
		return finding{Check: skip("no operation was run")}
	}
	return finding{Check: pass("%s ran, with no failure, error or dropped start that a threshold does not allow", count(total, "operation"))}
}

func (p *loadJudge) judgesAThreshold(s stretch) bool {
	return slices.ContainsFunc(p.limits, func(t limit) bool { return p.threshold(t, s).Verdict != result.Skip })
}

// shortfall says how the generator failed to offer the load that was asked for, or is "".
func (s stretch) shortfall() string {
	exhausted, skipped := "", 0
	for _, one := range s {
		exhausted = cmp.Or(exhausted, one.Exhausted)
		for _, op := range one.Operations {
			skipped += op.Skipped
		}
	}
	switch {
	case exhausted != "":
		return "the generator saturated first" + because(exhausted)
	case skipped > 0:
		return "the generator saturated first: it fell behind its schedule and missed " + count(skipped, "start")
	}
	return ""
}
