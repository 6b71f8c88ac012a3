package own

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
)

// addedTo are the lists in which a scenario's items join the site's, where any other list replaces it.
var addedTo = []string{"reactor", "engines", "ext_pillar", "runner_dirs"}

// Furnish lays the site's options below those of a scenario's nodes. A built-in scenario may use any of salt-api's clients.
func (s *Site) Furnish(of *scenario.Scenario, cast Cast, builtIn bool) {
	for _, node := range of.NodesWith(scenario.Master) {
		options := s.masterOptions(of)
		if builtIn {
			options.Delete("netapi_enable_clients")
		}
		// The options of those that share the master's file would otherwise lie below the site's.
		for _, guest := range of.NodesWith(scenario.API, scenario.Syndic) {
			if of.HostOf(guest) == node.Name {
				scenario.Overlay(options, guest.Config.Map())
			}
		}
		furnish(of, node, options)
	}
	for _, node := range of.NodesWith(scenario.Minion, scenario.Fleet) {
		// A profile's own options lie between the site's and the node's, so such a fleet gets the site's apart.
		if node.Profile == "" {
			furnish(of, node, s.MinionOptions(cast.Real[node.Name]))
		}
	}
}

func furnish(of *scenario.Scenario, node scenario.Node, options *value.Map) {
	lists := value.NewMap()
	for _, name := range addedTo {
		if own, isList := node.Config.Map().At(name).([]any); isList {
			lists.Set(name, slices.Concat(items(options.At(name)), own))
		}
	}
	scenario.Overlay(options, node.Config.Map())
	replace(options, lists)
	node.Config.Value = options
	of.Nodes[node.Name] = node
}

// MinionOptions are the site's, with a minion's grains over any that they set.
func (s *Site) MinionOptions(member Member) *value.Map {
	options := value.Clone(s.Minion.Options).(*value.Map)
	if member.Grains != nil {
		grains, _ := options.At("grains").(*value.Map)
		grains = cmp.Or(grains, value.NewMap())
		replace(grains, value.Clone(member.Grains).(*value.Map))
		options.Set("grains", grains)
	}
	return options
}

// masterOptions put the scenario's trees before the site's.
func (s *Site) masterOptions(of *scenario.Scenario) *value.Map {
	options := value.Clone(s.Master.Options).(*value.Map)
	options.Set("runner_dirs", append([]any{scenario.TreeFolder("runners")}, items(options.At("runner_dirs"))...))
	for _, tree := range []struct{ name, option, pinnedBy string }{{"salt", "file_roots", "saltenv"}, {"pillar", "pillar_roots", "pillarenv"}} {
		roots := options.At(tree.option).(*value.Map)
		// A load test of a site that has no states gets sample trees.
		if !of.HasTree(tree.name) && (!of.Needs.StepsJoinFleet || s.HasStates()) {
			continue
		}
		for _, environment := range slices.Compact([]any{"base", cmp.Or(s.Minion.Options.At(tree.pinnedBy), any("base"))}) {
			own := roots.At(environment)
			if own == nil {
				own = mapTexts(roots.At(anyEnvironment), func(root string) string {
					return strings.ReplaceAll(root, anyEnvironment, fmt.Sprint(environment))
				})
			}
			roots.Set(environment, append([]any{scenario.TreeFolder(tree.name)}, items(own)...))
		}
	}
	return options
}

// HasStates reports whether the site serves any.
func (s *Site) HasStates() bool {
	return len(s.States) > 0 || slices.Contains(s.Prefetch, "fileserver.update")
}

// HasPython reports whether the site brings extensions.
func (s *Site) HasPython() bool {
	return slices.ContainsFunc(slices.Concat(s.Master.Files, s.Minion.Files), func(file File) bool { return strings.HasSuffix(file.To, ".py") })
}

var customModule = regexp.MustCompile(`/_[a-z]+/.*\.py$`)

// Modules has the text of the custom modules in the file roots, by their paths.
func (s *Site) Modules() map[string]string {
	modules := maps.Clone(s.States)
	maps.DeleteFunc(modules, func(name, _ string) bool { return !customModule.MatchString(name) })
	return modules
}

// MayHaveModules is also true of a site whose files are in git, where they cannot be seen.
func (s *Site) MayHaveModules() bool {
	return len(s.Modules()) > 0 || slices.Contains(s.Prefetch, "fileserver.update")
}
