package scenario

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/x/record"
)

// Measure is something that a node has more or less of.
type Measure string

// The measures.
const (
	Memory      Measure = "memory"
	CPU         Measure = "cpu"
	Descriptors Measure = "descriptors"
	Sockets     Measure = "sockets"
	Connections Measure = "connections"
	Threads     Measure = "threads"
	Goroutines  Measure = "goroutines"
	Processes   Measure = "processes"
	Zombies     Measure = "zombies"
	CacheFiles  Measure = "files"
	CacheBytes  Measure = "disk"
)

// Measures lists them.
var Measures = []Measure{Memory, CPU, Descriptors, Sockets, Connections, Threads, Goroutines, Processes, Zombies, CacheFiles, CacheBytes}

// IsOfFolder reports whether it measures files, and not processes.
func (m Measure) IsOfFolder() bool { return m == CacheFiles || m == CacheBytes }

// Level is how much of it a sample has.
func (m Measure) Level(s *record.Sample) (total float64) {
	switch {
	case m == Goroutines:
		return float64(s.Goroutines)
	case m == CPU:
		return s.CPU.Seconds()
	case m == Sockets:
		return float64(s.Kinds["socket"])
	case m == Connections:
		return float64(s.Connections)
	case m == CacheFiles && s.Cache != nil:
		return float64(s.Cache.Files)
	case m == CacheBytes && s.Cache != nil:
		return float64(s.Cache.Bytes)
	}
	for _, p := range s.Processes {
		total += m.Share(p)
	}
	return total
}

// Share is one process's part of it. Sockets are not counted by process, so descriptors stand in for them.
func (m Measure) Share(p record.Process) float64 {
	switch {
	case m == Memory:
		return float64(cmp.Or(p.Anonymous, p.PSS))
	case m == CPU:
		return p.CPU.Seconds()
	case m == Descriptors || m == Sockets:
		return float64(p.Descriptors)
	case m == Threads:
		return float64(p.Threads)
	case m == Processes || m == Zombies && p.State == "Z":
		return 1
	}
	return 0
}

// IsUnread reports whether the kernel kept it back for a process of a sample.
func (m Measure) IsUnread(s *record.Sample) bool {
	return m == Memory && m.Level(s) == 0 || slices.ContainsFunc(s.Processes, func(p record.Process) bool {
		return m == Memory && p.MemoryUnread || (m == Descriptors || m == Sockets || m == Connections) && p.DescriptorsUnread
	})
}

// Gauge is a measure of a daemon, or of a part of it.
type Gauge struct {
	Of      Measure `yaml:"of,required" doc:"A [measure](scenarios.md#measures)."`
	Process string  `yaml:"process" doc:"Only of the processes whose command matches this glob."`
	Owner   string  `yaml:"owner" doc:"Only of the processes that run as this account."`
	Folder  string  `yaml:"folder" doc:"For files and disk: a folder of the host, in place of the cache. It may be a glob, of files too."`
	Port    string  `yaml:"port" oneof:"publish request api" doc:"For connections: the master's port."`
}

// IsPartial reports whether it needs samples of its own.
func (g Gauge) IsPartial() bool { return g != Gauge{Of: g.Of} }

// Label names what it measures. That is the Node of its samples.
func (g Gauge) Label(node string) string {
	if !g.IsPartial() {
		return node
	}
	parts := []string{string(g.Of)}
	for _, part := range [][2]string{{"of", g.Process}, {"as", g.Owner}, {"in", g.Folder}, {"on the port", g.Port}} {
		if part[1] != "" {
			parts = append(parts, part[0], part[1])
		}
	}
	return node + " (" + strings.Join(parts, " ") + ")"
}

// FindsNothing reports whether a sample lacks the processes to measure. A count of processes may well be none.
func (g Gauge) FindsNothing(s *record.Sample) bool {
	return (g.Process != "" || g.Owner != "") && len(s.Processes) == 0 && g.Of != Processes && g.Of != Zombies
}

// Gauge wants one to be whole, for a daemon.
func (v *Validator) Gauge(line int, node string, g Gauge) {
	var known []string
	for _, measure := range Measures {
		known = append(known, string(measure))
	}
	v.OneOf(line, "measure", string(g.Of), known)
	v.Account(line, node, g.Owner)
	v.InHost(line, g.Folder)
	switch {
	case (g.Port != "") != (g.Of == Connections):
		v.Problem(line, "connections and port go together")
	case g.Folder != "" && !g.Of.IsOfFolder():
		v.Problem(line, "folder goes with files and disk")
	case (g.Process != "" || g.Owner != "") && (g.Of.IsOfFolder() || g.Of == Goroutines):
		v.Problem(line, "%s cannot be measured by process or owner", g.Of)
	}
}

// InHost wants a path, unless it is empty, to lie below the folder of a host.
func (v *Validator) InHost(line int, path string) {
	if path != "" && (!fs.ValidPath(strings.TrimSuffix(path, "/")) || path == ".") || strings.HasPrefix(path, RootMark) {
		v.Problem(line, "%q must lie inside the host's folder, and be written from there, as minion/cache is", path)
	}
}
