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
	for _, filter := range asking.Needs.Filters {
		watch.Patterns[filter.Name] = filter.Digest()
	}
	s.spec.Journal.Add(record.Entry{Watch: watch})
	return nil
}

// interest, for a record of sums, leaves out the events that nothing asks about, since they would grow without bound.
func (s *Site) interest(asking *scenario.Scenario) agent.Interest {
	var interest agent.Interest
	var tags []string
	for _, filter := range asking.Needs.Filters {
		tags = append(tags, asking.Widened(filter.Tag), asking.Widened(filter.OtherTag))
		asked := agent.Filter{Name: filter.Name, Tag: asking.Widened(filter.Tag), Senders: filter.Senders}
		if filter.Where != nil {
			asked.Where = filter.Where.JSON()
		}
		if asked.Where != nil || asked.Senders {
			interest.Filters = append(interest.Filters, asked)
		}
	}
	for _, node := range asking.NodesWith(scenario.Minion, scenario.Syndic) {
		tags = append(tags, fmt.Sprintf("salt/%s/%s/start", node.Role, node.Name))
	}
	if asking.Needs.SumsOnly && len(tags) > 0 {
		interest.Only = append(tags, record.MarkerTag+"*")
	}
	return interest
}

func (s *Site) watches() bool {
	return !s.spec.Scenario.Needs.SumsOnly || s.interest(s.spec.Scenario).Only != nil
}

// Mark fires an event on a master's bus that no check counts, and gives its tag.
func (s *Site) Mark(ctx context.Context, master *Daemon) (string, error) {
	tag := fmt.Sprint(record.MarkerTag, s.markers.Add(1))
	return tag, master.Host.Mark(ctx, agent.Marker{SockDir: master.SockDir(), Tag: tag, Release: master.Release()})
}

// CatchUp waits until the record has every event that was fired before now, by sending one after them.
// A bus that takes none, or is stuck, is not waited for.
func (s *Site) CatchUp(ctx context.Context) error {
	from, awaited := s.spec.Journal.Entries().End(), map[string]bool{}
	for _, master := range s.DaemonsWith(scenario.Master) {
		if !s.watches() || !s.Running(master) {
			continue
		} else if tag, err := s.Mark(ctx, master); err == nil {
			awaited[tag] = true
		}
	}
	_, err := s.spec.Journal.Await(ctx, journal.Wait{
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
