package diff

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/diff/likeness"
	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// report words the findings, and returns what it cleaned them with.
func (c *comparison) report(problem error) (sitediff.Report, func(string) string) {
	cl := c.newCleaner()
	r := sitediff.Report{Before: c.describe(0), After: c.describe(1), Compiled: c.compiled}
	if problem != nil {
		r.Problem = cl.text(problem.Error())
	}
	c.addSiteGaps(problem == nil)
	r.Master = c.publish("", cl, map[*findings]sitediff.Findings{}, &c.master)
	for _, s := range []*own.Site{c.Before.Own, c.After.Own} {
		for _, gap := range s.Gaps {
			if text := gap.String(); !gap.Starves() && !slices.Contains(r.Notes, text) {
				r.Notes = append(r.Notes, text)
			} else if known := (sitediff.Gap{Subject: gap.What, Detail: text, Accepted: c.accepts("", unknownKind, gap.What, "")}); gap.Starves() && !slices.Contains(r.Master.Gaps, known) {
				r.Master.Gaps = append(r.Master.Gaps, known)
			}
		}
	}
	c.addMinions(&r, cl)
	r.Notes = append(r.Notes, c.remarks()...)
	r.Conclude(func(ids []string) string { return cl.text(traitOf(c.Roster, ids)) })
	return r, cl.text
}

func (c *comparison) describe(i int) sitediff.Side {
	from := [2]Side{c.Before, c.After}[i]
	described := sitediff.Side{Site: from.Own.Dir, Target: from.Place.Master.String(), Runtime: from.Place.Runtime.Name(), Overrides: from.Own.Overrides}
	if s := c.sides[i]; s != nil {
		described.Version = s.name()
	}
	return described
}

func (c *comparison) addSiteGaps(finished bool) {
	if own.Mentions(c.Before.Own.Pillar, "mine.get") || own.Mentions(c.After.Own.Pillar, "mine.get") {
		c.master.gaps = append(c.master.gaps, sitediff.Gap{Subject: "the mine", Detail: "the pillar reads it, and it is empty here, so the pillar is incomplete"})
	}
	if finished && !c.hasStates && !slices.ContainsFunc(slices.Collect(maps.Values(c.states)), func(f *findings) bool { return len(f.differences)+len(f.gaps) > 0 }) {
		c.master.gaps = append(c.master.gaps, sitediff.Gap{Subject: theStates, Detail: "no minion has any on either side; check file_roots and the top file"})
	}
}

// publish cleans some findings, each once, and marks what is accepted for a minion.
func (c *comparison) publish(id string, cl *cleaner, cleaned map[*findings]sitediff.Findings, all ...*findings) sitediff.Findings {
	out := sitediff.Findings{Differences: []sitediff.Difference{}}
	for _, found := range all {
		clean, known := cleaned[found]
		for i, d := range found.differences {
			if !known {
				clean.Differences = append(clean.Differences, cl.difference(d))
			}
			one := clean.Differences[i]
			one.Accepted = c.accepts(id, string(d.kind), d.subject, d.change)
			out.Differences = append(out.Differences, one)
		}
		for i, gap := range found.gaps {
			if !known {
				clean.Gaps = append(clean.Gaps, cl.gap(gap))
			}
			if one := clean.Gaps[i]; !slices.ContainsFunc(out.Gaps, func(other sitediff.Gap) bool { return other.Detail == one.Detail && other.Subject == one.Subject }) {
				one.Accepted = c.accepts(id, unknownKind, gap.Subject, "")
				out.Gaps = append(out.Gaps, one)
			}
		}
		cleaned[found] = clean
	}
	slices.SortStableFunc(out.Differences, func(a, b sitediff.Difference) int { return a.Kind.Compare(b.Kind) })
	return out
}

var maskNumber = regexp.MustCompile(`\[(pillar|withheld) \w+\]`)

// addMinions lists each, and groups those that differ alike but for their own names and secrets.
func (c *comparison) addMinions(r *sitediff.Report, cl *cleaner) {
	cleaned, groups := map[*findings]sitediff.Findings{}, map[string]int{}
	type sources struct {
		ofPillar, ofStates *findings
		accepted           string
	}
	keys := map[sources]string{}
	notReached := &findings{gaps: []sitediff.Gap{{Subject: "the minion", Detail: "the run ended before it was compared"}}}
	noGrains := &findings{gaps: []sitediff.Gap{{Subject: "the minion", Detail: "its grains are not known"}}}
	add := func(id string, ofPillar, ofStates *findings) {
		m := sitediff.Minion{ID: id, Findings: c.publish(id, cl, cleaned, ofPillar, ofStates)}
		if ofStates.of.ID != id {
			m.CompiledAs = ofStates.of.ID
		}
		if r.Minions = append(r.Minions, m); len(m.Differences)+len(m.Gaps) == 0 {
			return
		}
		from := sources{ofPillar, ofStates, m.AcceptedMarks()}
		if keys[from] == "" {
			text := maskNumber.ReplaceAllString(fmt.Sprint(m.Findings), "")
			keys[from] = likeness.Anonymous(ofPillar.of, likeness.Anonymous(ofStates.of, text))
		}
		if _, known := groups[keys[from]]; !known {
			groups[keys[from]], r.Groups = len(r.Groups), append(r.Groups, sitediff.Group{Findings: m.Findings, ShownFor: cmp.Or(ofStates.of.ID, id)})
		}
		group := &r.Groups[groups[keys[from]]]
		group.Minions = append(group.Minions, id)
	}
	for _, m := range c.Roster.Members {
		add(m.ID, cmp.Or(c.pillars[m.ID], &findings{}), cmp.Or(c.states[m.ID], notReached))
	}
	for _, id := range c.Roster.Silent {
		add(id, &findings{}, noGrains)
	}
}

// remarks say how far the comparison goes.
func (c *comparison) remarks() (notes []string) {
	if shared := slices.ContainsFunc(c.Roster.Members, func(m own.Member) bool {
		return c.states[m.ID] != nil && c.states[m.ID].of.ID != m.ID && c.states[m.ID].of.ID != ""
	}); shared {
		notes = append(notes, fmt.Sprintf("Minions with the same top-file matches, pillar and grains, but for their own names and addresses, "+
			"were compiled once: %d of %d on each side. --each compiles every one.", c.compiled, len(c.Roster.Members)))
	}
	for _, root := range c.Before.Own.Roots {
		if c.Before.Own != c.After.Own && slices.Contains(c.After.Own.Roots, root) {
			notes = append(notes, fmt.Sprintf("Both revisions read %s, so no change to it can show.", root))
		}
	}
	for text := range c.served {
		if strings.Contains(text, "mine.get") {
			notes = append(notes, "Some states read the mine, which is empty here.")
			break
		}
	}
	for _, a := range c.Accepted {
		if !a.used {
			notes = append(notes, fmt.Sprintf("The accepted difference on line %d matches nothing.", a.Line))
		}
	}
	return notes
}

// traitOf names the grain that best tells some minions from the rest, such as "role db", or is "".
func traitOf(roster own.Roster, ids []string) string {
	type trait struct{ grain, text string }
	traitsOf := func(m own.Member) (traits []trait) {
		for name, grain := range m.Grains.All() {
			if _, isMapping := grain.(*value.Map); !isMapping && own.Commonness(fmt.Sprint(name)) < 2 {
				for _, text := range slices.Compact(slices.Sorted(slices.Values(pillar.Leaves(grain)))) {
					traits = append(traits, trait{fmt.Sprint(name), text})
				}
			}
		}
		return traits
	}
	var shared []trait
	for i, id := range ids {
		m := roster.Find(id)
		if m == nil {
			return ""
		}
		has := traitsOf(*m)
		if i == 0 {
			shared = has
		}
		shared = slices.DeleteFunc(shared, func(t trait) bool { return !slices.Contains(has, t) })
	}
	having := map[trait]int{}
	for _, m := range roster.Members {
		for _, t := range shared {
			if slices.Contains(pillar.Leaves(m.Grains.At(t.grain)), t.text) {
				having[t]++
			}
		}
	}
	shared = slices.DeleteFunc(shared, func(t trait) bool { return having[t] == len(roster.Members) })
	if len(shared) == 0 {
		return ""
	}
	isRole := func(t trait) int { return strings.Count(t.grain, "role") }
	best := slices.MinFunc(shared, func(a, b trait) int {
		return cmp.Or(cmp.Compare(having[a], having[b]), cmp.Compare(isRole(b), isRole(a)), cmp.Compare(own.Commonness(a.grain), own.Commonness(b.grain)))
	})
	return best.grain + " " + best.text
}
