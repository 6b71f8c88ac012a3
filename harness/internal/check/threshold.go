package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Threshold bounds a figure of the load steps.
type Threshold struct {
	readsNoResults
	Limit plan.Threshold `yaml:",value" doc:"LIMIT"`
}

// About implements document.Kind.
func (*Threshold) About() document.About {
	return document.About{Name: "threshold", Doc: "A figure of the load steps keeps to a [limit](load-test.md#thresholds), such as `ping.p99 < 2s`."}
}

// Subject implements scenario.Condition.
func (*Threshold) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (c *Threshold) DefaultName() string { return c.Limit.Text }

// Validate implements scenario.Condition.
func (c *Threshold) Validate(v *scenario.Validator, check *scenario.Check) {
	if c.Limit.Text == "" {
		return
	}
	if err := c.Limit.Fits(v.Scenario); err != nil {
		v.Problem(check.Line, "threshold %s: %v", c.Limit.Text, err)
	}
}

// Need implements scenario.Condition.
func (*Threshold) Need(*scenario.Needs, *scenario.Check) {}

// chart leaves the choice to the report, which goes by the figure's name.
func (*Threshold) chart() timeline.Subject { return timeline.Subject{} }

// judge leaves out a threshold that one of the command line has replaced.
func (*Threshold) judge(j judge, name string) result.Check { return j.load.finding(name) }

// askedThresholds are those that the command line added.
func (j judge) askedThresholds() (checks []scenario.Check) {
	if j.load == nil {
		return nil
	}
	for _, t := range j.load.limits {
		if t.asked && !slices.ContainsFunc(j.scenario.Checks, func(c scenario.Check) bool { return c.Name == t.name }) {
			checks = append(checks, scenario.Check{Name: t.name, Condition: &Threshold{Limit: *t.Threshold}})
		}
	}
	return checks
}

// limit is a threshold of the plan or of the command line.
type limit struct {
	*plan.Threshold
	name string
	// asked is set for one of the command line, which is never passed over.
	asked bool
}

// threshold judges one over some stages. What was not measured never passes.
func (p *loadJudge) threshold(t limit, s stretch) finding {
	s = s.of(t.Step)
	switch why := p.leftOut(t.Threshold, s); {
	case len(s) == 0:
		return finding{Check: inconclusive("the load step did not run")}
	case why != "" && t.asked:
		return finding{Check: inconclusive("not measured: %s", why)}
	case why != "":
		return finding{Check: skip("not measured: %s", why)}
	case t.IsOfDaemon() && s.unread(t.Subject, t.Unit) != "":
		return finding{Check: inconclusive("not measured: %s", s.unread(t.Subject, t.Unit))}
	case t.IsGrowth():
		return finding{Check: growthThreshold(t.Threshold, s[len(s)-1])}
	case t.IsOfDaemon():
		return finding{Check: resource(t.Threshold, s)}
	case t.Figure == plan.ResentFigure:
		byCommand, total := s.resent()
		return finding{Check: judged(t.Holds(float64(total)), "minions sent %s again%s", count(total, "request"), because(result.Commonest(byCommand))), overload: true}
	case t.Subject == plan.ReturnsSubject:
		return returnsThreshold(t.Threshold, s)
	}
	op := s.operation(t.Subject)
	if t.Subject == plan.OperationsSubject {
		for _, each := range s.operations() {
			if p.declared(each.Name) != nil {
				op.Add(each.LoadCounts)
				op.failure, op.firstError = cmp.Or(op.failure, each.failure), cmp.Or(op.firstError, each.firstError)
			}
		}
	}
	found := operationThreshold(t.Threshold, op, s[len(s)-1].Minions)
	found.signingIn = t.Subject == plan.SignInOperation || t.Subject == plan.AuthOperation
	return found
}

// leftOut says why a threshold's subject was not run, or is "".
func (p *loadJudge) leftOut(t *plan.Threshold, s stretch) string {
	if t.IsOfDaemon() && p.setup.Deployment != "" && !slices.Contains(nodesOf(s.intervals()), t.Subject) {
		return "a daemon's resources: " + needsPID
	}
	ofJobs := t.Subject == plan.ReturnsSubject || t.Subject == plan.PublishOperation
	if returns, _ := s.returns(); ofJobs && returns.Expected() > 0 || s.operation(t.Subject).due() > 0 {
		return ""
	}
	for _, one := range s {
		for _, why := range one.LeftOut {
			name, _, _ := strings.Cut(why, ":")
			if op := p.declared(name); name == strings.TrimSuffix(t.Subject, plan.AllSuffix) || ofJobs && op != nil && op.Job != nil {
				return why
			}
		}
	}
	return ""
}

// unread says why a daemon's figures of some unit could not be read, or is "".
func (s stretch) unread(node string, unit plan.Unit) string {
	ofMemory := unit == plan.Bytes || unit == plan.BytesPerHour
	for _, c := range changesOf(s.intervals(), node) {
		for _, p := range c.after.Processes {
			switch {
			case unit == plan.Cores:
			case ofMemory && p.MemoryUnread:
				return fmt.Sprintf("the memory of %s: %s", node, needsPtrace)
			case !ofMemory && p.DescriptorsUnread:
				return fmt.Sprintf("the descriptors of %s: %s", node, needsPtrace)
			}
		}
	}
	return ""
}

const needsPtrace = "for a process that has changed its user, or is another user's, Linux shows this only to root with CAP_SYS_PTRACE"

func judged(holds bool, format string, args ...any) result.Check {
	if holds {
		return pass(format, args...)
	}
	return fail(format, args...)
}

func operationThreshold(t *plan.Threshold, op *operation, minions int) finding {
	answered := op.Count - op.Failed
	succeeded := answered - op.Errors
	switch t.Figure {
	case "count":
		return finding{Check: judged(t.Holds(float64(succeeded)), "%s succeeded %s", op.Name, count(succeeded, "time"))}
	case "per-minion":
		each := ratio(float64(succeeded), float64(minions))
		return finding{Check: judged(t.Holds(each), "%s succeeded %.3g times per minion: %d for %d", op.Name, each, succeeded, minions)}
	case "rate":
		return finding{Check: judged(t.Holds(op.perSecond()), "%s succeeded %.4g times a second", op.Name, op.perSecond()), overload: !t.IsCeiling()}
	}
	if op.due() == 0 || op.Count == 0 && t.Figure != "dropped" {
		return finding{Check: inconclusive("no %s ended, so there is nothing to judge", op.Name)}
	}
	switch t.Figure {
	case "failed":
		return finding{Check: judgeCount(t, op.Failed, op.Count, "failed"+because(op.failure)), overload: true}
	case "errors":
		return finding{Check: judgeCount(t, op.Errors, op.Count, "returned an error"+because(op.firstError))}
	case "dropped":
		return finding{Check: judgeCount(t, op.Dropped+op.Skipped, op.due(), "were dropped"), overload: true}
	}
	if op.tooFewFor(t) {
		return finding{tooFew: true, Check: inconclusive("%s needs at least %d samples, and %s has %d, the slowest of %s; run for longer, or limit %[3]s.max",
			t.Figure, samplesFor(t.Percentile), op.Name, op.Count, result.Latency(op.percentile(100)))}
	}
	// No limit is long enough for an operation that never succeeded.
	if rank := int(math.Ceil(t.Percentile / 100 * float64(op.Count))); rank > answered && t.IsCeiling() {
		return finding{Check: fail("%s has no %s, since %d of %d failed%s", op.Name, t.Figure, op.Failed, op.Count, because(op.failure)), overload: true}
	}
	latency := op.percentile(t.Percentile)
	found := finding{Check: judged(t.Holds(latency), "%s of %s was %s in %s", t.Figure, op.Name, result.Latency(latency), count(op.Count, "operation"))}
	if t.IsCeiling() {
		found.overload, found.latency, found.limit = true, latency, t.Limit
	}
	return found
}

func because(why string) string {
	if why == "" {
		return ""
	}
	return " (" + strings.ReplaceAll(why, "\n", " ") + ")"
}

func judgeCount(t *plan.Threshold, part, whole int, what string) result.Check {
	value := float64(part)
	if t.Share {
		value /= float64(whole)
	}
	return judged(t.Holds(value), "%d of %d %s", part, whole, what)
}

func returnsThreshold(t *plan.Threshold, s stretch) finding {
	returns, example := s.returns()
	if returns.Expected() == 0 {
		return finding{Check: inconclusive("no job was published, so there is nothing to judge")}
	}
	part := 0
	for _, class := range classesOf(returns) {
		if class.figure == t.Figure || t.Figure == "missing" && class.missing {
			part += class.count
		}
	}
	found := finding{Check: judgeCount(t, part, returns.Expected(), "returns were "+strings.ReplaceAll(t.Figure, "-", " ")), overload: t.Figure != "doubled" || s.resentReturns() > 0}
	if found.Verdict == result.Fail {
		found.Evidence = example
	}
	return found
}

func resource(t *plan.Threshold, s stretch) result.Check {
	for _, daemon := range s.daemons() {
		switch {
		case daemon.Node != t.Subject:
		case t.Unit == plan.Cores:
			return judged(t.Holds(daemon.CPU), "%s used %s of a core", daemon.Node, percent(daemon.CPU))
		case t.Unit == plan.Bytes:
			return judged(t.Holds(float64(daemon.Memory)), "%s used up to %s", daemon.Node, result.Memory(daemon.Memory))
		default:
			return judged(t.Holds(float64(daemon.Descriptors)), "%s held up to %s", daemon.Node, count(daemon.Descriptors, "descriptor"))
		}
	}
	return inconclusive("%s was not sampled", t.Subject)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
