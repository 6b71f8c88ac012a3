package check

import (
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
	"github.com/saltsim/saltsim/sim/x/document"
)

// FewConnects wants the master's processes to reuse their connections to the event bus.
type FewConnects struct {
	scenario.Place
	readsNoResults
	During string `yaml:"during,required" doc:"The step."`
}

// A master that reuses its connections makes none per event; one that does not makes one.
const (
	maxConnectsPerEvent = 0.05
	fewestEvents        = 100
)

// About implements document.Kind.
func (*FewConnects) About() document.About {
	return document.About{Name: "few-connects", Doc: "Under 0.05 connections per event were made to the master's event pull socket, over at least 100 events."}
}

// Subject implements scenario.Condition.
func (c *FewConnects) Subject() string { return c.During }

// Validate implements scenario.Condition.
func (c *FewConnects) Validate(v *scenario.Validator, check *scenario.Check) {
	requirePlayedOnce(v, check)
}

// Need implements scenario.Condition.
func (c *FewConnects) Need(n *scenario.Needs, _ *scenario.Check) { n.Of(c.During).Connects = true }

func (c *FewConnects) chart() timeline.Subject { return draw("", timeline.Traffic) }

func (c *FewConnects) judge(j judge, _ string) result.Check {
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
