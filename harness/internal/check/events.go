package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	Nodes   []string       `yaml:"nodes" doc:"Several masters, whose events are added up."`
	Each    string         `yaml:"each" doc:"A glob for minions. The bounds are then for each of them, by the id in an event's data or else in its tag."`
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
func (c *Events) Complete(s *scenario.Scenario) {
	if len(c.Nodes) == 0 {
		c.Node = cmp.Or(c.Node, s.DefaultMaster())
	}
}

// Validate implements scenario.Condition.
func (c *Events) Validate(v *scenario.Validator, _ *scenario.Check) {
	v.EachOf(c.Line, "master", c.masters(), scenario.Master)
	switch {
	case c.Node != "" && len(c.Nodes) > 0:
		v.Problem(c.Line, "events: node and nodes cannot be given together")
	case c.Each != "" && c.Per != "":
		v.Problem(c.Line, "events: each and per cannot be given together")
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
	n.Filters = append(n.Filters, scenario.Filter{Name: check.Name, Tag: c.Tag, OtherTag: c.Per, Where: c.Where, Senders: c.Each != ""})
	n.Of(c.Subject()).ExactBounds = true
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
	if !j.watched(name, begin) {
		return inconclusive(notWatched)
	}
	matching, per := c.find(j, name, j.entries.From(begin).Before(end))
	text := fmt.Sprintf("%s had %s matching %s", strings.Join(c.masters(), " and "), count(len(matching), "event"), c.Tag)
	if c.Where != nil {
		text += " with " + string(c.Where.JSON())
	}
	text += " " + when
	want := bounds{cmp.Or(c.Exactly, c.AtLeast), cmp.Or(c.Exactly, c.AtMost)}
	n := float64(len(matching))
	if c.Each != "" {
		var which string
		if n, which = c.worstMinion(j, matching, want); which == "" {
			return inconclusive("no minion that signed in matches %s", c.Each)
		}
		text += fmt.Sprintf(", %.0f of %s", n, which)
	}
	if c.Per != "" && per == 0 {
		return inconclusive("%s, and none matching %s to set them against", text, c.Per)
	} else if c.Per != "" {
		n /= float64(per)
		text += fmt.Sprintf(", %.2f for each of %d matching %s", n, per, c.Per)
	}
	tooMany := want.most != nil && n > *want.most && c.Per == ""
	if gaps := j.gaps(); len(gaps) > 0 && !tooMany {
		return inconclusive("%s, but %s was not observed throughout: %s", text, gaps[0].Node, gaps[0].Reason)
	} else if !want.hold(n) {
		return fail("%s, and should have had %s", text, want)
	}
	return pass("%s", text)
}

func (c *Events) masters() []string {
	if len(c.Nodes) > 0 {
		return c.Nodes
	}
	return []string{c.Node}
}

// find gives the events that match, and counts those that they are set against.
func (c *Events) find(j judge, name string, entries record.Entries) (matching []record.Event, per int) {
	for _, entry := range entries.Of(record.Events) {
		event := entry.Event
		if !slices.Contains(c.masters(), cmp.Or(event.Node, j.master())) || event.IsMarker() {
			continue
		}
		if pattern.Glob(c.Tag, event.Tag) && (c.Where == nil || slices.Contains(event.Matches, name)) {
			matching = append(matching, record.Event{Tag: event.Tag, Sender: event.Sender})
		}
		if c.Per != "" && pattern.Glob(c.Per, event.Tag) {
			per++
		}
	}
	return matching, per
}

// worstMinion gives the count of a minion that is out of bounds, or else that of them all, and says whose it is.
func (c *Events) worstMinion(j judge, matching []record.Event, want bounds) (n float64, which string) {
	counts := map[string]float64{}
	for _, node := range j.scenario.NodesWith(scenario.Minion) {
		counts[node.Name] = 0
	}
	for _, entry := range j.entries.Of(record.Readies) {
		counts[entry.Ready.Minion] = 0
	}
	for _, event := range matching {
		for _, id := range append([]string{event.Sender}, strings.Split(event.Tag, "/")...) {
			if _, isMinion := counts[id]; isMinion {
				counts[id]++
				break
			}
		}
	}
	maps.DeleteFunc(counts, func(id string, _ float64) bool { return !pattern.Glob(c.Each, id) })
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		if !want.hold(counts[id]) {
			return counts[id], id
		} else if counts[id] >= n {
			n, which = counts[id], fmt.Sprintf("any of %s at the most", count(len(counts), "minion"))
		}
	}
	return n, which
}

const notWatched = "the events were not held against this check as it now stands, and their data is not kept; play the scenario again"

// watched reports whether the record can answer the filter of that name from a position on. One of sums has only the
// events that were asked for. An older record does not say, and is taken at its word.
func (j judge) watched(name string, begin int) bool {
	filters := j.scenario.Needs.Filters
	at := slices.IndexFunc(filters, func(f scenario.Filter) bool { return f.Name == name })
	if at < 0 || filters[at].Where == nil && !filters[at].Senders && !j.scenario.Needs.SumsOnly || !j.notesFailures() {
		return at >= 0
	}
	for position, entry := range j.entries.Of(record.Others) {
		if entry.Watch != nil && entry.Watch.Patterns[name] == filters[at].Digest() {
			for range j.entries.From(begin).Before(position).Of(record.Events) {
				return false
			}
			return true
		}
	}
	return false
}
