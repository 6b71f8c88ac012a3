package result

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
)

// shownProcesses is how many of a daemon's a terminal lists. result.json has them all.
const shownProcesses = 16

// LoadOperationOf gives the figures of an operation over some time.
func LoadOperationOf(op record.LoadQuantiles, over time.Duration) LoadOperation {
	figures := LoadOperation{
		Name: op.Name, Count: op.Count, Failed: op.Failed, Errors: op.Errors, Dropped: op.Dropped + op.Skipped,
		P50: op.P50.Seconds(), P95: op.P95.Seconds(), P99: op.P99.Seconds(), Max: op.Max.Seconds(),
	}
	if over > 0 {
		figures.PerSecond = float64(op.Count-op.Failed) / over.Seconds()
	}
	return figures
}

// Latency writes seconds with three digits.
func Latency(seconds float64) string { return series.Seconds.Format(seconds) }

// Memory writes bytes with three digits.
func Memory(bytes uint64) string { return series.Bytes.Format(float64(bytes)) }

// table takes rows with a tab after each cell, and sets numbers flush right.
func table(out io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
}

// Load prints the figures of a load run.
func (t Terminal) Load(l *Load) {
	if len(l.Stages) > 1 {
		t.stages(l)
	}
	if l.Capacity != nil && l.Capacity.LastGood > 0 {
		fmt.Fprint(t.Out, "At the last good level:\n\n")
	}
	if s := l.SignIn; s.Minions > 0 {
		fmt.Fprintf(t.Out, "sign-in: %d minions in %s, %s a second\n\n", s.Minions, Latency(s.Seconds), series.Count.Format(s.PerSecond))
	}
	t.Operations(l.Operations)
	if r := l.Returns; r.Expected > 0 {
		fmt.Fprintf(t.Out, "\nreturns: %d expected: %d delivered, %d never received by the minion, %d unanswered, %d doubled, %d lost\n",
			r.Expected, r.Delivered, r.NeverReceived, r.Unanswered, r.Doubled, r.Lost)
	}
	for _, sentence := range l.strain() {
		fmt.Fprintln(t.Out, Plain(sentence))
	}
	if len(l.Complaints) > 0 {
		fmt.Fprintln(t.Out, "\nthe commonest errors:")
	}
	for _, quote := range l.Quotes() {
		fmt.Fprintln(t.Out, " ", Plain(quote))
	}
	for _, daemon := range l.Daemons {
		t.daemon(daemon)
	}
	fmt.Fprintf(t.Out, "\ngenerator: %.0f%% CPU, on a machine with %d cores\n", 100*l.Generator.CPU, l.Generator.Cores)
	for _, why := range l.LeftOut {
		fmt.Fprintln(t.Out, "left out:", Plain(why))
	}
	fmt.Fprintln(t.Out)
}

// Operations prints a table of counts and latencies.
func (t Terminal) Operations(operations []LoadOperation) {
	if len(operations) == 0 {
		return
	}
	rows := table(t.Out)
	defer rows.Flush()
	fmt.Fprint(rows, "operation\tcount\tfailed\terrors\tdropped\tp50\tp95\tp99\tmax\t\n")
	for _, op := range operations {
		fmt.Fprintf(rows, "%s\t%d\t%d\t%d\t%d\t%s\t%s\t%s\t%s\t\n", Plain(op.Name), op.Count, op.Failed, op.Errors, op.Dropped,
			Latency(op.P50), Latency(op.P95), Latency(op.P99), Latency(op.Max))
	}
}

func (t Terminal) daemon(d LoadDaemon) {
	fmt.Fprintln(t.Out)
	rows := table(t.Out)
	defer rows.Flush()
	row := func(name string, u LoadUsage, note string) {
		fmt.Fprintf(rows, "%s\t%.0f%%\t%s\t%d\t  %s\n", name, 100*u.CPU, Memory(u.Memory), u.Descriptors, Plain(note))
	}
	fmt.Fprintf(rows, "%s\tCPU\tmemory\tdescriptors\t\n", Plain(d.Node))
	for _, p := range d.Processes[:min(len(d.Processes), shownProcesses)] {
		row(strconv.Itoa(p.PID), p.LoadUsage, p.Command)
	}
	var notes []string
	if more := len(d.Processes) - shownProcesses; more > 0 {
		notes = append(notes, fmt.Sprintf("with %d more processes", more))
	}
	if d.CPUPerReturn > 0 {
		notes = append(notes, Latency(d.CPUPerReturn)+" of CPU per return")
	}
	row("all", d.LoadUsage, strings.Join(notes, ", "))
}

// stages shows for each the p99 of every operation of the plan's own.
func (t Terminal) stages(l *Load) {
	var names []string
	p99 := make([]map[string]string, len(l.Stages))
	for i, stage := range l.Stages {
		p99[i] = map[string]string{}
		for _, op := range stage.Operations {
			if !op.isPlansOwn() {
				continue
			}
			if p99[i][op.Name] = Latency(op.P99); !slices.Contains(names, op.Name) {
				names = append(names, op.Name)
			}
		}
	}
	rows := table(t.Out)
	fmt.Fprintf(rows, "stage\tminions\tscale\tCPU\tresent\tp99: %s\t\n", Plain(strings.Join(names, "\t")))
	for i, stage := range l.Stages {
		cpu := "-"
		if len(stage.Daemons) > 0 {
			total := 0.0
			for _, daemon := range stage.Daemons {
				total += daemon.CPU
			}
			cpu = fmt.Sprintf("%.0f%%", 100*total)
		}
		fmt.Fprintf(rows, "%s %d\t%d\t%g\t%s\t%d\t", Plain(stage.Step), stage.Number, stage.Minions, stage.Scale, cpu, sumOf(stage.Resent))
		for _, name := range names {
			fmt.Fprint(rows, cmp.Or(p99[i][name], "-"), "\t")
		}
		fmt.Fprintln(rows, " ", t.paintIfAny(stage.Verdict))
	}
	rows.Flush()
	fmt.Fprintln(t.Out)
}

func (t Terminal) paintIfAny(v Verdict) string {
	if v == "" {
		return ""
	}
	return t.paint(v, string(v))
}
