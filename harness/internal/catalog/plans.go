package catalog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/scenarios/plans"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// SelectPlan resolves the name of a preset, or a file.
func SelectPlan(selector string) (Entry, error) {
	source := Source{Path: "scenarios/plans/" + selector + ".yaml"}
	_, statErr := os.Stat(selector)
	var err error
	switch {
	case slices.Contains(plans.Names(), selector):
		source.Text, err = plans.FS.ReadFile(selector + ".yaml")
	case statErr == nil, strings.ContainsAny(selector, "./"):
		source, err = ReadSource(selector)
	default:
		err = suggest.Unknown("plan", selector, plans.Names())
	}
	if err != nil {
		return Entry{}, err
	}
	s, err := source.Load(nil)
	if err == nil && len(plan.StepsOf(s)) == 0 {
		err = fmt.Errorf("%s has no load step; saltsim run plays such a scenario", selector)
	}
	return Entry{Scenario: s, Source: source, ByName: true}, err
}

// FitsDeployment says why a plan may not run against a master that saltsim did not start. It goes by what is
// allowed, so that a new kind of step or fault is refused until someone has thought about it.
func FitsDeployment(s *scenario.Scenario) error {
	var problems []error
	for _, step := range s.AllSteps() {
		if len(step.Faults) > 0 {
			problems = append(problems, fmt.Errorf("step %s has faults, and saltsim causes none in a deployment that it did not start", step.Name))
		} else if !step.LeavesMasterAlone || step.Exits != "" {
			problems = append(problems, fmt.Errorf("step %s acts on the master, and in a deployment that saltsim did not start it runs only load and idle steps", step.Name))
		}
	}
	if len(s.Nodes) > 2+len(s.NodesWith(scenario.API)) {
		problems = append(problems, errors.New("a plan for a running deployment has a master, a fleet and at most an api as its nodes"))
	}
	for _, c := range s.Checks {
		if _, isThreshold := c.Condition.(*check.Threshold); !isThreshold {
			problems = append(problems, fmt.Errorf("check %s needs a master that saltsim starts; a running deployment is judged by thresholds", c.Name))
		}
	}
	return errors.Join(problems...)
}

const calibrationPath = "calibration/calibrate.yaml"

// Calibration is the scenario of saltsim calibrate.
func Calibration() (Entry, error) {
	text, err := fixtures.FS.ReadFile(calibrationPath)
	if err != nil {
		return Entry{}, err
	}
	source := Source{Path: calibrationPath, Text: text}
	s, err := source.Load(nil)
	return Entry{Scenario: s, Source: source, ByName: true}, err
}

// IsCalibration reports whether an entry is that one.
func IsCalibration(entry Entry) bool {
	return entry.Source.Path == calibrationPath && entry.Source.Dir == ""
}
