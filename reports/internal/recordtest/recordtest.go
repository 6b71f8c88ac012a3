// Package recordtest makes up records of any size, for specs of what is drawn from them.
package recordtest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Site is a master under one step, named work, that lasts from the first second to the last.
type Site struct {
	Seconds, Minions, Workers int
	// Jobs are pings of the whole fleet. Of every Deaf-th minion no return comes.
	Jobs, Deaf int
	// Leak is the sockets that the master gains each second.
	Leak int
	// Took is how long the command of each second takes, give or take a fifth.
	Took time.Duration
	Seed uint64
}

// Record plays the site. Its samples are noise, which is what takes the most room in a chart.
func (s Site) Record() *record.Record {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	r := &record.Record{Header: record.Header{Transport: "zeromq", Started: time.Unix(1_800_000_000, 0)}}
	var entries []record.Entry
	add := func(second int, entry record.Entry) {
		entry.At = time.Duration(second) * time.Second
		entries = append(entries, entry)
	}
	add(0, record.Entry{Start: &record.Start{Node: "master"}})
	var ids []string
	for i := range s.Minions {
		ids = append(ids, fmt.Sprintf("sim-%05d", i+1))
		add(0, record.Entry{Ready: &record.Ready{Node: "fleet", Minion: ids[i], Virtual: true}})
	}
	add(1, record.Entry{Step: &record.Step{Name: "work"}})
	workers := make([]record.Process, max(1, s.Workers))
	for second := 1; second <= s.Seconds; second++ {
		sample := &record.Sample{Node: "master", Clock: time.Duration(second) * time.Second}
		for i := range workers {
			workers[i] = record.Process{
				PID: 100 + i, Command: fmt.Sprint("python3 salt-master -c etc ReqServer MWorker-", i), State: "S", Threads: 4,
				CPU: workers[i].CPU + time.Duration(random.Int64N(int64(time.Second))), PSS: (50 + random.Uint64N(100)) << 20, Descriptors: 10,
			}
			sample.CPU += workers[i].CPU
		}
		workers[0].Descriptors += s.Leak * second
		sample.Processes, sample.Kinds = slices.Clone(workers), map[string]int{"pipe": 10 * len(workers), "socket": s.Leak * second}
		add(second, record.Entry{Sample: sample})
		if s.Took > 0 {
			add(second, record.Entry{Operation: &record.Operation{Step: "work", Took: time.Duration(float64(s.Took) * (0.8 + 0.4*random.Float64()))}})
		}
	}
	for job := range s.Jobs {
		jid, second := fmt.Sprintf("2027%016d", job), 1+job*(s.Seconds-1)/s.Jobs
		add(second, record.Entry{Event: &record.Event{Tag: "salt/job/" + jid + "/new", JID: jid, Function: "test.ping", Expected: ids}})
		for i, id := range ids {
			if s.Deaf == 0 || (i+1)%s.Deaf != 0 {
				add(second+1, record.Entry{Event: &record.Event{Tag: "salt/job/" + jid + "/ret/" + id, JID: jid, Minion: id}})
			}
		}
	}
	add(s.Seconds, record.Entry{Step: &record.Step{Name: "work", End: true}})
	add(s.Seconds, record.Entry{End: &record.End{}})
	slices.SortStableFunc(entries, func(a, b record.Entry) int { return cmp.Compare(a.At, b.At) })
	r.Entries = record.InMemory(entries...)
	return r
}

// Load is the site's figures for operations that take Took, with an interval each second.
func (s Site) Load(operations ...string) *result.Load {
	random := rand.New(rand.NewPCG(s.Seed, 2))
	figures := func(name string, seconds float64) result.LoadOperation {
		return result.LoadOperation{Name: name, Count: 100, PerSecond: 100, P50: seconds, P95: 2 * seconds, P99: 3 * seconds, Max: 4 * seconds}
	}
	load := &result.Load{LoadFigures: result.LoadFigures{SignIn: result.LoadSignIn{Minions: s.Minions, Seconds: 4, PerSecond: float64(s.Minions) / 4}}}
	for _, name := range operations {
		load.Operations = append(load.Operations, figures(name, s.Took.Seconds()))
	}
	for second := range s.Seconds {
		point := result.LoadPoint{At: float64(second + 1), Online: s.Minions}
		for _, name := range operations {
			point.Operations = append(point.Operations, figures(name, s.Took.Seconds()*(0.8+0.4*random.Float64())))
		}
		load.Timeline = append(load.Timeline, point)
	}
	return load
}

// AsIs is a cleaner of text that hides nothing.
func AsIs(text string) string { return text }
