package scenario

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/suggest"
	"github.com/saltsim/saltsim/implementation/x/defects"
)

// MaxMinions bounds one fleet.
const MaxMinions = 1_000_000

// ReservedOptions are set by the harness, which keeps every site to itself with them.
var ReservedOptions = []string{
	"master", "interface", "ret_port", "publish_port", "master_port", "transport", "root_dir", "sock_dir", "cachedir",
	"id", "ipc_mode",
}

// Names become folders, container labels and minion ids.
var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,99}$`)

// validator finds the problems that lie between the parts of a scenario.
// It passes over what is empty, since the decoder has reported that.
type validator struct {
	*Scenario
	problems *Problems
}

func (v validator) validate() {
	v.name(v.Line, "scenario", v.Name)
	for _, transport := range v.Transports {
		v.oneOf(v.Line, "transport", transport, Transports)
	}
	v.nodes()
	for _, files := range v.allFiles() {
		for path, file := range files {
			tree, rest, _ := strings.Cut(path, "/")
			if !fs.ValidPath(path) || rest == "" || !slices.Contains(Trees, tree) {
				v.problems.add(file.Line, "file %q must lie inside one of: %s/", path, strings.Join(Trees, "/, "))
			}
		}
	}
	var earlier []string
	for _, step := range v.AllSteps() {
		if slices.Contains(earlier, step.Name) {
			v.problems.add(step.Line, "there is another step named %q", step.Name)
		}
		v.step(step, earlier)
		earlier = append(earlier, step.Name)
	}
	checks := slices.Clone(StandardChecks)
	for _, check := range v.Checks {
		if slices.Contains(checks, check.Name) && check.Step() != "" {
			v.problems.add(check.Line, "there is another check named %q; give this one a name", check.Name)
		}
		v.check(check, earlier)
		checks = append(checks, check.Name)
	}
	for _, defect := range v.Defects {
		v.defect(defect, checks)
	}
}

func (v validator) nodes() {
	for _, node := range v.Nodes {
		v.name(node.Line, "node", node.Name)
		if !slices.Contains([]Role{Master, API, Minion, Fleet}, node.Role) {
			v.problems.add(node.Line, "node %s needs `role: master`, `api` or `minion`, or `virtual: N`", node.Name)
		} else if (node.Role == Fleet) != (node.Virtual != nil) {
			v.problems.add(node.Line, "node %s: `virtual: N` goes with the fleet role, and with no other", node.Name)
		}
		if node.Virtual != nil {
			v.within(node.Line, "virtual", *node.Virtual, 0, MaxMinions)
			v.name(node.Line, "prefix", node.Prefix)
		}
		if node.Config.Value != nil && (node.Config.Map() == nil || node.Role == Fleet) {
			v.problems.add(node.Line, "node %s: config must be a mapping of Salt's options, and a fleet has none", node.Name)
		}
		for _, option := range ReservedOptions {
			if node.Config.Map().Has(option) {
				v.problems.add(node.Line, "node %s: the option %q is set by the harness", node.Name, option)
			}
		}
		v.againstOthers(node)
	}
	if len(v.Nodes) > 0 && len(v.NodesWith(Master)) == 0 {
		v.problems.add(v.Line, "nodes: there is no master")
	}
}

func (v validator) againstOthers(node Node) {
	if node.OnMaster && node.Role != Minion {
		v.problems.add(node.Line, "node %s: on-master is for minions", node.Name)
	}
	for _, other := range v.NodesWith(node.Role) {
		switch {
		case other.Name >= node.Name:
		case node.Role == Master, node.Role == API:
			v.problems.add(node.Line, "node %s: a site has only one %s", node.Name, node.Role)
		case node.Role == Fleet && node.Prefix == other.Prefix:
			v.problems.add(node.Line, "fleets %s and %s need different prefixes", other.Name, node.Name)
		case node.OnMaster && other.OnMaster:
			v.problems.add(node.Line, "node %s: only one minion can be on the master", node.Name)
		}
	}
}

func (v validator) step(step *Step, earlier []string) {
	if step.Repeat != nil {
		v.within(step.Line, "repeat", *step.Repeat, 1, 1_000_000)
		if !step.IsCommand() {
			v.problems.add(step.Line, "repeat goes with salt, salt-call, salt-run and api")
		}
	}
	v.within(step.Line, "stalled-listeners", step.Faults.StalledListeners, 0, 1000)
	switch {
	case step.Salt != nil:
		v.oneOf(step.Salt.Line, "tgt_type", step.Salt.TargetType, slices.Collect(maps.Keys(TargetFlags)))
	case step.SaltCall != nil:
		v.oneOf(step.SaltCall.Line, "real minion", step.SaltCall.Node, v.namesWith(Minion))
	case step.API != nil:
		v.oneOf(step.API.Line, "client", step.API.Client, Clients)
		if len(v.NodesWith(API)) == 0 {
			v.problems.add(step.Line, "an api step needs an api node")
		}
		if strings.HasPrefix(step.API.Client, "local") && step.API.Target == "" {
			v.problems.add(step.API.Line, "api: the %s client needs a tgt", step.API.Client)
		}
	case step.LookUp != nil:
		v.oneOf(step.Line, "earlier step", *step.LookUp, earlier)
	case step.Stop != nil:
		v.oneOf(step.Line, "minion or api node", *step.Stop, v.namesWith(Minion, API))
	case step.Load != nil:
		v.load(step)
	case step.Flood != nil:
		v.flood(step.Flood)
	case step.Wait != nil:
		v.oneOf(step.Wait.Line, "earlier step", step.Wait.Since, earlier)
		v.within(step.Wait.Line, "count", *step.Wait.Count, 0, 10_000_000)
		v.within(step.Wait.Line, "ticks", step.Wait.Ticks, 1, 10_000)
	case step.Parallel != nil:
		for _, inner := range *step.Parallel {
			if inner.Flood != nil {
				v.problems.add(inner.Line, "a flood cannot run inside parallel; raise its senders instead")
			}
		}
	}
}

func (v validator) flood(flood *Flood) {
	v.within(flood.Line, "returns", flood.Returns, 1, 10_000_000)
	v.within(flood.Line, "failing", flood.Failing, 0, flood.Returns)
	v.within(flood.Line, "size", flood.Size, 0, 50<<20)
	v.within(flood.Line, "senders", flood.Senders, 1, 10_000)
	if !slices.ContainsFunc(v.NodesWith(Fleet), func(n Node) bool { return n.Virtual == nil || *n.Virtual > 0 }) {
		v.problems.add(flood.Line, "a flood needs at least one virtual minion")
	}
}

func (v validator) check(check Check, steps []string) {
	if check.Threshold != nil {
		v.threshold(check, steps)
		return
	}
	v.oneOf(check.Line, "step", check.Step(), steps)
	step := v.Step(check.Step())
	if check.SameResult != nil {
		v.oneOf(check.Line, "step", check.SameResult.As, steps)
	}
	if check.NoFDLeak != nil {
		v.oneOf(check.Line, "daemon", check.NoFDLeak.Node, v.namesWith(Master, API, Minion))
	}
	switch {
	case step == nil, check.FewConnects != nil:
	case check.Progress != nil:
		if step.Flood == nil && step.Wait == nil {
			v.problems.add(check.Line, "progress judges a flood or a wait, and step %s is neither", step.Name)
		}
	case check.NoFDLeak != nil:
		if step.Flood == nil && (step.Repeat == nil || *step.Repeat < 2) {
			v.problems.add(check.Line, "no-fd-leak needs a flood or a step with a repeat of 2 or more, and %s is neither", step.Name)
		}
	case step.Flood != nil, step.Wait != nil, step.Stop != nil, step.Write != nil, step.Idle != nil:
		v.problems.add(check.Line, "step %s runs no command, so it has no result to judge", step.Name)
	}
}

func (v validator) defect(defect Defect, checks []string) {
	var seeded []string
	for _, known := range defects.All() {
		seeded = append(seeded, known.Name)
	}
	v.oneOf(defect.Line, "defect", defect.Name, seeded)
	v.oneOf(defect.Line, "check", defect.Fails, checks)
	for _, control := range append([]Control{{Place: defect.Place, Set: defect.Set}}, defect.Controls...) {
		v.oneOf(control.Line, "transport", control.Transport, Transports)
		for name := range control.Set {
			v.oneOf(control.Line, "parameter", name, slices.Collect(maps.Keys(v.Params)))
		}
	}
}

func (v validator) namesWith(roles ...Role) []string {
	var names []string
	for name, node := range v.Nodes {
		if slices.Contains(roles, node.Role) {
			names = append(names, name)
		}
	}
	return names
}

func (v validator) oneOf(line int, kind, name string, known []string) {
	if name != "" && !slices.Contains(known, name) {
		v.problems.add(line, "%v", suggest.Unknown(kind, name, known))
	}
}

func (v validator) name(line int, kind, name string) {
	if name != "" && !validName.MatchString(name) {
		v.problems.add(line, "%s name %q may hold only letters, digits, dots, dashes and underscores, up to 100", kind, name)
	}
}

func (v validator) within(line int, key string, n, least, most int) {
	reported := slices.ContainsFunc(v.problems.List, func(p Problem) bool { return strings.HasPrefix(p.Message, key+": expected") })
	if (n < least || n > most) && (n != 0 || !reported) {
		v.problems.add(line, "%s: %d is not between %d and %d", key, n, least, most)
	}
}
