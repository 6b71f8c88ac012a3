package scenario

import (
	"cmp"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/saltsim/saltsim/implementation/x/defects"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Names become folders, container labels and minion ids. The pattern is large, and saltsim also starts as each tool.
// longestName is not in the pattern, where a count would take megabytes.
const longestName = 100

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`) })

// IsName reports whether a text can name a scenario or a node.
func IsName(text string) bool {
	return validName().MatchString(text) && utf8.RuneCountInString(text) <= longestName
}

// Validator finds the problems that lie between the parts of a scenario.
// It passes over what is empty, since the decoder has reported that.
type Validator struct {
	*Scenario
	problems *document.Problems
	// Earlier names the steps that end before the one at hand, and for a check all of them.
	Earlier []string
}

func (v *Validator) validate(standard []StandardCheck) {
	v.name(v.Line, "scenario", v.Name)
	v.nodes()
	v.files()
	for _, step := range v.AllSteps() {
		if slices.Contains(v.Earlier, step.Name) {
			v.Problem(step.Line, "there is another step named %q", step.Name)
		}
		v.step(step)
		v.Earlier = append(v.Earlier, step.Name)
	}
	var checks, waivable []string
	for i, check := range v.Checks {
		if slices.Contains(checks, check.Name) && check.Condition != nil {
			v.Problem(check.Line, "there is another check named %q; give this one a name", check.Name)
		}
		if check.Condition != nil {
			v.OneOf(check.Line, "step", check.Step(), v.Earlier)
			check.Condition.Validate(v, &v.Checks[i])
		}
		checks = append(checks, check.Name)
	}
	for _, check := range standard {
		if at := slices.Index(checks, check.Name); at >= 0 && check.Reserved {
			v.Problem(v.Checks[at].Line, "there is another check named %q; give this one a name", check.Name)
		}
		if check.Waivable {
			waivable = append(waivable, check.Name)
		}
		checks = append(checks, check.Name)
	}
	v.marks()
	v.OneOf(v.Upstream.Line, "check", v.Upstream.Fails, checks)
	for name, reason := range v.Waive {
		v.OneOf(v.Line, "standard check to waive", name, waivable)
		if strings.TrimSpace(reason) == "" {
			v.Problem(v.Line, "waive: %s needs a reason", name)
		}
	}
	for _, defect := range v.Defects {
		v.defect(defect, checks)
	}
}

func (v *Validator) files() {
	for _, files := range v.NodeFiles() {
		for path, file := range files {
			if !fs.ValidPath(file.place(path)) || path == "." {
				v.Problem(file.Line, "file %q must lie inside the host's folder", path)
			}
		}
	}
	for _, files := range v.TreeFiles() {
		for path, file := range files {
			tree, rest, _ := strings.Cut(path, "/")
			if !fs.ValidPath(file.place(path)) || rest == "" && file.Fixture == nil || !slices.Contains(Trees, tree) {
				v.Problem(file.Line, "file %q must lie inside one of: %s/", path, strings.Join(Trees, "/, "))
			}
		}
	}
}

// place lets the path of a fixture end in a slash, as people write that of a folder.
func (f File) place(path string) string {
	if f.Fixture != nil {
		return strings.TrimSuffix(path, "/")
	}
	return path
}

func (v *Validator) step(step *Step) {
	v.repeats(step)
	v.Daemon(step.Line, step.Exits)
	v.placeOf(step)
	if step.FaultsFor > 0 && len(step.Faults) == 0 {
		v.Problem(step.Line, "faults-for goes with faults")
	}
	for _, fault := range step.Faults {
		if err := fault.Applies(v.Scenario); err != nil {
			v.Problem(step.Line, "%s: %v", fault.About().Name, err)
		}
		fault.Validate(v, step)
	}
	if step.Action != nil {
		step.Action.Validate(v, step)
	}
}

func (v *Validator) placeOf(step *Step) {
	switch {
	case step.OnAnyDaemon:
		v.EachOf(step.Line, "daemon", []string{step.Node}, slices.Concat(DaemonRoles, step.Helpers)...)
	case len(step.Helpers) > 0:
		v.EachOf(step.Line, string(step.Helpers[0])+" node", []string{step.Node}, step.Helpers...)
	default:
		v.EachOf(step.Line, "master", []string{step.Node}, Master)
	}
	if step.User != "" && !step.IsProgram {
		v.Problem(step.Line, "user goes with one of Salt's tools, or with shell")
	}
	v.Account(step.Line, cmp.Or(step.Call.Minion, step.Node), step.User)
}

func (v *Validator) repeats(step *Step) {
	v.Within(step.Line, "concurrency", step.Concurrency, 1, 1000)
	if step.Repeat != nil {
		v.Within(step.Line, "repeat", *step.Repeat, 1, 1_000_000)
	}
	switch {
	case step.Until != nil && (!step.IsCommand || step.Concurrency > 1):
		v.Problem(step.Line, "until goes with a command that runs one at a time")
	case step.OrStop && step.Until == nil:
		v.Problem(step.Line, "or-stop goes with until")
	case step.Repeat != nil && !step.IsCommand && !step.IsGroup:
		v.Problem(step.Line, "repeat goes with a command, with steps and with parallel")
	case step.Repeat == nil && (step.Every > 0 || step.Concurrency > 1):
		v.Problem(step.Line, "every and concurrency go with repeat")
	case step.Concurrency > 1 && !step.IsCommand:
		v.Problem(step.Line, "concurrency goes with a command")
	}
}

func (v *Validator) defect(defect Defect, checks []string) {
	var seeded []string
	for _, known := range defects.All() {
		seeded = append(seeded, known.Name)
	}
	v.OneOf(defect.Line, "defect", defect.Name, seeded)
	v.OneOf(defect.Line, "check", defect.Fails, checks)
	for _, control := range append([]Control{{Place: defect.Place, Set: defect.Set}}, defect.Controls...) {
		for name := range control.Set {
			v.OneOf(control.Line, "parameter", name, slices.Collect(maps.Keys(v.Params)))
		}
	}
}

// Problem notes one.
func (v *Validator) Problem(line int, format string, args ...any) {
	v.problems.Add(line, format, args...)
}

// OneOf wants a name to be among the known ones. noun says what they are.
func (v *Validator) OneOf(line int, noun, name string, known []string) {
	if name != "" && !slices.Contains(known, name) {
		v.Problem(line, "%v", suggest.Unknown(noun, name, known))
	}
}

// EachOf wants every name to be that of a node with one of the roles.
func (v *Validator) EachOf(line int, noun string, names []string, roles ...Role) {
	var known []string
	for _, node := range v.NodesWith(roles...) {
		known = append(known, node.Name)
	}
	for _, name := range names {
		v.OneOf(line, noun, name, known)
	}
}

// Daemon wants every name to be a daemon's.
func (v *Validator) Daemon(line int, names ...string) {
	v.EachOf(line, "daemon", names, DaemonRoles...)
}

func (v *Validator) name(line int, noun, name string) {
	if name != "" && !IsName(name) {
		v.Problem(line, "%s name %q may hold only letters, digits, dots, dashes and underscores, up to 100", noun, name)
	}
}

// Within bounds a number. A zero that stands for what could not be decoded has been reported already.
func (v *Validator) Within(line int, key string, n, least, most int) {
	reported := slices.ContainsFunc(v.problems.List, func(p document.Problem) bool { return strings.HasPrefix(p.Message, key+": expected") })
	if (n < least || n > most) && (n != 0 || !reported) {
		v.Problem(line, "%s: %d is not between %d and %d", key, n, least, most)
	}
}
