package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Span selects things that begin and end: commands, events, jobs or states.
type Span struct {
	scenario.Place
	Step   string         `yaml:"step,choice" doc:"Each command of this step. If it has none, the step itself."`
	Event  string         `yaml:"event,choice" doc:"Each event whose tag matches this glob."`
	Job    string         `yaml:"job,choice" doc:"Each job whose function matches this glob, from its publication to each minion's return."`
	State  string         `yaml:"state,choice" doc:"Each state whose id matches this glob, by the times in its result."`
	In     string         `yaml:"in" doc:"Only the events and jobs that began during this step. For a state, the step that ran it."`
	Where  *scenario.Data `yaml:"where" doc:"A pattern for the events' data."`
	Minion string         `yaml:"minion" doc:"A glob for the minions whose jobs or states count."`
	Node   string         `yaml:"node" doc:"The master of the events or jobs. By default the default one."`
}

// period is when one of them began and ended.
type period struct{ begin, end time.Duration }

func (i period) length() time.Duration { return i.end - i.begin }

func (s Span) String() string {
	text := "step " + s.Step
	switch {
	case s.Event != "":
		text = "event " + s.Event
	case s.Job != "":
		text = "job " + s.Job
	case s.State != "":
		text = "state " + s.State
	}
	if s.Minion != "" {
		text += " on " + s.Minion
	}
	if s.In != "" {
		text += " in step " + s.In
	}
	return text
}

// spans are those that one check looks at.
type spans []Span

func (all spans) validate(v *scenario.Validator, sameClock bool) {
	for _, s := range all {
		v.OneOf(s.Line, "step", s.Step, v.Earlier)
		v.OneOf(s.Line, "step", s.In, v.Earlier)
		v.EachOf(s.Line, "master", []string{s.Node}, scenario.Master)
		switch {
		case s.State != "" && s.In == "":
			v.Problem(s.Line, "state needs `in`, the step that ran it")
		case s.Where != nil && s.Event == "":
			v.Problem(s.Line, "where goes with event")
		case s.Minion != "" && s.Job == "" && s.State == "":
			v.Problem(s.Line, "minion goes with job or state")
		case s.Step != "" && (s.In != "" || s.Node != ""):
			v.Problem(s.Line, "step goes with neither in nor node")
		case sameClock && (s.State == "") != (all[0].State == ""):
			v.Problem(s.Line, "states are timed by their minion, so they can be set only against other states")
		}
	}
}

func (all spans) need(n *scenario.Needs, check string) {
	for i, s := range all {
		if step := cmp.Or(s.Step, s.In); step != "" {
			n.Of(step).ExactBounds = true
		}
		if s.Event != "" {
			n.Filters = append(n.Filters, scenario.Filter{Name: filterName(check, i), Tag: s.Event, Where: s.Where})
		}
	}
}

func filterName(check string, index int) string { return fmt.Sprint(check, " ", index+1) }

func (all spans) resultSteps() (steps []string) {
	for _, s := range all {
		if s.State != "" {
			steps = append(steps, s.In)
		}
	}
	return steps
}

// periods gives those of each span, or else says why it cannot. A span that selects nothing proves nothing.
func (all spans) periods(j judge, check string) (found [][]period, doubt string) {
	for i, s := range all {
		var own []period
		switch {
		case s.Step != "":
			own, doubt = s.ofStep(j)
		case s.State != "":
			own, doubt = s.ofStates(j)
		default:
			own, doubt = s.onBus(j, filterName(check, i))
		}
		if doubt != "" || len(own) == 0 {
			return nil, cmp.Or(doubt, "there was no "+s.String())
		}
		found = append(found, own)
	}
	if all[0].State != "" {
		unwrapMidnight(found)
	}
	return found, ""
}

// moment keeps entries in their order even if they were recorded at once.
func moment(position int, at time.Duration) time.Duration { return at + time.Duration(position) }

func (s Span) ofStep(j judge) (found []period, doubt string) {
	if step := j.scenario.Step(s.Step); step.IsCommand && step.Until == nil {
		for op := range j.commands(s.Step) {
			if op.TimedOut {
				return nil, fmt.Sprintf("`%s` was still running at its deadline", op.Command)
			}
			end := moment(op.position, op.ended)
			found = append(found, period{end - op.Took, end})
		}
		return found, ""
	}
	var begin time.Duration
	for position, entry := range j.entries.Of(record.Steps) {
		if entry.Step.Name == s.Step && entry.Step.End {
			found = append(found, period{begin, moment(position, entry.At)})
		} else if entry.Step.Name == s.Step {
			begin = moment(position, entry.At)
		}
	}
	return found, ""
}

func (s Span) onBus(j judge, filter string) (found []period, doubt string) {
	first, last, ok := j.span(s.In)
	if s.In == "" {
		first, last = 0, j.entries.End()
	} else if !ok {
		return nil, notFinished(s.In).Message
	}
	if s.Event != "" && !j.watched(filter, first) {
		return nil, notWatched
	}
	published, awaited := map[string]time.Duration{}, map[[2]string]bool{}
	for position, entry := range j.entries.From(first).Of(record.Events) {
		e, at := entry.Event, moment(position, entry.At)
		switch {
		case cmp.Or(e.Node, j.master()) != cmp.Or(s.Node, j.master()) || e.IsMarker():
		case s.Event != "":
			if position < last && pattern.Glob(s.Event, e.Tag) && (s.Where == nil || slices.Contains(e.Matches, filter)) {
				found = append(found, period{at, at})
			}
		case e.IsPublish() && position < last && pattern.Glob(s.Job, e.Function):
			published[e.JID] = at
			for _, id := range e.Expected {
				if s.counts(id) && j.scenario.Nodes[id].Role != scenario.Syndic {
					awaited[[2]string{e.JID, id}] = true
				}
			}
		case e.IsReturn() && published[e.JID] > 0 && s.counts(e.Minion):
			delete(awaited, [2]string{e.JID, e.Minion})
			found = append(found, period{published[e.JID], at})
		}
	}
	if len(awaited) > 0 {
		return nil, fmt.Sprintf("%s of %s never came", count(len(awaited), "return"), s)
	}
	return found, ""
}

func (s Span) counts(minion string) bool { return s.Minion == "" || pattern.Glob(s.Minion, minion) }

func (s Span) ofStates(j judge) (found []period, doubt string) {
	for op := range j.commands(s.In) {
		for _, state := range answer.States(pattern.Decode(op.Result)) {
			if !isListed(state, []string{s.State}) || !s.counts(cmp.Or(j.stepOf(op.Operation).Call.Minion, state.Path[0])) {
				continue
			} else if !state.IsTimed {
				return nil, "the result does not say when " + state.Name() + " ran"
			}
			found = append(found, period{state.Began, state.Began + state.Took})
		}
	}
	return found, ""
}

// unwrapMidnight moves to the next day the times that lie over half a day before the latest.
func unwrapMidnight(found [][]period) {
	const day = 24 * time.Hour
	latest := slices.MaxFunc(slices.Concat(found...), byEnd).end
	for _, own := range found {
		for i, one := range own {
			if latest-one.end > day/2 {
				own[i] = period{one.begin + day, one.end + day}
			}
		}
	}
}

func byEnd(a, b period) int { return cmp.Compare(a.end, b.end) }

func roughly(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
