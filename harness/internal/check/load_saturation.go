package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// full is the part of a core, of the machine or of a limit from which it counts as used up.
	full = 0.85
	// The generator's lag explains a latency from half of it and leastLag on, and a timeout from stallingLag on.
	leastLag    = 250 * time.Millisecond
	stallingLag = 5 * time.Second
	// crowded is the part of the machine from which a generator that uses more than the master is in its way.
	crowded = 0.75
	// lowMemory is the share of the machine's that leaves it short.
	lowMemory = 0.03
)

// pressure is who used what, in cores, while the load was at its highest. Means over a whole stage would hide that,
// since a ping of the fleet is a burst.
type pressure struct {
	cores, machine, daemons, generator float64
	lag                                time.Duration
	// hottest is the daemon's process that used most.
	hottest    record.Process
	hottestCPU float64
	// waiting is the part of the samples in which a daemon was runnable.
	waiting float64
	samples int
}

func (p *loadJudge) pressure(intervals []interval) pressure {
	load := func(i interval) float64 {
		used := i.GeneratorCPU
		for _, c := range i.daemons {
			used += c.used()
		}
		return ratio(used.Seconds(), i.Length.Seconds())
	}
	found := pressure{cores: p.cores(), lag: longestLag(intervals)}
	intervals = slices.DeleteFunc(slices.Clone(intervals), func(i interval) bool { return i.Length < time.Second/2 })
	highest := 0.0
	for _, i := range intervals {
		highest = max(highest, load(i))
	}
	busy := slices.DeleteFunc(intervals, func(i interval) bool { return load(i) < 0.75*highest })
	cores := func(used time.Duration) float64 { return ratio(used.Seconds(), lengthOf(busy).Seconds()) }
	byProcess := map[int]float64{}
	for _, i := range busy {
		found.machine += cores(i.MachineCPU)
		found.generator += cores(i.GeneratorCPU)
		runnable := false
		for _, c := range i.daemons {
			found.daemons += cores(c.used())
			for _, process := range c.after.Processes {
				if byProcess[process.PID] += cores(c.usedBy(process)); byProcess[process.PID] > found.hottestCPU {
					found.hottest, found.hottestCPU = process, byProcess[process.PID]
				}
				runnable = runnable || process.State == "R"
			}
		}
		if found.samples++; runnable {
			found.waiting += 1 / float64(len(busy))
		}
	}
	found.machine = max(found.machine, found.daemons+found.generator)
	return found
}

// cores are those that the run could use.
func (p *loadJudge) cores() float64 { return cmp.Or(p.setup.Quota, float64(p.setup.Cores)) }

// longestCrowding is the longest stretch in which the generator was the largest user of a crowded machine, with who
// used what in it.
func (p *loadJudge) longestCrowding(intervals []interval) (longest time.Duration, at pressure) {
	var run []interval
	for _, i := range intervals {
		if i.Length < time.Second/2 {
			continue
		}
		one := p.pressure([]interval{i})
		if one.cores == 0 || one.machine < crowded*one.cores || one.generator <= max(one.daemons, one.others()) {
			run = nil
		} else if run = append(run, i); lengthOf(run) > longest {
			longest, at = lengthOf(run), one
		}
	}
	return longest, at
}

func (p pressure) machineFull() bool { return p.cores > 0 && p.machine >= full*p.cores }

func (p pressure) others() float64 { return max(0, p.machine-p.daemons-p.generator) }

func (p pressure) shares() string {
	if p.hottest.PID == 0 {
		return fmt.Sprintf("of %.3g cores the generator used %.1f and other programs %.1f", p.cores, p.generator, p.others())
	}
	return fmt.Sprintf("of %.3g cores the master used %.1f, the generator %.1f and other programs %.1f", p.cores, p.daemons, p.generator, p.others())
}

// excuse says why a failure may not be the master's, or is "".
func (p *loadJudge) excuse(f finding, s stretch) string {
	at := p.pressure(s.phase(f.signingIn))
	// A master at its own quota would have been no faster on an empty machine.
	if !f.overload || p.setup.MasterQuota > 0 && at.daemons >= full*p.setup.MasterQuota {
		return ""
	}
	timed := f.latency > 0
	// With the cores to itself, would the master have kept to the limit?
	crowdedOut := at.machineFull() && (!timed || f.latency*ratio(at.daemons, at.machine) < f.limit)
	// Latencies that a burst of the generator's own work spans say nothing of how the master would do beside none.
	crowding, during := p.longestCrowding(s.phase(f.signingIn))
	switch {
	case at.lag >= stallingLag && !timed, timed && at.lag >= leastLag && at.lag.Seconds() >= f.latency/2:
		return fmt.Sprintf("the generator saturated first: its work waited up to %s for a core", result.Latency(at.lag.Seconds()))
	case crowdedOut && at.generator > at.daemons && at.generator > at.others():
		return "the generator saturated first: " + at.shares()
	case timed && crowding > 0 && (crowding+time.Second).Seconds() >= (f.latency-f.limit)/2:
		return "the generator saturated first: " + during.shares()
	case crowdedOut && len(nodesOf(s.intervals())) == 0:
		return "the machine was full, and without --pid there is no telling whether the master filled it: " + at.shares()
	case crowdedOut && at.others() > at.cores/2 && at.samples >= 3 && at.waiting >= 0.5:
		return "the machine was busy with other work: " + at.shares()
	}
	return ""
}

// saturated names what ran out in a stage that broke a threshold.
func (p *loadJudge) saturated(s stage, signingIn bool) string {
	intervals := stretch{s}.phase(signingIn)
	for _, i := range s.intervals {
		for _, c := range i.daemons {
			for _, process := range c.after.Processes {
				if limit := float64(p.setup.OpenFiles); limit > 0 && float64(process.Descriptors) >= 0.98*limit {
					return fmt.Sprintf("descriptors: process %d (%s) held %d, of a limit of %.0f", process.PID, process.Command, process.Descriptors, limit)
				}
			}
		}
		if len(i.daemons) > 0 && i.FreeMemory < lowMemory {
			return fmt.Sprintf("memory: the machine, or a control group's limit, had %.1f%% left", 100*i.FreeMemory)
		}
	}
	at := p.pressure(intervals)
	hottest := fmt.Sprintf("process %d (%s) used %s of a core", at.hottest.PID, at.hottest.Command, percent(at.hottestCPU))
	switch {
	case len(nodesOf(intervals)) == 0:
		return "the master or the way to it, as the generator kept up; --pid on the master's machine tells which resource"
	case p.setup.MasterQuota > 0 && at.daemons >= full*p.setup.MasterQuota:
		return fmt.Sprintf("the master's CPU quota: it used %.2f cores, and its control group allows %.2f", at.daemons, p.setup.MasterQuota)
	case at.machineFull() && at.daemons >= at.machine/2:
		return fmt.Sprintf("the master's CPU: %s; its busiest %s", at.shares(), hottest)
	case at.hottestCPU >= full && at.hottestCPU <= 2-full:
		return "one process of the master: " + hottest
	case at.machineFull():
		return "the machine's CPU: " + at.shares()
	}
	return fmt.Sprintf("not CPU, memory or descriptors (%s); look at worker_threads, the disk and the network", at.shares())
}
