package sitediff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Sentence says what differs. What is in backticks is code.
func (d Difference) Sentence() string {
	subject := "`" + strings.ReplaceAll(d.Subject, "`", "'") + "`"
	switch {
	case d.Kind == Gone:
		return d.Detail
	case d.Kind == Compile && d.Change == Mended:
		return d.Subject + " compiles again"
	case d.Kind == Compile && d.Subject == TheMaster:
		return "the master no longer starts"
	case d.Kind == Compile:
		return d.Subject + " no longer compiles"
	case d.Kind == DryRun:
		return subject + " now fails in a dry run"
	case d.Kind == Order:
		return "the order of " + d.Subject + " has changed"
	case d.Kind == Deprecation:
		return "new warning: " + d.Subject
	case d.Change == Fails:
		return "file " + subject + " now fails"
	}
	noun := map[Kind]string{Top: "top-file match", Pillar: "pillar key"}[d.Kind]
	return cmp.Or(noun, string(d.Kind)) + " " + subject + " is " + string(d.Change)
}

// TheMaster is the subject of a master that does not start.
const TheMaster = "the master"

// Further is what the sentence leaves to say.
func (d Difference) Further() string {
	if d.Kind == Gone {
		return ""
	}
	return d.Detail
}

// Sentence says what could not be compared.
func (g Gap) Sentence() string {
	if strings.Contains(g.Detail, g.Subject) && strings.HasPrefix(g.Detail, "left out") {
		return g.Detail
	}
	return g.Subject + ": " + g.Detail
}

func (d Difference) breaks() bool { return d.Kind == Gone || d.Kind == Compile && d.Change == Fails }

// cause is what a headline says of a difference.
func (d Difference) cause() string {
	if d.Kind == Compile && d.Change == Fails {
		first, _, _ := strings.Cut(d.Detail, "\n")
		return result.Shorten(first, 200)
	}
	return d.Sentence()
}

// Title says who they are.
func (g Group) Title() string {
	if len(g.Minions) == 1 {
		return g.Minions[0]
	}
	title := series.Thousands(len(g.Minions)) + " minions"
	if g.Trait != "" {
		title += " with " + g.Trait
	}
	return title
}

// Gist is the gravest finding, and a count of the others.
func (f Findings) Gist() string {
	var sentences []string
	for _, d := range f.Open() {
		if !slices.Contains(sentences, d.cause()) {
			sentences = append(sentences, d.cause())
		}
	}
	for _, gap := range f.openGaps() {
		first, _, _ := strings.Cut(gap.Sentence(), "\n")
		sentences = append(sentences, first)
	}
	switch len(sentences) {
	case 0:
		return "all that differs is accepted"
	case 1:
		return sentences[0]
	}
	return fmt.Sprintf("%s, and %d more", sentences[0], len(sentences)-1)
}

// Conclude puts the gravest groups first, and gives the verdict and the headline. traitOf names what some minions share.
func (r *Report) Conclude(traitOf func(ids []string) string) {
	rank := func(g Group) int {
		if open := g.Open(); len(open) > 0 {
			return slices.Index(byGravity, open[0].Kind)
		}
		return len(byGravity)
	}
	slices.SortStableFunc(r.Groups, func(a, b Group) int {
		return cmp.Or(result.Gravity(a.Verdict(), b.Verdict()), rank(a)-rank(b), len(b.Minions)-len(a.Minions))
	})
	verdicts := []result.Verdict{r.Master.Verdict()}
	for i, group := range r.Groups {
		if verdicts = append(verdicts, group.Verdict()); len(group.Minions) > 1 {
			r.Groups[i].Trait = traitOf(group.Minions)
		}
	}
	if r.Problem != "" {
		verdicts = append(verdicts, result.Inconclusive)
	}
	r.Verdict, r.Headline = result.Worst(verdicts...), r.headline(traitOf)
}

// idsWhere lists the minions of the groups with a quality.
func (r Report) idsWhere(has func(Group) bool) (ids []string) {
	for _, group := range r.Groups {
		if has(group) {
			ids = append(ids, group.Minions...)
		}
	}
	return ids
}

func (r Report) headline(traitOf func([]string) string) string {
	// say gives "2 of 5 minions, all with role db, differ".
	say := func(ids []string, one, many string) string {
		who := fmt.Sprintf("%s of %s", series.Thousands(len(ids)), r.AllMinions())
		if len(ids) == 1 {
			return who + ", " + ids[0] + ", " + one
		} else if trait := traitOf(ids); trait != "" {
			who += ", all with " + trait + ","
		}
		return who + " " + many
	}
	broken := r.idsWhere(func(g Group) bool { return slices.ContainsFunc(g.Open(), Difference.breaks) })
	differing := r.idsWhere(func(g Group) bool { return g.Verdict() == result.Fail })
	unknown := r.idsWhere(func(g Group) bool { return g.Verdict() == result.Inconclusive })
	switch {
	case len(broken) > 0:
		return say(broken, "no longer compiles", "no longer compile") + ": " + r.causes(Difference.breaks)
	case len(differing) > 0:
		return say(differing, "differs", "differ") + ": " + r.causes(func(Difference) bool { return true })
	case r.Master.Verdict() == result.Fail:
		return "The master differs: " + r.Master.Gist()
	case r.Problem != "":
		return "The comparison did not get to its end: " + r.Problem
	case len(unknown) > 0:
		return say(unknown, "could not be compared in full", "could not be compared in full") + ": " + r.Groups[0].Gist()
	case r.Master.Verdict() == result.Inconclusive:
		return "No difference was found, but the comparison is incomplete: " + r.Master.Gist()
	case len(r.Groups)+len(r.Master.Differences)+len(r.Master.Gaps) > 0:
		return fmt.Sprintf("Nothing differs for %s but what is accepted", r.AllMinions())
	}
	return "Nothing differs for " + r.AllMinions()
}

// AllMinions counts them in words.
func (r Report) AllMinions() string {
	if len(r.Minions) == 1 {
		return "1 minion"
	}
	return series.Thousands(len(r.Minions)) + " minions"
}

// causes names the gravest of some differences that the most minions have, and counts the rest.
func (r Report) causes(counts func(Difference) bool) string {
	var all []Difference
	minions := map[string]int{}
	for _, group := range r.Groups {
		seen := map[string]bool{}
		for _, d := range slices.DeleteFunc(group.Open(), func(d Difference) bool { return !counts(d) }) {
			if minions[d.cause()] == 0 {
				all = append(all, d)
			}
			if !seen[d.cause()] {
				seen[d.cause()], minions[d.cause()] = true, minions[d.cause()]+len(group.Minions)
			}
		}
	}
	first := slices.MinFunc(all, func(a, b Difference) int {
		if a.breaks() && b.breaks() {
			return minions[b.cause()] - minions[a.cause()]
		}
		return cmp.Or(a.Kind.Compare(b.Kind), minions[b.cause()]-minions[a.cause()])
	})
	if len(all) > 1 {
		return fmt.Sprintf("%s, and %d more", first.cause(), len(all)-1)
	}
	return first.cause()
}

// Facts are the sides, and how many minions are on each side of the verdict.
func (r Report) Facts() []string {
	count := map[result.Verdict]int{}
	for _, group := range r.Groups {
		count[group.Verdict()] += len(group.Minions)
	}
	facts := []string{fmt.Sprintf("from %s to %s", r.Before, r.After)}
	for _, part := range []struct {
		n    int
		what string
	}{
		{count[result.Fail], "differing"}, {count[result.Inconclusive], "not compared in full"}, {count[result.Pass], "accepted"},
		{len(r.Minions) - count[result.Fail] - count[result.Inconclusive] - count[result.Pass], "unchanged"},
	} {
		if part.n > 0 {
			facts = append(facts, series.Thousands(part.n)+" "+part.what)
		}
	}
	return facts
}

// Section is the master or a group, as a report shows it.
type Section struct {
	Title, Who string
	Findings
}

// Sections has the gravest first.
func (r Report) Sections() (sections []Section) {
	for _, group := range r.Groups {
		section := Section{Title: group.Title(), Findings: group.Findings}
		if len(group.Minions) > 1 {
			section.Who = result.Ranges(group.Minions) + "; shown for " + group.ShownFor
		}
		sections = append(sections, section)
	}
	if len(r.Master.Differences)+len(r.Master.Gaps) > 0 {
		// After the group that the headline speaks of, and before the many that may follow.
		sections = slices.Insert(sections, min(1, len(sections)), Section{Title: "The master", Findings: r.Master})
	}
	slices.SortStableFunc(sections, func(a, b Section) int { return result.Gravity(a.Verdict(), b.Verdict()) })
	return sections
}
