package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
)

const (
	mostLines     = 16
	mostProcesses = 40
	mostNodes     = 8
	mostKinds     = 7
	// noticeable is the part of a core from which unsampled children get a line of their own.
	noticeable = 0.1
)

const cpuTitle = "CPU per process (100% is one core)"

// AllKinds labels the total among descriptors by kind.
const AllKinds = "all"

// OwnProcess ends the name of a process that is part of saltsim, and not of the Salt under test.
const OwnProcess = " (saltsim)"

// Process is what one process used.
type Process struct {
	Name, Command string
	PID           int
	// CPU is in seconds, and PeakCPU in cores.
	CPU, PeakCPU                 float64
	Memory, Descriptors, Threads Change
}

// Change is a level when the steps began, at its highest, and when they were over.
type Change struct{ First, Peak, Last float64 }

// usage is a process, or all of a node's together, over time.
type usage struct {
	node, command                     string
	pid                               int
	cpu, memory, descriptors, threads series.Series
	seconds                           float64
}

type nodeUsage struct {
	usage
	// unsampled is the CPU of processes that came and went between two samples.
	unsampled                              series.Series
	count, zombies, cacheFiles, cacheBytes series.Series
	kinds                                  map[string]*series.Series
	processes                              []*usage
	byPID                                  map[int]*usage
	previous                               *record.Sample
}

func (p *Play) readUsage(entries record.Entries, clean func(string) string) {
	var nodes []*nodeUsage
	byName := map[string]*nodeUsage{}
	for _, entry := range entries.Of(record.Samples) {
		// Samples of an idle site hold neither memory nor descriptors.
		if sample := entry.Sample; sample.Purpose != record.Idle && len(sample.Processes) > 0 && entry.At.Seconds() <= p.stopping {
			if byName[sample.Node] == nil {
				byName[sample.Node] = &nodeUsage{usage: usage{node: sample.Node}, kinds: map[string]*series.Series{}, byPID: map[int]*usage{}}
				nodes = append(nodes, byName[sample.Node])
			}
			byName[sample.Node].add(entry.At.Seconds(), sample)
		}
	}
	slices.SortStableFunc(nodes, func(a, b *nodeUsage) int { return cmp.Compare(p.rank(a.node), p.rank(b.node)) })
	for _, node := range nodes[:min(len(nodes), mostNodes)] {
		p.chartKinds(node)
	}
	p.chartProcesses(nodes, clean)
	for _, node := range nodes[:min(len(nodes), mostNodes)] {
		p.chartHoldings(node)
	}
	p.chartTotals(nodes[:min(len(nodes), mostNodes)], p.underLoad(entries))
}

// rank puts daemons in the order of their start, and saltsim's own fleets last.
func (p *Play) rank(node string) int {
	if i := slices.Index(p.daemons, node); i >= 0 {
		return i
	}
	return len(p.daemons)
}

func (n *nodeUsage) add(now float64, sample *record.Sample) {
	// A second or more apart, the kernel's ticks of 10 ms give a rate that is good to 1%.
	var span float64
	if n.previous != nil && sample.Purpose == record.Periodic {
		span = (sample.Clock - n.previous.Clock).Seconds()
	}
	var memory, zombies, sampled float64
	for _, process := range sample.Processes {
		u := n.byPID[process.PID]
		if u == nil {
			u = &usage{node: n.node, pid: process.PID}
			n.byPID[process.PID], n.processes = u, append(n.processes, u)
		}
		if process.State == "Z" {
			zombies++
		}
		if process.State != "Z" || u.command == "" {
			u.command = process.Command
		}
		u.memory.Add(now, float64(process.PSS))
		u.descriptors.Add(now, float64(process.Descriptors))
		u.threads.Add(now, float64(process.Threads))
		u.seconds = process.CPU.Seconds()
		memory += float64(process.PSS)
		if span > 0 {
			used := process.CPU
			if i := slices.IndexFunc(n.previous.Processes, func(old record.Process) bool { return old.PID == process.PID }); i >= 0 {
				used -= n.previous.Processes[i].CPU
			}
			share := max(0, used.Seconds()/span)
			u.cpu.Add(now-span/2, share)
			sampled += share
		}
	}
	n.memory.Add(now, memory)
	n.count.Add(now, float64(len(sample.Processes)))
	n.zombies.Add(now, zombies)
	if sample.Cache != nil {
		n.cacheFiles.Add(now, float64(sample.Cache.Files))
		n.cacheBytes.Add(now, float64(sample.Cache.Bytes))
	}
	n.descriptors.Add(now, float64(sample.Descriptors()))
	if span > 0 {
		whole := max(sampled, (sample.CPU-n.previous.CPU).Seconds()/span)
		n.cpu.Add(now-span/2, whole)
		n.unsampled.Add(now-span/2, whole-sampled)
	}
	if sample.Purpose == record.Periodic {
		n.previous = sample
	}
	if sample.Kinds != nil {
		n.addKinds(now, sample.Kinds)
	}
}

func (n *nodeUsage) addKinds(now float64, counts map[string]int) {
	var earlier []series.Point
	for _, s := range n.kinds {
		earlier = s.Points
	}
	for kind := range counts {
		if n.kinds[kind] == nil {
			n.kinds[kind] = &series.Series{Label: kind}
			for _, point := range earlier {
				n.kinds[kind].Add(point.At, 0)
			}
		}
	}
	for kind, s := range n.kinds {
		s.Add(now, float64(counts[kind]))
	}
}

func (p *Play) chartKinds(node *nodeUsage) {
	if len(node.kinds) == 0 {
		return
	}
	var kinds []series.Series
	for _, kind := range slices.Sorted(maps.Keys(node.kinds)) {
		kinds = append(kinds, *node.kinds[kind])
	}
	p.Panels = panel(p.Panels, Panel{
		Topic: Kinds, Of: node.node, Title: "Descriptors of " + node.node + ", by kind", Unit: series.Count,
		// The total is sampled more often, and is the number that checks give.
		Series: append(p.mostTelling(kinds, mostKinds, p.growthAndSize), labelled(node.descriptors, AllKinds)),
	}, series.Peak)
}

// chartHoldings is for what a node has besides descriptors and memory.
func (p *Play) chartHoldings(node *nodeUsage) {
	add := func(topic Topic, title string, unit series.Unit, all ...series.Series) {
		p.Panels = panel(p.Panels, Panel{Topic: topic, Of: node.node, Title: title + node.node, Unit: unit, Series: all}, series.Peak)
	}
	add(Census, "Processes of ", series.Count, labelled(node.count, "processes"), labelled(node.zombies, "zombies"))
	add(CacheFiles, "Files in the cache of ", series.Count, labelled(node.cacheFiles, "files"))
	add(CacheBytes, "Size of the cache of ", series.Bytes, labelled(node.cacheBytes, "size"))
}

func labelled(s series.Series, label string) series.Series {
	return series.Series{Label: label, Points: s.Points}
}

// growthAndSize ranks what grew before what is merely large.
func (p *Play) growthAndSize(s series.Series) float64 {
	change := p.change(s)
	return 20*max(0, change.Last-change.First) + change.Peak
}

func (p *Play) mostTelling(all []series.Series, limit int, weigh func(series.Series) float64) []series.Series {
	weights := map[string]float64{}
	for _, s := range all {
		weights[s.Label] = weigh(s)
	}
	slices.SortStableFunc(all, func(a, b series.Series) int { return cmp.Compare(weights[b.Label], weights[a.Label]) })
	return all[:min(len(all), limit)]
}

func (p *Play) change(s series.Series) Change { return ChangeOf(s, p.work.From) }

// ChangeOf starts from the last point before the steps began, so that starting up does not count as growth.
func ChangeOf(s series.Series, began float64) Change {
	var change Change
	for i, point := range s.Points {
		if i == 0 || point.At <= began {
			change.First = point.Value
		}
		change.Peak, change.Last = max(change.Peak, point.Value), point.Value
	}
	return change
}

func (p *Play) chartProcesses(nodes []*nodeUsage, clean func(string) string) {
	var cpu, memory, descriptors, threads []series.Series
	for _, node := range nodes {
		taken := map[string]bool{}
		for _, u := range node.processes {
			name := u.name(!strings.Contains(u.node, "@"))
			if taken[name] {
				name += fmt.Sprint(" ", u.pid)
			}
			taken[name] = true
			// A process that was seen once has no line, and its CPU time is in the node's total.
			if len(u.memory.Points) < 2 {
				continue
			}
			cpu, memory = append(cpu, labelled(u.cpu, name)), append(memory, labelled(u.memory, name))
			descriptors, threads = append(descriptors, labelled(u.descriptors, name)), append(threads, labelled(u.threads, name))
			p.Processes = append(p.Processes, Process{
				Name: name, Command: u.command, PID: u.pid, CPU: u.seconds, PeakCPU: series.Peak(u.cpu.All()),
				Memory: p.change(u.memory), Descriptors: p.change(u.descriptors), Threads: p.change(u.threads),
			})
		}
		if series.Peak(node.unsampled.All()) >= noticeable {
			cpu = append(cpu, labelled(node.unsampled, node.node+", short-lived children"))
		}
	}
	if len(p.Processes) > mostProcesses {
		slices.SortStableFunc(p.Processes, func(a, b Process) int { return cmp.Compare(b.CPU, a.CPU) })
		p.Processes = p.Processes[:mostProcesses]
	}
	for i, process := range p.Processes {
		p.Processes[i].Command = clean(process.Command)
	}
	busy := func(s series.Series) float64 { return series.Mean(s.All()) * float64(len(s.Points)) }
	add := func(topic Topic, title string, unit series.Unit, all []series.Series, weigh func(series.Series) float64, fold func([]float64) float64) {
		p.Panels = panel(p.Panels, Panel{Topic: topic, Title: title, Unit: unit, Series: p.mostTelling(all, mostLines, weigh)}, fold)
	}
	add(Descriptors, "Descriptors per process", series.Count, descriptors, p.growthAndSize, series.Peak)
	add(CPU, cpuTitle, series.Cores, cpu, busy, series.Mean)
	add(Memory, "Memory per process (PSS)", series.Bytes, memory, p.growthAndSize, series.Peak)
	add(Threads, "Threads per process", series.Count, threads, p.growthAndSize, series.Peak)
}

// name is the node and the title that Salt gives a process, as in "master MWorker-0". Only shards have an @.
func (u *usage) name(daemon bool) string {
	if !daemon {
		return u.node + OwnProcess
	}
	words := strings.Fields(u.command)
	// A title may be followed by remarks, or be cut short by them.
	for i := len(words) - 1; i > 0; i-- {
		if title, _, _ := strings.Cut(words[i], "("); title != "" && unicode.IsUpper(rune(title[0])) && strings.Contains(u.command, "salt") {
			// A job's title is so long that a sample holds only its start.
			if strings.HasPrefix("ProcessPayload", title) {
				title = "job"
			}
			return u.node + " " + title
		}
	}
	if len(words) > 0 && !strings.Contains(u.command, "salt") {
		return u.node + " " + words[0]
	}
	return u.node
}

func (p *Play) chartTotals(nodes []*nodeUsage, measured Span) {
	for _, node := range nodes {
		if !slices.Contains(p.daemons, node.node) && len(p.daemons) > 0 {
			continue
		}
		total := func(topic Topic, what string, unit series.Unit, s series.Series, fold func([]float64) float64) {
			p.Totals = panel(p.Totals, Panel{Topic: topic, Of: node.node, Title: node.node + " " + what, Unit: unit, Series: []series.Series{s}}, fold)
			p.measure(node.node+" "+what, unit, s.Values(measured.From, measured.To), fold)
		}
		total(CPU, "CPU", series.Cores, node.cpu, series.Mean)
		total(Memory, "memory", series.Bytes, node.memory, series.Peak)
		total(Descriptors, "descriptors", series.Count, node.descriptors, series.Peak)
	}
}
