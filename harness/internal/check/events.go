package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Events bounds the number of matching events on a master's bus.
type Events struct {
	scenario.Place
	readsNoResults
	Tag     string         `yaml:"tag,required" doc:"A glob for their tag."`
	Where   *scenario.Data `yaml:"where" doc:"A pattern for their data."`
	Node    string         `yaml:"node" doc:"The master. By default the default one."`
	During  string         `yaml:"during" doc:"Counts only during this step."`
	Since   string         `yaml:"since" doc:"Counts from the start of this step."`
	Per     string         `yaml:"per" doc:"A glob for a tag. The bounds are then for each such event."`
	AtLeast *float64       `yaml:"at-least" doc:"The lower bound."`
	AtMost  *float64       `yaml:"at-most" doc:"The upper bound."`
	Exactly *float64       `yaml:"exactly" doc:"Both bounds."`
}

// About implements document.Kind.
func (*Events) About() document.About {
	return document.About{Name: "events", Doc: "The number of matching events on a master's bus is within bounds, by default over the whole run."}
}

// Subject implements scenario.Condition.
func (c *Events) Subject() string { return cmp.Or(c.During, c.Since) }

// DefaultName implements scenario.Named.
func (c *Events) DefaultName() string { return "events:" + cmp.Or(c.Subject(), c.Tag) }

// Complete implements scenario.Completer.
func (c *Events) Complete(s *scenario.Scenario) { c.Node = cmp.Or(c.Node, s.DefaultMaster()) }

// Validate implements scenario.Condition.
func (c *Events) Validate(v *scenario.Validator, _ *scenario.Check) {
	v.EachOf(c.Line, "master", []string{c.Node}, scenario.Master)
	switch {
	case c.During != "" && c.Since != "":
		v.Problem(c.Line, "events: during and since cannot be given together")
	case (c.Exactly != nil) == (c.AtLeast != nil || c.AtMost != nil):
		v.Problem(c.Line, "events: expected either exactly, or at-least, at-most or both")
	case c.AtLeast != nil && c.AtMost != nil && *c.AtLeast > *c.AtMost:
		v.Problem(c.Line, "events: at-least is above at-most")
	}
}

// Need implements scenario.Condition.
func (c *Events) Need(n *scenario.Needs, check *scenario.Check) {
	n.Filters = append(n.Filters, c.filter(check.Name))
	n.Of(c.Subject()).ExactBounds = true
}

func (c *Events) filter(name string) scenario.Filter {
	return scenario.Filter{Name: name, Tag: c.Tag, OtherTag: c.Per, Where: c.Where}
}

func (c *Events) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *Events) judge(j judge, name string) result.Check {
	begin, when := 0, "in the run"
	end, _ := j.lastWork()
	if step := cmp.Or(c.During, c.Since); step != "" {
		first, last, ok := j.span(step)
		if !ok {
			return notFinished(step)
		} else if !j.boundsAreExact(step) {
			return boundsNotRecorded(step)
		} else if begin, when = first, "since step "+step; c.During != "" {
			end, when = last, "during step "+step
		}
	}
	if !j.watched(name, c, begin) {
		return inconclusive("the events were not held against this check as it now stands, and their data is not kept; play the scenario again")
	}
	matching, per := 0, 0
	for _, entry := range j.entries.From(begin).Before(end).Of(record.Events) {
		event := entry.Event
		if cmp.Or(event.Node, j.master()) != c.Node || event.IsMarker() {
			continue
		}
		if pattern.Glob(c.Tag, event.Tag) && (c.Where == nil || slices.Contains(event.Matches, name)) {
			matching++
		}
		if c.Per != "" && pattern.Glob(c.Per, event.Tag) {
			per++
		}
	}
	text := fmt.Sprintf("%s had %s matching %s", c.Node, count(matching, "event"), c.Tag)
	if c.Where != nil {
		text += " with " + string(c.Where.JSON())
	}
	text += " " + when
	n := float64(matching)
	if c.Per != "" && per == 0 {
		return inconclusive("%s, and none matching %s to set them against", text, c.Per)
	} else if c.Per != "" {
		n /= float64(per)
		text += fmt.Sprintf(", %.2f for each of %d matching %s", n, per, c.Per)
	}
	want := bounds{cmp.Or(c.Exactly, c.AtLeast), cmp.Or(c.Exactly, c.AtMost)}
	tooMany := want.most != nil && n > *want.most && c.Per == ""
	if gaps := j.gaps(); len(gaps) > 0 && !tooMany {
		return inconclusive("%s, but %s was not observed throughout: %s", text, gaps[0].Node, gaps[0].Reason)
	} else if !want.hold(n) {
		return fail("%s, and should have had %s", text, want)
	}
	return pass("%s", text)
}

// watched reports whether the record can answer a check from a position on. One of sums has only the events
// that were asked for. An older record does not say, and is taken at its word.
func (j judge) watched(name string, c *Events, begin int) bool {
	if c.Where == nil && !j.scenario.Needs.SumsOnly || !j.notesFailures() {
		return true
	}
	for position, entry := range j.entries.Of(record.Others) {
		if entry.Watch != nil && entry.Watch.Patterns[name] == c.filter(name).Digest() {
			for range j.entries.From(begin).Before(position).Of(record.Events) {
				return false
			}
			return true
		}
	}
	return false
}
