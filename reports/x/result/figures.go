package result

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
)

// Table is figures ready to print. Its first column holds names, and the others numbers.
type Table struct {
	Title string
	Head  []string
	Rows  [][]string
}

// Sentences gives the main figures of a load run, the answer first.
func (l *Load) Sentences() []string {
	var sentences []string
	if l.Capacity != nil {
		sentences = append(sentences, l.Capacity.sentence())
		if r := l.Capacity.Recovery; r != nil {
			sentences = append(sentences, "With the load taken off, "+r.String()+".")
		}
	}
	if in := l.SignIn; in.Minions > 0 {
		sentences = append(sentences, fmt.Sprintf("%s minions signed in within %s, at %s.",
			series.Thousands(in.Minions), series.Seconds.Format(in.Seconds), series.PerSecond.Format(in.PerSecond)))
	}
	if r := l.Returns; r.Expected > 0 {
		text := fmt.Sprintf("%s of %s returns were delivered", series.Thousands(r.Delivered), series.Thousands(r.Expected))
		for i, n := range []int{r.NeverReceived, r.Unanswered, r.Doubled, r.Lost} {
			if n > 0 {
				text += fmt.Sprintf(", %s %s", series.Thousands(n), []string{"never received by the minion", "unanswered", "doubled", "lost on the way to the caller"}[i])
			}
		}
		sentences = append(sentences, text+".")
	}
	sentences = append(sentences, l.strain()...)
	if g := l.Generator; g.Cores > 0 {
		sentences = append(sentences, fmt.Sprintf("The generator used %s of a core (of %d), and its work waited at most %s for one.",
			series.Cores.Format(g.CPU), g.Cores, series.Seconds.Format(g.Lag)))
	}
	return sentences
}

// strain tells of the load that was not in the plan, and of the work that was not simulated.
func (l *Load) strain() (sentences []string) {
	if len(l.Resent) > 0 {
		sentences = append(sentences, fmt.Sprintf("Minions sent %s again for want of an answer: %s.", Count(sumOf(l.Resent), "request"), Commonest(l.Resent)))
	}
	if l.Polled > 0 {
		sentences = append(sentences, fmt.Sprintf("Late minions were asked %s whether they still ran a job.", Count(l.Polled, "time")))
	}
	if len(l.Lacked) > 0 {
		sentences = append(sentences, fmt.Sprintf("Virtual minions cannot simulate what they were asked for %s: %s.", Count(sumOf(l.Lacked), "time"), Commonest(l.Lacked)))
	}
	return sentences
}

func sumOf(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

// Commonest lists names with their counts, the highest first.
func Commonest(counts map[string]int) string {
	const most = 10
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, name+" "+series.Thousands(counts[name]))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}

// String is the second half of a sentence.
func (r *LoadRecovery) String() string {
	switch {
	case !r.Recovered:
		return fmt.Sprintf("the master had not recovered after %s: %s", series.Clock(r.Seconds), r.Symptom)
	case r.Seconds < 1:
		return "the master recovered at once"
	}
	return "the master recovered in " + series.Clock(math.Round(r.Seconds))
}

// Quotes gives a line for each of the commonest complaints.
func (l *Load) Quotes() (lines []string) {
	for _, c := range l.Complaints {
		lines = append(lines, fmt.Sprintf("%s, %s: %s", c.Operation, Count(c.Count, "time"), c.Text))
	}
	return lines
}

func (c *LoadCapacity) sentence() string {
	level := func(n float64) string {
		if c.Of == "fleet" {
			return series.Count.Format(n) + " minions"
		}
		return series.Count.Format(n) + " times the plan's rates"
	}
	text := "No level held"
	if c.LastGood > 0 {
		text = "The last good level was " + level(c.LastGood)
	}
	if c.BrokeAt == 0 {
		text += ", and none broke"
	} else if text += "; it broke at " + level(c.BrokeAt); len(c.Broke) > 0 {
		text += " (" + strings.Join(c.Broke, "; ") + ")"
	}
	if c.Saturated != "" {
		text += ". What saturated: " + strings.TrimSuffix(c.Saturated, ".")
	}
	return text + "."
}

const mostStages = 60

// Tables lays out the operations, the daemons and, if there are several, the stages.
func (l *Load) Tables() []Table {
	count, seconds := series.Thousands, series.Seconds.Format
	operations := Table{Title: "Operations", Head: []string{"Operation", "Count", "Rate", "p50", "p95", "p99", "Max", "Failed", "Errors", "Dropped"}}
	for _, op := range l.Operations {
		operations.Rows = append(operations.Rows, []string{
			op.Name, count(op.Count), series.PerSecond.Format(op.PerSecond), seconds(op.P50), seconds(op.P95), seconds(op.P99), seconds(op.Max),
			count(op.Failed), count(op.Errors), count(op.Dropped),
		})
	}
	daemons := Table{Title: "Daemons", Head: []string{"Daemon", "Processes", "Mean CPU", "CPU per return", "Peak memory", "Peak descriptors"}}
	for _, d := range l.Daemons {
		perReturn := ""
		if d.CPUPerReturn > 0 {
			perReturn = seconds(d.CPUPerReturn)
		}
		daemons.Rows = append(daemons.Rows, []string{
			d.Node, count(len(d.Processes)), series.Cores.Format(d.CPU), perReturn, series.Bytes.Format(float64(d.Memory)), count(d.Descriptors),
		})
	}
	return slices.DeleteFunc([]Table{operations, daemons, l.stageTable()}, func(t Table) bool { return len(t.Rows) == 0 })
}

func (l *Load) stageTable() Table {
	table := Table{Title: "Stages", Head: []string{"Stage", "Minions", "Rates", "Length", "Slowest p99", "Failed or dropped", "Returns delivered", "Daemons' CPU", "Generator's CPU"}}
	if len(l.Stages) < 2 {
		return table
	}
	for _, stage := range l.Stages[:min(len(l.Stages), mostStages)] {
		var slowest LoadOperation
		failed, cpu := 0, ""
		for _, op := range stage.Operations {
			if failed += op.Failed + op.Dropped; op.P99 > slowest.P99 {
				slowest = op
			}
		}
		if cores := 0.0; len(stage.Daemons) > 0 {
			for _, d := range stage.Daemons {
				cores += d.CPU
			}
			cpu = series.Cores.Format(cores)
		}
		name := fmt.Sprint(stage.Step, " ", stage.Number)
		if stage.Verdict != "" {
			name += ": " + string(stage.Verdict)
		}
		table.Rows = append(table.Rows, []string{
			name, series.Thousands(stage.Minions), "×" + series.Count.Format(stage.Scale), series.Clock(stage.Seconds),
			slowest.Name + " " + series.Seconds.Format(slowest.P99), series.Thousands(failed),
			series.Thousands(stage.Returns.Delivered) + " of " + series.Thousands(stage.Returns.Expected), cpu, series.Cores.Format(stage.Generator.CPU),
		})
	}
	return table
}
