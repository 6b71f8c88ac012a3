package placement

import (
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// harmless are the functions that, whatever their arguments, run no code and change nothing outside a site's folder.
var harmless = []string{
	"test.ping", "test.echo", "test.arg", "test.sleep", "test.version", "test.true", "test.false", "test.fib",
	"grains.get", "grains.item", "grains.items", "grains.ls", "sys.doc", "sys.list_functions", "saltutil.find_job", "saltutil.running",
	"manage.up", "manage.down", "manage.status", "manage.present", "jobs.active",
}

// Admit refuses the user's code in a site that could not be confined. wayOut names the option that lets it run.
func (s Placement) Admit(wanted *scenario.Scenario, builtIn, withTrees bool, wayOut string) error {
	var code string
	switch {
	case s.Exposed == nil:
	case withTrees:
		code = "your site, states or pillar"
	case !builtIn:
		code = codeIn(wanted)
	}
	if code == "" {
		return nil
	}
	return fmt.Errorf("%s brings %s, and a site of processes cannot be confined here: %s\n"+
		"allow user namespaces or use Docker, as `saltsim doctor` describes; or, where the site may change this machine, use %s",
		wanted.Name, code, firstLine(s.Exposed), wayOut)
}

// codeIn names a part of a scenario that could do anything, or is "". What it does not know to be harmless counts.
func codeIn(s *scenario.Scenario) string {
	if len(s.Files) > 0 {
		return "files of its own"
	}
	for _, node := range s.NodesWith(slices.Concat(scenario.DaemonRoles, scenario.HelperRoles)...) {
		if len(node.Files) > 0 || node.Setup != "" || node.ProxyType != "" {
			return "files or a setup for " + node.Name
		}
		// Text can name a state, a module or a path.
		for option, setting := range node.Config.Map().All() {
			switch setting.(type) {
			case bool, int, int64, float64:
			default:
				return fmt.Sprintf("the option %v of %s", option, node.Name)
			}
		}
	}
	for _, step := range s.AllSteps() {
		if !isHarmless(step) {
			return "the step " + step.Name
		}
	}
	return ""
}

// OnlyLooksUp reports whether a scenario's steps leave states and pillar alone.
func OnlyLooksUp(s *scenario.Scenario) bool {
	return !slices.ContainsFunc(s.AllSteps(), func(step *scenario.Step) bool { return !isHarmless(step) })
}

func isHarmless(step *scenario.Step) bool {
	return step.IsHarmless && !slices.ContainsFunc(step.Functions, func(function string) bool { return !slices.Contains(harmless, function) })
}
