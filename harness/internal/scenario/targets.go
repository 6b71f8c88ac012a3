package scenario

import (
	"maps"
	"slices"
)

// The words by which a scenario refers to the command's targets. It may also name a Salt as --target does.
const (
	FirstTarget  = "first"
	SecondTarget = "second"
)

// Target notes that a daemon is going to run a Salt, unless that is "".
func (n *Needs) Target(daemon, target string) {
	if target == "" || slices.Contains(n.Targets[daemon], target) {
		return
	}
	if n.Targets == nil {
		n.Targets = map[string][]string{}
	}
	n.Targets[daemon] = append(n.Targets[daemon], target)
}

// NamedTargets lists those of all daemons, sorted.
func (s *Scenario) NamedTargets() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(s.Needs.Targets))...))))
}

// SpansTargets reports whether one play takes both the first and the second of the command's targets.
func (s *Scenario) SpansTargets() bool { return slices.Contains(s.NamedTargets(), SecondTarget) }
