package scenario

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Names become folders, container labels and minion ids.
var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,99}$`) })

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
	for _, files := range v.nodeFiles() {
		for path, file := range files {
			if !fs.ValidPath(path) || path == "." {
				v.problems.add(file.Line, "file %q must lie inside the host's folder", path)
			}
		}
	}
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
		// A scenario may have a check of its own named no-errors, which is then judged beside the standard one.
		if slices.Contains(checks, check.Name) && check.Name != ":" && check.Name != NoErrors {
			v.problems.add(check.Line, "there is another check named %q; give this one a name", check.Name)
		}
		v.check(check, earlier)
		checks = append(checks, check.Name)
	}
	v.oneOf(v.Upstream.Line, "check", v.Upstream.Fails, checks)
	for name, reason := range v.Waive {
		v.oneOf(v.Line, "standard check to waive", name, slices.Concat(StandardChecks[2:], []string{OperationsRan}))
		if strings.TrimSpace(reason) == "" {
			v.problems.add(v.Line, "waive: %s needs a reason", name)
		}
	}
	for _, defect := range v.Defects {
		v.defect(defect, checks)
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
	if name != "" && !validName().MatchString(name) {
		v.problems.add(line, "%s name %q may hold only letters, digits, dots, dashes and underscores, up to 100", kind, name)
	}
}

func (v validator) within(line int, key string, n, least, most int) {
	reported := slices.ContainsFunc(v.problems.List, func(p Problem) bool { return strings.HasPrefix(p.Message, key+": expected") })
	if (n < least || n > most) && (n != 0 || !reported) {
		v.problems.add(line, "%s: %d is not between %d and %d", key, n, least, most)
	}
}
