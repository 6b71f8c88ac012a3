package timeline

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	mostLatencies = 40
	mostMissing   = 8
)

// Latency sums up how long one kind of thing took, in seconds.
type Latency struct {
	Name               string
	Count              int
	P50, P95, P99, Max float64
}

// Missing names the minions whose return for a job never reached the event bus.
type Missing struct {
	JID, Function string
	Count, Due    int
	// Minions are ranges of ids.
	Minions string
	// OtherJobs counts, in the last element, the later jobs that lack returns too.
	OtherJobs int
}

type job struct {
	function string
	at       float64
}

// counter is a running total that keeps one level per tick of the chart.
type counter struct {
	series.Series
	total float64
}

func (c *counter) add(now, tick float64, n int) {
	if n == 0 {
		return
	}
	// Without the level just before, a pause would be drawn as a slope.
	if last := len(c.Points) - 1; last < 0 || now-c.Points[last].At > tick {
		c.Add(now, c.total)
		c.Add(now, c.total)
	} else if now-c.Points[last-1].At > tick {
		c.Add(now, c.total)
	}
	c.total += float64(n)
	c.Points[len(c.Points)-1] = series.Point{At: now, Value: c.total}
}

func (p *Play) readTraffic(entries record.Entries) {
	var returns, due, acks, jobs, others, ready counter
	var ledger record.Ledger
	published, took := map[string]job{}, map[string]*series.Draw{}
	var names []string
	timed := func(name string, seconds float64) {
		if took[name] == nil {
			took[name], names = &series.Draw{}, append(names, name)
		}
		took[name].Add(seconds)
	}
	tick := 2 * p.End / mostPoints
	for _, entry := range entries.Of(record.LedgerKinds | record.Operations) {
		now := entry.At.Seconds()
		before := ledger.Due()
		// What is published after the last step has no time to be answered.
		if now <= p.work.To || entry.Event == nil || !entry.Event.IsPublish() {
			ledger.Add(entry)
		}
		switch event := entry.Event; {
		case entry.Ready != nil:
			ready.add(now, tick, 1)
		case entry.Ack != nil:
			acks.add(now, tick, 1)
		case entry.Operation != nil:
			timed("step "+strings.TrimPrefix(entry.Operation.Step, "step-"), entry.Operation.Took.Seconds())
		// With several masters, the traffic is that on the first one's bus.
		case event == nil, event.Node != "", event.IsMarker():
		case event.IsPublish():
			jobs.add(now, tick, 1)
			due.add(now, tick, ledger.Due()-before)
			published[event.JID] = job{event.Function, now}
		case event.IsReturn():
			returns.add(now, tick, 1)
			if job, known := published[event.JID]; known {
				timed(job.function+", publish to return", now-job.at)
			}
		default:
			others.add(now, tick, 1)
		}
	}
	// In a flood, what is due is what was acknowledged.
	if acks.total > 0 {
		due = counter{}
	}
	traffic := Panel{Topic: Traffic, Title: "Running totals", Unit: series.Count}
	labels := []string{"returns on the bus", "returns due", "acknowledged", "jobs", "minions signed in", "other events"}
	for i, c := range []counter{returns, due, acks, jobs, ready, others} {
		if c.Label = labels[i]; c.total > 0 {
			c.Add(p.End, c.total)
			traffic.Series = append(traffic.Series, c.Series)
		}
	}
	p.Panels = panel(p.Panels, traffic, series.Peak)
	traffic.Title, traffic.Series = "Returns on the event bus, as a running total", traffic.Series[:min(1, int(returns.total))]
	p.Totals = panel(p.Totals, traffic, series.Peak)

	for _, name := range names[:min(len(names), mostLatencies)] {
		values := took[name].Values()
		at := func(percent float64) float64 { return series.Percentile(values, percent) }
		p.Latencies = append(p.Latencies, Latency{name, took[name].Count, at(50), at(95), at(99), took[name].Largest})
		p.measure(name+", p50", series.Seconds, values, series.Median)
	}
	if !p.CutShort {
		p.findMissing(&ledger, published)
	}
}

func (p *Play) findMissing(ledger *record.Ledger, published map[string]job) {
	lost, due := map[string][]string{}, map[string]int{}
	for delivery, arrivals := range ledger.Owed() {
		if due[delivery.JID]++; arrivals == record.Never {
			lost[delivery.JID] = append(lost[delivery.JID], delivery.Minion)
		}
	}
	for i, jid := range slices.Sorted(maps.Keys(lost)) {
		if i == mostMissing {
			p.Missing[i-1].OtherJobs = len(lost) - i
			break
		}
		p.Missing = append(p.Missing, Missing{
			JID: jid, Function: cmp.Or(published[jid].function, "job"),
			Count: len(lost[jid]), Due: due[jid], Minions: result.ManyRanges(lost[jid]),
		})
	}
}
