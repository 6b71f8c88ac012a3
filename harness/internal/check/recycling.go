package check

import (
	"slices"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/reports/x/record"
)

// Salt's master ends its Maintenance and FileserverUpdate processes after these options' seconds, and starts new ones.
var recyclingOptions = []string{"maintenance_interval", "fileserver_interval"}

const (
	standardRecycling = time.Hour
	// recyclingSlack covers the master's start and the loop_interval in which a process notices that its time is up.
	recyclingSlack = 3 * time.Minute
)

// endedOnSchedule reports whether a process from before the steps ended on Salt's own schedule. Without setproctitle they
// all have one name, so this goes by when it ended, and excuses one process for each option.
func (j judge) endedOnSchedule(node string, old record.Process) bool {
	named := func(p record.Process) bool { return recycled.MatchString(p.Command) }
	if slices.ContainsFunc(j.samples(node, record.Baseline)[0].Processes, named) {
		return false
	}
	ends := j.ends(node)
	var excused []int
	for _, option := range recyclingOptions {
		due := standardRecycling
		var seconds int
		if value.Decode(j.scenario.Nodes[node].Config.Map().At(option), &seconds) == nil && seconds > 0 {
			due = time.Duration(seconds) * time.Second
		}
		if at := slices.IndexFunc(ends, func(e processEnd) bool {
			return !slices.Contains(excused, e.pid) && e.gone >= due && e.seen <= due+recyclingSlack
		}); at >= 0 {
			excused = append(excused, ends[at].pid)
		}
	}
	return slices.Contains(excused, old.PID)
}

// processEnd is when a process was last seen and first missed, counted from its daemon's start.
type processEnd struct {
	pid        int
	seen, gone time.Duration
}

// ends lists those of the processes that a daemon had before the steps.
func (j judge) ends(node string) []processEnd {
	var ends, living []processEnd
	var started time.Duration
	for _, entry := range j.entries.Of(record.Samples | record.Others) {
		age := entry.At - started
		switch sample := entry.Sample; {
		case entry.Start != nil && entry.Start.Node == node:
			started, living = entry.At, nil
		case sample == nil || sample.Node != node:
		case sample.Purpose == record.Baseline:
			for _, p := range sample.Processes {
				living = append(living, processEnd{pid: p.PID, seen: age})
			}
		default:
			var still []processEnd
			for _, e := range living {
				if processIn(sample, e.pid) != nil {
					still = append(still, processEnd{pid: e.pid, seen: age})
				} else {
					ends = append(ends, processEnd{e.pid, e.seen, age})
				}
			}
			living = still
		}
	}
	return ends
}
