package site

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/site/journal"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// startPatience covers a real minion's own retry delays.
const startPatience = 30 * time.Second

// awaitSignIns waits for the start events of minions and syndics, from each master that they can reach.
func (s *Site) awaitSignIns(ctx context.Context, from int, daemons []*Daemon) error {
	awaited, byTag, masters := map[string]string{}, map[string]string{}, map[string][]string{}
	for _, d := range daemons {
		if masters[d.Name] = slices.DeleteFunc(slices.Clone(d.Masters), func(m string) bool { return !s.reachable(d, m) }); len(masters[d.Name]) > 0 {
			awaited[d.Name], byTag[fmt.Sprintf("salt/%s/%s/start", d.Role, d.Name)] = d.Name, d.Name
		}
	}
	return s.awaitJoins(ctx, "starting real minions", from, awaited, func(entry record.Entry) string {
		if entry.Event == nil || byTag[entry.Event.Tag] == "" {
			return ""
		}
		id, heardBy := byTag[entry.Event.Tag], s.spec.Scenario.FrontOf(cmp.Or(entry.Event.Node, s.Master().Name))
		d := s.Daemon(awaited[id])
		masters[id] = slices.DeleteFunc(masters[id], func(m string) bool { return m == heardBy })
		if len(masters[id]) > 0 && !d.usesOneMaster() {
			return ""
		}
		if delete(byTag, entry.Event.Tag); d.Role == scenario.Minion {
			// The minions of a deltaproxy send no start event. Its own comes once they are all set up.
			for _, minion := range append([]string{id}, d.Controls...) {
				s.spec.Journal.Add(record.Entry{Ready: &record.Ready{Node: d.Name, Minion: minion}})
			}
		}
		return id
	})
}

func (d *Daemon) usesOneMaster() bool {
	kind := d.Config.Map().At("master_type")
	return kind == "failover" || kind == "distributed"
}

// awaitMinions waits for virtual minions to say that they are ready. awaited maps their ids to their shards.
func (s *Site) awaitMinions(ctx context.Context, activity string, from int, awaited map[string]string) error {
	return s.awaitJoins(ctx, activity, from, awaited, func(entry record.Entry) string {
		if entry.Ready == nil {
			return ""
		}
		return entry.Ready.Minion
	})
}

// awaitJoins empties awaited, which maps ids to nodes, as joined names the ids.
func (s *Site) awaitJoins(ctx context.Context, activity string, from int, awaited map[string]string, joined func(record.Entry) string) error {
	total := len(awaited)
	if total == 0 {
		return nil
	}
	quiet, err := s.spec.Journal.Await(ctx, journal.Wait{
		From: from, Patience: s.joinPatience(),
		Observe: func(_ int, entry record.Entry) bool {
			before := len(awaited)
			delete(awaited, joined(entry))
			return len(awaited) < before
		},
		Done: func() bool {
			s.spec.Progress(activity, total-len(awaited), total)
			return len(awaited) == 0
		},
	})
	if err != nil || quiet == 0 {
		return err
	}
	missing := slices.Sorted(maps.Keys(awaited))
	node := awaited[missing[0]]
	logs := s.hostsByNode()[node].logTail(ctx, node)
	if len(s.Daemons) > 0 {
		logs += s.Master().Host.logTail(ctx, s.Master().Name)
	}
	return fmt.Errorf("%d of %d minions did not join (%s)%s", len(missing), total, result.Ranges(missing), logs)
}
