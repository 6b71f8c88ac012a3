package site

import (
	"context"
	"fmt"
	"time"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
)

const markerPatience = 2 * time.Second

// BusLabel is what the record has as the Node of a master's events.
func (s *Site) BusLabel(master string) string {
	if master == s.Master().Name {
		return ""
	}
	return master
}

// Attend tells the masters' hosts which events a scenario is going to ask about.
func (s *Site) Attend(ctx context.Context, asking *scenario.Scenario) error {
	interest := s.interest(asking)
	for _, master := range s.DaemonsWith(scenario.Master) {
		if err := master.Host.Attend(ctx, interest); err != nil {
			return err
		}
	}
	watch := &record.Watch{Patterns: map[string]string{}}
	for _, c := range asking.Checks {
		if c.Events != nil {
			watch.Patterns[c.Name] = c.Events.Digest()
		}
	}
	s.plan.Journal.Add(record.Entry{Watch: watch})
	return nil
}

// interest, for a load plan, leaves out the events that nothing asks about, since they would grow without bound.
func (s *Site) interest(asking *scenario.Scenario) agent.Interest {
	var interest agent.Interest
	var tags []string
	ask := func(name string, where *scenario.Data, tag, other string) {
		if tags = append(tags, tag, other); where != nil {
			interest.Filters = append(interest.Filters, agent.Filter{Name: name, Tag: tag, Where: where.JSON()})
		}
	}
	for _, step := range asking.AllSteps() {
		if w := step.Wait; w != nil {
			ask(scenario.FilterOfStep(step.Name), w.Where, w.Event, w.Clock)
		}
	}
	for _, c := range asking.Checks {
		if e := c.Events; e != nil {
			ask(c.Name, e.Where, e.Tag, e.Per)
		}
	}
	for _, node := range asking.NodesWith(scenario.Minion, scenario.Syndic) {
		tags = append(tags, fmt.Sprintf("salt/%s/%s/start", node.Role, node.Name))
	}
	if asking.IsPlan() && len(tags) > 0 {
		interest.Only = append(tags, record.MarkerTag+"*")
	}
	return interest
}

func (s *Site) watches() bool {
	return !s.plan.Scenario.IsPlan() || s.interest(s.plan.Scenario).Only != nil
}

// CatchUp waits until the record has every event that was fired before now, by sending one after them.
// A bus that takes none, or is stuck, is not waited for.
func (s *Site) CatchUp(ctx context.Context) error {
	from, awaited := s.plan.Journal.Entries().End(), map[string]bool{}
	for _, master := range s.DaemonsWith(scenario.Master) {
		tag := fmt.Sprint(record.MarkerTag, s.markers.Add(1))
		if s.watches() && s.Running(master) && master.Host.Mark(ctx, agent.Marker{SockDir: master.SockDir(), Tag: tag, Release: master.Release}) == nil {
			awaited[tag] = true
		}
	}
	_, err := s.plan.Journal.Await(ctx, journal.Wait{
		From: from, Patience: markerPatience,
		Observe: func(_ int, entry record.Entry) bool {
			if entry.Event == nil || !awaited[entry.Event.Tag] {
				return false
			}
			delete(awaited, entry.Event.Tag)
			return true
		},
		Done: func() bool { return len(awaited) == 0 },
	})
	return err
}
