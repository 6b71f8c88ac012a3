package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// A master that reuses its connections makes none per event; one that does not makes one.
const (
	maxConnectsPerEvent = 0.05
	fewestEvents        = 100
)

func (j judge) progress(c *scenario.OfStep) result.Check {
	step := j.scenario.Step(c.Step)
	if step.Until != nil {
		want := pattern.Decode(step.Until.JSON())
		return j.eachResult(c.Step, "came to match "+pattern.Show(want), func(op command, got any) string {
			if j.untilMet(op.Operation) {
				return ""
			}
			return fmt.Sprintf("after %s still gave %s", count(*step.Repeat, "run"), pattern.Mismatch(want, got))
		})
	}
	for i, entry := range j.entries.Of(record.Others) {
		if entry.Stall != nil && entry.Stall.Step == c.Step {
			return j.stall(step, i, entry)
		}
	}
	switch end := j.end(c.Step); {
	case end == nil:
		return notFinished(c.Step)
	case step.Flood != nil:
		return pass("the master acknowledged all %s", count(end.Done, "return"))
	default:
		return pass("saw %s matching %s", count(end.Done, "event"), step.Wait.Event)
	}
}

func (j judge) untilMet(op *record.Operation) bool {
	until := j.stepOf(op).Until
	return until == nil || pattern.Match(until.JSON(), op.Result)
}

// finishes takes a command that outlived its deadline for hung, unless the machine was starved meanwhile.
func (j judge) finishes(step string) result.Check {
	ran := 0
	for op := range j.commands(step) {
		if ran++; !op.TimedOut {
			continue
		}
		text := fmt.Sprintf("`%s` had not ended after %s", op.Command, j.stepOf(op.Operation).Deadline)
		var cpu []string
		for _, node := range j.daemons() {
			if activity := record.ActivityOf(j.entries.Before(op.position), node, op.ended-op.Took); activity.Starved {
				return inconclusive("%s, but the machine was starved\n%s", text, op.Output)
			} else if activity.Samples > 1 {
				cpu = append(cpu, fmt.Sprintf("%s at %.0f%% CPU", node, 100*activity.Share))
			}
		}
		if len(cpu) == 0 {
			return inconclusive("%s, and no daemon was sampled meanwhile\n%s", text, op.Output)
		}
		return fail("%s, with %s\n%s", text, strings.Join(cpu, ", "), op.Output)
	}
	if ran == 0 {
		return inconclusive("step %s ran no command", step)
	}
	return pass("%s ended before the deadline", count(ran, "command"))
}

// stall is a failure only if nothing was working: a busy daemon may just be slow.
func (j judge) stall(step *scenario.Step, position int, entry record.Entry) result.Check {
	stall := entry.Stall
	var stacks strings.Builder
	// Minions first: when one of them is at fault, the master's stacks would crowd it out.
	for _, node := range slices.Backward(j.daemons()) {
		if text, ok := stall.Stacks[node]; ok {
			fmt.Fprintf(&stacks, "%s:\n%s", node, text)
		}
	}
	what := fmt.Sprintf("the master acknowledged %d of %d returns", stall.Done, stall.Want)
	if step.Wait != nil {
		what = fmt.Sprintf("%d of %d events matching %s came", stall.Done, stall.Want, step.Wait.Event)
	}
	if stall.Ticks > 0 {
		return fail("%s, then none while %s fired %d times\n%s", what, step.Wait.Clock, stall.Ticks, &stacks)
	}
	what += fmt.Sprintf(", then none for %.0f s", stall.Quiet.Seconds())
	watched := j.daemons()
	if step.Flood != nil {
		watched = []string{j.master()}
	}
	var cpu []string
	for _, node := range watched {
		activity := record.ActivityOf(j.entries.Before(position), node, entry.At-j.scenario.Patience)
		if activity.Samples == 0 && j.scenario.Disturbs(node) {
			continue
		} else if !activity.Idle() {
			return inconclusive("%s, but %s was busy or the machine starved (%.0f%% CPU in %s)\n%s",
				what, node, 100*activity.Share, count(activity.Samples, "sample"), &stacks)
		}
		cpu = append(cpu, fmt.Sprintf("%s at %.1f%% CPU", node, 100*activity.Share))
	}
	what += " with " + strings.Join(cpu, ", ")
	if end := j.end(step.Name); end != nil && end.Done > stall.Done {
		what += "; it revived when the fault ended"
	}
	return fail("%s\n%s", what, &stacks)
}

func (j judge) fewConnects(c *scenario.FewConnects) result.Check {
	events := 0
	for _, entry := range j.entries.Of(record.Steps | record.Events | record.Others) {
		switch {
		case entry.Step != nil && entry.Step.Name == c.During:
			events = 0
		case entry.Event != nil && !entry.Event.IsMarker():
			events++
		case entry.Connects == nil || entry.Connects.Step != c.During:
		case events < fewestEvents:
			return inconclusive("step %s caused %s, and %d are needed to judge", c.During, count(events, "event"), fewestEvents)
		default:
			rate := float64(entry.Connects.Count) / float64(events)
			text := fmt.Sprintf("%.2f connects to the event bus per event: %d for %d events", rate, entry.Connects.Count, events)
			if rate >= maxConnectsPerEvent {
				return fail("%s, where the limit is %.2f", text, maxConnectsPerEvent)
			}
			return pass("%s", text)
		}
	}
	return notFinished(c.During)
}
