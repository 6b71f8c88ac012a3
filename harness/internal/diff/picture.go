package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/saltsim/saltsim/harness/internal/diff/noise"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// picture is what one side made of one minion, in one run.
type picture struct {
	// failure says why the minion does not compile, and failing what it is that does not.
	failing, failure string
	facts            map[fact]string
	// orders has the names in each list whose order matters.
	orders map[string][]string
	// functions says of each that the minion needs whether it is there.
	functions map[string]presence
	// scheduled are those that a pillar names.
	scheduled []string
	// hidden has the facts whose text is never shown, and unknown why some could not be found out.
	hidden  map[fact]bool
	unknown map[fact]string
}

// fact names one thing that is known of a minion, and has a text.
type fact struct {
	kind    sitediff.Kind
	subject string
}

// presence is how far a Salt has a function.
type presence int

const (
	absent presence = iota + 1
	// unloadable is a function of a module that needs something which this machine lacks.
	unloadable
	present
)

func newPicture() *picture {
	return &picture{
		facts: map[fact]string{}, orders: map[string][]string{}, functions: map[string]presence{}, hidden: map[fact]bool{}, unknown: map[fact]string{},
	}
}

// pictures has two runs of each side. The second is the first again if it was not needed.
type pictures [2][2]*picture

// difference has the real values.
type difference struct {
	kind    sitediff.Kind
	subject string
	change  sitediff.Change
	detail  string
	// before and after are shown as a diff, unless they are hidden.
	before, after string
	hidden        bool
}

// mayBeNoise is false of what chance does not bring about.
func (d difference) mayBeNoise() bool {
	return d.kind != sitediff.Gone && d.kind != sitediff.Deprecation && d.kind != sitediff.Compile
}

func (c *comparison) differences(p pictures) []difference {
	before, after := p[0][0], p[1][0]
	if before.failure != "" || after.failure != "" {
		return c.failures(before, after)
	}
	found := c.goneFunctions(before.functions, after.functions)
	for _, f := range factsOf(before, after) {
		if d, differs := c.change(p, f); differs {
			found = append(found, d)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(after.orders)) {
		if moved := movedIn(p, subject); moved != "" {
			found = append(found, difference{kind: sitediff.Order, subject: subject, change: sitediff.Changed, detail: moved})
		}
	}
	return found
}

func factsOf(all ...*picture) (facts []fact) {
	for _, p := range all {
		facts = slices.AppendSeq(facts, maps.Keys(p.facts))
	}
	slices.SortFunc(facts, func(a, b fact) int { return cmp.Or(a.kind.Compare(b.kind), strings.Compare(a.subject, b.subject)) })
	return slices.Compact(facts)
}

// texts gives a fact on one side. It is not steady if only one of the runs has it.
func texts(runs [2]*picture, f fact) (text noise.Twice, has, steady bool) {
	first, has := runs[0].facts[f]
	second, again := runs[1].facts[f]
	if runs[1].failure != "" {
		second, again = first, has // That shows nothing to be noise.
	}
	return noise.Twice{first, second}, has, has == again
}

func (c *comparison) change(p pictures, f fact) (d difference, differs bool) {
	before, had, wasSteady := texts(p[0], f)
	after, has, isSteady := texts(p[1], f)
	d = difference{kind: f.kind, subject: f.subject, hidden: p[0][0].hidden[f] || p[1][0].hidden[f]}
	switch {
	case !wasSteady || !isSteady:
		return d, false
	case f.kind == sitediff.Deprecation:
		d.change = sitediff.Added
		return d, !had
	case f.kind == sitediff.DryRun:
		d.change, d.detail = sitediff.Fails, after.Steady()
		// Much fails on both sides, for want of the site's own packages and users.
		return d, (!had || isMisuse(after[0]) && !isMisuse(before[0])) && !c.isExplained(p, f)
	case p[1][0].unknown[f] != "":
		d.change, d.detail = sitediff.Fails, "it can no longer be rendered: "+p[1][0].unknown[f]
	case p[0][0].unknown[f] != "":
		d.change, d.detail = sitediff.Changed, "it could not be rendered before: "+p[0][0].unknown[f]
	case !had:
		d.change, d.after = sitediff.Added, after.Steady()
	case !has:
		d.change, d.before = sitediff.Removed, before.Steady()
	default:
		d.change = sitediff.Changed
		d.before, d.after = noise.Apart(before, after, c.alike)
		return d, d.before != d.after
	}
	return d, true
}

var isMisuse = regexp.MustCompile(`An exception occurred|invalid keyword argument|Missing parameter`).MatchString

// isExplained is true of a state that fails only for want of a function which is reported as gone.
func (c *comparison) isExplained(p pictures, f fact) bool {
	function := missingFunction(p[1][0].facts[f])
	return function != "" && isGone(p[0][0].functions[function], p[1][0].functions[function])
}

func isGone(before, after presence) bool { return after != 0 && after < before }

func (c *comparison) goneFunctions(before, after map[string]presence) (found []difference) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if isGone(before[name], after[name]) {
			found = append(found, difference{kind: sitediff.Gone, subject: name, change: sitediff.Removed, detail: c.lacks(name, after[name])})
		}
	}
	return found
}

// lacks words a function's absence from the second side.
func (c *comparison) lacks(function string, how presence) string {
	switch {
	case how == unloadable:
		return fmt.Sprintf("`%s` no longer loads", function)
	case c.Before.Place.Master == c.After.Place.Master:
		return fmt.Sprintf("`%s` is not available", function)
	}
	return fmt.Sprintf("`%s` is not in %s", function, c.sides[1].name())
}

// missingName matches how the Salts say that a template or a state wanted a function which they lack.
var missingName = regexp.MustCompile(`(?:Loader(?: object)?'? has no attribute|State|[Ff]unction|variable) '(\w+\.\w+)'(?:\s*$|;|\n| was not found| is not available| is undefined)|'(\w+\.\w+)' is not available`)

func missingFunction(message string) string {
	if match := missingName.FindStringSubmatch(message); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// failures takes two pictures of which one at least does not compile. If neither does, there is a gap too.
func (c *comparison) failures(before, after *picture) []difference {
	d := difference{kind: sitediff.Compile, subject: after.failing, change: sitediff.Fails, detail: gist(after.failure)}
	switch function := missingFunction(after.failure); {
	case after.failure == "":
		d.subject, d.change, d.detail = before.failing, sitediff.Mended, gist(before.failure)
	case before.failure != "":
		return nil
	case function != "":
		return []difference{
			{kind: d.kind, subject: d.subject, change: d.change, detail: c.lacks(function, absent) + "\n" + d.detail},
			{kind: sitediff.Gone, subject: function, change: sitediff.Removed, detail: c.lacks(function, absent)},
		}
	}
	return []difference{d}
}

// quotedSource matches the lines of a file that Salt puts around an error, and the frames of a traceback.
var quotedSource = regexp.MustCompile(`(?ms)^---\n.*?^---$|Traceback \(most recent call last\):\n(?:[ \t][^\n]*\n)+`)

// gist is an error without the source that it quotes, which may hold secrets that no pillar got to have.
func gist(message string) string {
	const mostLines = 6
	var lines []string
	for line := range strings.Lines(quotedSource.ReplaceAllString(message, "")) {
		if line = strings.TrimSpace(line); line != "" && len(lines) < mostLines && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// movedIn says which of the names that both sides have in a list have changed their places.
func movedIn(p pictures, subject string) string {
	shared := func(of *picture, others ...*picture) []string {
		count := map[string]int{}
		for _, other := range others {
			for _, name := range other.orders[subject] {
				count[name]++
			}
		}
		return slices.DeleteFunc(slices.Clone(of.orders[subject]), func(name string) bool { return count[name] < len(others) })
	}
	for _, runs := range p {
		if !slices.Equal(shared(runs[0], runs[1]), shared(runs[1], runs[0])) {
			return ""
		}
	}
	before, after := shared(p[0][0], p[1][0]), shared(p[1][0], p[0][0])
	var moves []string
	for _, op := range difflib.NewMatcherWithJunk(before, after, false, nil).GetOpCodes() {
		if op.Tag == 'e' || op.J1 == op.J2 {
			continue
		}
		what, place := "`"+after[op.J1]+"`", "first"
		if more := op.J2 - op.J1 - 1; more > 0 {
			what += fmt.Sprintf(", with the next %d,", more)
		}
		if op.J1 > 0 {
			place = "after `" + after[op.J1-1] + "`"
		}
		moves = append(moves, what+" now comes "+place)
	}
	return strings.Join(moves, "\n")
}

// gaps are what neither side could find out.
func (p pictures) gaps() (gaps []sitediff.Gap) {
	before, after := p[0][0], p[1][0]
	if before.failure != "" && after.failure != "" {
		detail := "it compiles on neither side: " + gist(after.failure)
		if gist(before.failure) != gist(after.failure) {
			detail += "\nBefore: " + gist(before.failure)
		}
		return []sitediff.Gap{{Subject: after.failing, Detail: detail}}
	}
	for f, why := range after.unknown {
		if before.unknown[f] != "" {
			gaps = append(gaps, sitediff.Gap{Subject: f.subject, Detail: "it cannot be rendered on either side: " + why})
		}
	}
	slices.SortFunc(gaps, func(a, b sitediff.Gap) int { return strings.Compare(a.Subject, b.Subject) })
	return gaps
}
