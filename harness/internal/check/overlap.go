package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Overlap bounds how many things are under way at once.
type Overlap struct {
	scenario.Place
	Of      spans    `yaml:"of,required" doc:"A list of [spans](scenarios.md#spans)."`
	AtLeast *float64 `yaml:"at-least" doc:"At some moment there were this many."`
	AtMost  *float64 `yaml:"at-most" doc:"There were never more."`
}

// About implements document.Kind.
func (*Overlap) About() document.About {
	return document.About{Name: "overlap", Doc: "The most commands, jobs or states that were under way at once is within bounds."}
}

// Subject implements scenario.Condition.
func (*Overlap) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (*Overlap) DefaultName() string { return "overlap" }

// Need implements scenario.Condition.
func (c *Overlap) Need(n *scenario.Needs, check *scenario.Check) { c.Of.need(n, check.Name) }

func (c *Overlap) resultSteps() []string { return c.Of.resultSteps() }

func (*Overlap) chart() timeline.Subject { return draw("", timeline.Traffic) }

// Validate implements scenario.Condition.
func (c *Overlap) Validate(v *scenario.Validator, check *scenario.Check) {
	bounds{c.AtLeast, c.AtMost}.validate(v, check)
	if len(c.Of) == 0 || slices.ContainsFunc(c.Of, func(s Span) bool { return s.Event != "" }) {
		v.Problem(check.Line, "overlap: expected spans of steps, jobs or states; an event takes no time")
	}
	c.Of.validate(v, true)
}

func (c *Overlap) judge(j judge, name string) result.Check {
	found, doubt := c.Of.periods(j, name)
	if doubt != "" {
		return inconclusive("%s", doubt)
	}
	all, changes := slices.Concat(found...), map[time.Duration]int{}
	for _, one := range all {
		changes[one.begin]++
		changes[max(one.end, one.begin+1)]--
	}
	underWay, most := 0, 0
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		underWay += changes[at]
		most = max(most, underWay)
	}
	text := fmt.Sprintf("up to %d of %d were under way at once", most, len(all))
	if want := (bounds{c.AtLeast, c.AtMost}); !want.hold(float64(most)) {
		return fail("%s, and that should have been %s", text, want)
	}
	return pass("%s", text)
}
