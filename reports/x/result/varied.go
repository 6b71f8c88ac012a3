package result

import (
	"cmp"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
)

// Varied sets the runs of one plan beside each other.
type Varied struct {
	Labels   []string
	Verdicts []Verdict
	Figures  []VariedFigure
}

// VariedFigure has a value for each run, which is negative where there is none.
type VariedFigure struct {
	Name   string
	Unit   series.Unit
	Values []float64
}

// Varied has no labels unless the run has several variants of a load plan.
func (r Run) Varied() (v Varied) {
	runs := slices.DeleteFunc(slices.Clone(r.Scenarios), func(s Scenario) bool { return s.Variant == "" || s.Name != r.Scenarios[0].Name })
	if len(runs) < 2 || !slices.ContainsFunc(runs, func(s Scenario) bool { return s.Load != nil }) {
		return v
	}
	for i, s := range runs {
		v.Labels, v.Verdicts = append(v.Labels, s.Variant), append(v.Verdicts, s.Verdict)
		if s.Load != nil {
			s.Load.headlineFigures(func(name string, unit series.Unit, value float64) {
				at := slices.IndexFunc(v.Figures, func(f VariedFigure) bool { return f.Name == name })
				if at < 0 {
					at, v.Figures = len(v.Figures), append(v.Figures, VariedFigure{name, unit, slices.Repeat([]float64{-1}, len(runs))})
				}
				v.Figures[at].Values[i] = value
			})
		}
	}
	return v
}

func (l *Load) headlineFigures(add func(name string, unit series.Unit, value float64)) {
	if c := l.Capacity; c != nil {
		add("Last good "+c.Of, series.Count, c.LastGood)
		if c.Recovery != nil && c.Recovery.Recovered {
			add("Recovery", series.Seconds, c.Recovery.Seconds)
		}
	}
	failed := 0
	for _, op := range l.Operations {
		if op.isPlansOwn() && op.Count > 0 {
			add(op.Name+" p99", series.Seconds, op.P99)
			failed += op.Failed + op.Errors + op.Dropped
		}
	}
	add("Went wrong", series.Count, float64(failed))
	add("Resent", series.Count, float64(sumOf(l.Resent)))
	for _, d := range l.Daemons {
		add(d.Node+" CPU", series.Cores, d.CPU)
		add(d.Node+" memory", series.Bytes, float64(d.Memory))
	}
}

// isPlansOwn leaves out the operations that are parts of others.
func (op LoadOperation) isPlansOwn() bool {
	return op.Name != "auth" && op.Name != "publish" && !strings.HasSuffix(op.Name, "-all")
}

// Table has a row for each run.
func (v Varied) Table() Table {
	table := Table{Title: "Variants", Head: []string{"Variant", "Verdict"}}
	for _, f := range v.Figures {
		table.Head = append(table.Head, f.Name)
	}
	for i, label := range v.Labels {
		row := []string{label, string(v.Verdicts[i])}
		for _, f := range v.Figures {
			row = append(row, cmp.Or(f.Text(i), "-"))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// Text writes the value of one run, or is "".
func (f VariedFigure) Text(run int) string {
	if f.Values[run] < 0 {
		return ""
	}
	return f.Unit.Format(f.Values[run])
}
