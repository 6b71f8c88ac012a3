package scenario

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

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
	if err == nil && !s.IsPlan() {
		err = fmt.Errorf("%s has no load step; saltsim run plays such a scenario", selector)
	}
	return Entry{Scenario: s, Source: source, ByName: true}, err
}

// JobClients lists the client of each job of the load steps; "" is the best at hand.
func (s *Scenario) JobClients() []string {
	var clients []string
	for _, op := range s.LoadOperations() {
		if op.Job != nil {
			clients = append(clients, op.Job.Client)
		}
	}
	return clients
}

// FitsDeployment says why a plan may not run against a master that saltsim did not start. It goes by what is
// allowed, so that a new kind of step or fault is refused until someone has thought about it.
func (s *Scenario) FitsDeployment() error {
	var problems []error
	for _, step := range s.AllSteps() {
		faults := step.Faults
		faults.Place = Place{}
		if !reflect.ValueOf(faults).IsZero() {
			problems = append(problems, fmt.Errorf("step %s has faults, and saltsim causes none in a deployment that it did not start", step.Name))
		} else if step.Load == nil && step.Idle == nil && len(step.Inner()) == 0 || step.Exits != "" {
			problems = append(problems, fmt.Errorf("step %s acts on the master, and in a deployment that saltsim did not start it runs only load and idle steps", step.Name))
		}
	}
	if len(s.Nodes) > 2+len(s.NodesWith(API)) {
		problems = append(problems, errors.New("a plan for a running deployment has a master, a fleet and at most an api as its nodes"))
	}
	for _, check := range s.Checks {
		if check.Threshold == nil {
			problems = append(problems, fmt.Errorf("check %s needs a master that saltsim starts; a running deployment is judged by thresholds", check.Name))
		}
	}
	return errors.Join(problems...)
}
