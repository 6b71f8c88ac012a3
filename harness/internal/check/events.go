package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// bounds are the least and the most that a number may be. Either may be missing.
type bounds struct{ least, most *float64 }

func (b bounds) hold(n float64) bool {
	return (b.least == nil || n >= *b.least) && (b.most == nil || n <= *b.most)
}

func (b bounds) String() string {
	text := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	switch {
	case b.least == nil:
		return "at most " + text(b.most)
	case b.most == nil:
		return "at least " + text(b.least)
	case *b.least == *b.most:
		return "exactly " + text(b.least)
	}
	return text(b.least) + " to " + text(b.most)
}

func (j judge) events(name string, c *scenario.Events) result.Check {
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

// watched reports whether the record can answer a check from a position on. That of a load plan has only the events
// that were asked for. An older record does not say, and is taken at its word.
func (j judge) watched(name string, c *scenario.Events, begin int) bool {
	if c.Where == nil && !j.scenario.IsPlan() || !j.notesFailures() {
		return true
	}
	for position, entry := range j.entries.Of(record.Others) {
		if entry.Watch != nil && entry.Watch.Patterns[name] == c.Digest() {
			for range j.entries.From(begin).Before(position).Of(record.Events) {
				return false
			}
			return true
		}
	}
	return false
}

func (j judge) boundsAreExact(step string) bool {
	end := j.end(step)
	return end != nil && end.Exact || !j.notesFailures()
}

func boundsNotRecorded(step string) result.Check {
	return inconclusive("the record does not say exactly which events belong to step %s; play the scenario again", step)
}

func (j judge) logLacks(name string, c *scenario.LogLacks) result.Check {
	for _, found := range pick(j.entries, func(e record.Entry) *record.Mention { return e.Mention }) {
		if found.Pattern != "" && found.Pattern != c.Digest() {
			continue
		}
		if found.Check == name && found.Lines > 0 {
			return fail("%s logged %q on %s", c.Node, found.First, count(found.Lines, "line"))
		} else if found.Check == name {
			return pass("no line that %s logged matches %s", c.Node, c.Text)
		}
	}
	return inconclusive("the log of %s was not searched for this text", c.Node)
}
