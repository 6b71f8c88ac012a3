package check

import (
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Order wants things to end one after the other.
type Order struct {
	Spans spans `yaml:",value" doc:"[SPAN, ...]"`
}

// About implements document.Kind.
func (*Order) About() document.About {
	return document.About{Name: "order", Doc: "All that each [span](scenarios.md#spans) selects had ended before any of the next one did."}
}

// Subject implements scenario.Condition.
func (*Order) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (*Order) DefaultName() string { return "order" }

// Need implements scenario.Condition.
func (c *Order) Need(n *scenario.Needs, check *scenario.Check) { c.Spans.need(n, check.Name) }

func (c *Order) resultSteps() []string { return c.Spans.resultSteps() }

func (*Order) chart() timeline.Subject { return draw("", timeline.Traffic) }

// Validate implements scenario.Condition.
func (c *Order) Validate(v *scenario.Validator, check *scenario.Check) {
	if len(c.Spans) < 2 {
		v.Problem(check.Line, "order: expected two spans or more")
	}
	c.Spans.validate(v, true)
}

func (c *Order) judge(j judge, name string) result.Check {
	found, doubt := c.Spans.periods(j, name)
	if doubt != "" {
		return inconclusive("%s", doubt)
	}
	names := []string{c.Spans[0].String()}
	for i := 1; i < len(found); i++ {
		if lead := slices.MaxFunc(found[i-1], byEnd).end - slices.MinFunc(found[i], byEnd).end; lead >= 0 {
			return fail("%s ended %s before %s, and should have ended after it", c.Spans[i], roughly(lead), c.Spans[i-1])
		}
		names = append(names, c.Spans[i].String())
	}
	return pass("they ended in order: %s", strings.Join(names, ", "))
}
