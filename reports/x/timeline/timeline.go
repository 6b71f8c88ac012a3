// Package timeline boils a record down to what a report shows of it. Its size does not grow with the length of the
// run or with the fleet.
//
// Like everything under x, this API may change in any release.
package timeline

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	// mostPoints is about a point for every three pixels of a chart.
	mostPoints = 360
	mostSpans  = 200
	mostMarks  = 12
)

// Play is one scenario on one transport. Its times are seconds since it started.
type Play struct {
	// Folder holds the record and the logs, relative to the report.
	Folder string
	// Summary, Issue and Subjects, which are by check, come from the scenario. The caller fills them in.
	Subjects map[string]Subject
	Summary  string
	Issue    int

	Transport string
	Params    map[string]string
	Seed      uint64
	Started   time.Time
	// Clock is Started for a load run, whose charts are read beside the master's own monitoring.
	Clock time.Time
	End   float64
	// CutShort is set if the record has no end.
	CutShort bool

	Steps, Faults []Span
	Marks         []Mark
	// Panels show the run in detail, and Totals by node, which is what two runs have in common.
	Panels, Totals []Panel
	Processes      []Process
	Latencies      []Latency
	Missing        []Missing
	Stacks, Logs   []Excerpt
	Measures       []Measure
	// LogsRead counts the logs that were searched for Logs.
	LogsRead int

	// work is the stretch from the first step to the end of the last.
	work Span
	// stopping is when saltsim began to shut the site down, or the end.
	stopping float64
	daemons  []string
}

// Subject is what a check is about, as far as the scenario says.
type Subject struct {
	Step, Node string
	Topics     []Topic
}

// Span is a step or a fault.
type Span struct {
	Name     string
	From, To float64
	// Open is set if it never ended.
	Open bool
}

// Mark is a moment at which something went wrong.
type Mark struct {
	At   float64
	What string
}

// Topic is what a panel measures.
type Topic string

// The topics.
const (
	Traffic     Topic = "traffic"
	Kinds       Topic = "kinds"
	Descriptors Topic = "descriptors"
	CPU         Topic = "cpu"
	Memory      Topic = "memory"
	Threads     Topic = "threads"
	Census      Topic = "census"
	CacheFiles  Topic = "files"
	CacheBytes  Topic = "disk"
	Delay       Topic = "latency"
	Throughput  Topic = "throughput"
	Failures    Topic = "failures"
	Online      Topic = "online"
	WholeCPU    Topic = "whole-cpu"
	Resends     Topic = "resends"
)

// Panel is the content of one chart, the most telling series first.
type Panel struct {
	Topic Topic
	// Of is the node or the operation, if the panel is about only one.
	Of     string
	Title  string
	Unit   series.Unit
	Series []series.Series
	// Limit is a threshold to draw, or 0.
	Limit float64
}

// Excerpt is text from one node.
type Excerpt struct{ Node, Text string }

// Measure is a figure for comparing runs. Its spread is that of its value in each part of the run.
type Measure struct {
	Name  string
	Unit  series.Unit
	Value float64
	Parts []float64
	// MoreIsBetter is set for a throughput.
	MoreIsBetter bool
}

// parts is how many consecutive slices of a run give a measure its spread. Five values of each of two like runs
// fall apart by chance once in 126 times.
const parts = 5

// Of reads a record. Text from the record passes through clean.
func Of(r *record.Record, clean func(string) string) *Play {
	p := &Play{
		Transport: r.Header.Transport, Params: map[string]string{}, Seed: r.Header.Seed, Started: r.Header.Started,
		CutShort: true, End: r.Entries.Last().At.Seconds(),
	}
	for key, value := range r.Header.Params {
		// The name of a parameter may be what marks its value as a secret.
		p.Params[key] = strings.TrimPrefix(clean(key+"="+value), key+"=")
	}
	p.readCourse(r.Entries, clean)
	p.readTraffic(r.Entries)
	p.readUsage(r.Entries, clean)
	return p
}

// Began is when the first step did.
func (p *Play) Began() float64 { return p.work.From }

// TitleIn tells the play from the others of its scenario: by its transport, and among proofs by their folder.
func (p *Play) TitleIn(outcome result.Scenario) string {
	proof := path.Dir(p.Folder)
	if slices.ContainsFunc(outcome.Records, func(folder string) bool { return path.Dir(folder) != proof }) {
		return p.Transport + ", " + path.Base(proof)
	}
	return p.Transport
}

func (p *Play) readCourse(entries record.Entries, clean func(string) string) {
	p.stopping = p.End
	for _, entry := range entries.Of(record.Steps | record.Operations | record.Probes | record.Others) {
		now := entry.At.Seconds()
		switch {
		case entry.End != nil:
			p.CutShort = false
		case entry.Start != nil && !slices.Contains(p.daemons, entry.Start.Node):
			p.daemons = append(p.daemons, entry.Start.Node)
		case entry.Sample != nil && entry.Sample.Purpose == record.Idle:
			p.stopping = now
		case entry.Step != nil:
			p.Steps = p.track(p.Steps, entry.Step.Name, entry.Step.End, now)
		case entry.Fault != nil:
			p.Faults = p.track(p.Faults, nameOf(entry.Fault), entry.Fault.End, now)
		case entry.Exit != nil && !entry.Exit.Asked:
			p.mark(now, entry.Exit.Node+" ended")
		case entry.Exit != nil && entry.Exit.Killed:
			p.Faults = append(p.Faults, Span{Name: "SIGKILL to " + entry.Exit.Node, From: now, To: now})
		case entry.Gap != nil:
			p.mark(now, "lost sight of "+entry.Gap.Node)
		case entry.Operation != nil && entry.Operation.TimedOut:
			p.mark(now, "killed at its deadline")
		case entry.Stall != nil:
			p.mark(now-entry.Stall.Quiet.Seconds(), fmt.Sprintf("stalled at %s of %s", series.Thousands(entry.Stall.Done), series.Thousands(entry.Stall.Want)))
			for _, node := range p.daemons {
				if stacks := entry.Stall.Stacks[node]; stacks != "" && len(p.Stacks) < mostMarks {
					p.Stacks = append(p.Stacks, Excerpt{node, clean(stacks)})
				}
			}
		}
	}
	p.work = Span{To: p.End}
	if len(p.Steps) > 0 {
		p.work = Span{From: p.Steps[0].From}
	}
	for i, step := range p.Steps {
		if step.Open && p.stopping > step.From {
			p.Steps[i].To = p.stopping
		}
		p.work.To = max(p.work.To, p.Steps[i].To)
	}
	p.Steps, p.Faults = p.Steps[:min(len(p.Steps), mostSpans)], p.Faults[:min(len(p.Faults), mostSpans)]
}

func nameOf(fault *record.Fault) string {
	if len(fault.Nodes) == 0 {
		return fault.Kind
	}
	return fault.Kind + " of " + result.Ranges(fault.Nodes)
}

func (p *Play) track(spans []Span, name string, end bool, now float64) []Span {
	if !end {
		return append(spans, Span{Name: name, From: now, To: p.End, Open: true})
	}
	for i, span := range slices.Backward(spans) {
		if span.Open && span.Name == name {
			spans[i].To, spans[i].Open = now, false
			break
		}
	}
	return spans
}

func (p *Play) mark(at float64, what string) {
	if len(p.Marks) < mostMarks {
		p.Marks = append(p.Marks, Mark{at, what})
	}
}

// panel leaves out the series that have no point, and thins the others.
func panel(panels []Panel, panel Panel, fold func([]float64) float64) []Panel {
	var kept []series.Series
	for _, s := range panel.Series {
		if len(s.Points) > 0 {
			kept = append(kept, s.Thin(mostPoints, fold))
		}
	}
	if panel.Series = kept; len(kept) == 0 {
		return panels
	}
	return append(panels, panel)
}

func (p *Play) measure(name string, unit series.Unit, values []float64, fold func([]float64) float64) {
	if len(values) > 0 {
		p.Measures = append(p.Measures, Measure{Name: name, Unit: unit, Value: fold(values), Parts: inParts(values, fold)})
	}
}

func inParts(values []float64, fold func([]float64) float64) []float64 {
	var folded []float64
	for _, part := range series.Slices(values, parts) {
		folded = append(folded, fold(part))
	}
	return folded
}
