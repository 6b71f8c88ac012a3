package check

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// Kind is a kind of check that a scenario can ask for.
type Kind interface {
	scenario.Condition
	// judge gives the verdict of the check of that name. The zero Check leaves it out.
	judge(j judge, name string) result.Check
	// chart says what to draw if it fails.
	chart() timeline.Subject
	// resultSteps names the steps on whose commands' results it rests.
	resultSteps() []string
}

// Kinds lists them, in the order of the reference page.
var Kinds = []Kind{
	&AllReturn{}, &Result{}, &States{}, &SameResult{}, &Finishes{}, &Progress{},
	&Events{}, &Returns{}, &Order{}, &Overlap{}, &Duration{}, &Cost{}, &LogHas{}, &LogLacks{}, &NoTracebacks{},
	&NoFDLeak{}, &NoGrowth{}, &NoResidue{}, &NoSpin{}, &FewConnects{}, &Threshold{}, &Alike{},
}

// standard is a check that every scenario gets. Its judge gives the zero Check where it does not apply.
type standard struct {
	scenario.StandardCheck
	judge func(judge) result.Check
}

// The standard checks that come before a scenario's own, and after them.
var (
	opening = []standard{siteCameUp, capacity, fleetSignedIn}
	closing = []standard{siteComplete, stepsRan, noErrors, noCrash, returnsComplete, operationsRan, generatorKeptUp, descriptorsStable, noIdleSpin, cleanShutdown}
)

// Standard lists the standard checks.
func Standard() (all []scenario.StandardCheck) {
	for _, check := range slices.Concat(opening, closing) {
		all = append(all, check.StandardCheck)
	}
	return all
}

// OfStep is embedded by a kind that names its step with the key `step`.
type OfStep struct {
	scenario.Place
	Step string `yaml:"step,required" doc:"The step that it judges."`
}

// Subject implements scenario.Condition.
func (c *OfStep) Subject() string { return c.Step }

// OfResults is embedded by a kind that judges the results of a step's commands.
type OfResults struct{ OfStep }

// Validate implements scenario.Condition.
func (c *OfResults) Validate(v *scenario.Validator, check *scenario.Check) {
	step := v.Step(c.Step)
	if step != nil && !slices.ContainsFunc(step.Flatten(), func(s *scenario.Step) bool { return s.HasResults }) {
		v.Problem(check.Line, "step %s runs no command, so it has no result to judge", step.Name)
	}
}

// Need implements scenario.Condition.
func (*OfResults) Need(*scenario.Needs, *scenario.Check) {}

func (c *OfResults) resultSteps() []string { return []string{c.Step} }

// readsNoResults is embedded by a kind that counts or measures.
type readsNoResults struct{}

func (readsNoResults) resultSteps() []string { return nil }

// ReadsResults reports whether a check may rest on what the commands of its step gave.
func ReadsResults(c scenario.Check) bool { return len(c.Condition.(Kind).resultSteps()) > 0 }

// Charts says which step to mark, and which charts to show, for each of a scenario's own checks that fails.
func Charts(s *scenario.Scenario) map[string]timeline.Subject {
	subjects := map[string]timeline.Subject{}
	for _, c := range s.Checks {
		if subject := c.Condition.(Kind).chart(); subject.Topics != nil {
			subject.Step = c.Step()
			subjects[c.Name] = subject
		}
	}
	return subjects
}

// draw with no topics says that no chart explains the failure.
func draw(node string, topics ...timeline.Topic) timeline.Subject {
	return timeline.Subject{Node: node, Topics: append([]timeline.Topic{}, topics...)}
}
