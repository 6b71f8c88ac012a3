package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Duration sets how long something took against a control.
type Duration struct {
	scenario.Place
	Of      Span     `yaml:"of,required" doc:"A [span](scenarios.md#spans)."`
	Against Span     `yaml:"against,required" doc:"The control, from the same run."`
	AtLeast *float64 `yaml:"at-least" doc:"The shortest took at least this many times the shortest control."`
	AtMost  *float64 `yaml:"at-most" doc:"The longest took at most this many times the longest control."`
}

// About implements document.Kind.
func (*Duration) About() document.About {
	return document.About{Name: "duration", Doc: "Something took about as long as a control, so that a slow machine does not decide."}
}

// Subject implements scenario.Condition.
func (*Duration) Subject() string { return "" }

// DefaultName implements scenario.Named.
func (*Duration) DefaultName() string { return "duration" }

// Need implements scenario.Condition.
func (c *Duration) Need(n *scenario.Needs, check *scenario.Check) { c.both().need(n, check.Name) }

func (c *Duration) resultSteps() []string { return c.both().resultSteps() }

func (*Duration) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *Duration) both() spans { return spans{c.Of, c.Against} }

// Validate implements scenario.Condition.
func (c *Duration) Validate(v *scenario.Validator, check *scenario.Check) {
	bounds{c.AtLeast, c.AtMost}.validate(v, check)
	if c.Of.Event != "" || c.Against.Event != "" {
		v.Problem(check.Line, "duration: an event takes no time; use the step that waits for it")
	}
	c.both().validate(v, false)
}

func (c *Duration) judge(j judge, name string) result.Check {
	found, doubt := c.both().periods(j, name)
	if doubt != "" {
		return inconclusive("%s", doubt)
	}
	var lengths [2][]time.Duration
	for i, own := range found {
		for _, one := range own {
			lengths[i] = append(lengths[i], one.length())
		}
	}
	var verdict result.Check
	for _, side := range []struct {
		want    bounds
		extreme func([]time.Duration) time.Duration
	}{{bounds{least: c.AtLeast}, slices.Min[[]time.Duration]}, {bounds{most: c.AtMost}, slices.Max[[]time.Duration]}} {
		took, control := side.extreme(lengths[0]), side.extreme(lengths[1])
		ratio := took.Seconds() / control.Seconds()
		text := fmt.Sprintf("%s took %s, %.1f times the %s of %s", c.Of, roughly(took), ratio, roughly(control), c.Against)
		switch {
		case side.want == bounds{}:
		case control <= 0:
			return inconclusive("the control, %s, took no time", c.Against)
		case !side.want.hold(ratio):
			return fail("%s, and that should have been %s", text, side.want)
		default:
			verdict = pass("%s", text)
		}
	}
	return verdict
}
