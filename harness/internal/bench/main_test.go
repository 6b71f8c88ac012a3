// Package bench measures saltgo and, given SALTSIM_SALT, a real Salt in the same run. `make bench` runs it, and
// docs/performance.md describes the method.
package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"text/tabwriter"
)

// The sides of a comparison.
const (
	salt   = "salt"
	saltgo = "saltgo"
)

// figures holds each measure's value by side, for the table at the end.
var (
	figures  = map[string]map[string]float64{}
	measures []string
)

func TestMain(m *testing.M) {
	code := m.Run()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	for i, measure := range measures {
		if i == 0 {
			fmt.Fprintln(table, "\nMeasure\tSalt\tsaltgo\tRatio")
		}
		theirs, ours := figures[measure][salt], figures[measure][saltgo]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", measure, short(theirs), short(ours), short(theirs/ours))
	}
	table.Flush()
	os.Exit(code)
}

func short(n float64) string {
	switch {
	case !(n > 0 && n < 1e12):
		return "-"
	case n >= 100:
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprintf("%.3g", n)
}

func note(b *testing.B, side, measure string, figure float64, unit string) {
	b.ReportMetric(figure, unit)
	b.ReportMetric(0, "ns/op")
	if !slices.Contains(measures, measure) {
		measures, figures[measure] = append(measures, measure), map[string]float64{}
	}
	figures[measure][side] = figure
}

// beside measures a real Salt, if there is one, and then saltgo.
func beside(b *testing.B, measure func(b *testing.B, side string)) {
	for _, side := range []string{salt, saltgo} {
		b.Run(side, func(b *testing.B) { measure(b, side) })
	}
}

// built is the path of a program that `make build` has made.
func built(b *testing.B, name string) string {
	path, err := filepath.Abs(filepath.Join("../../../bin", name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		b.Fatalf("run `make build` first: %v", err)
	}
	return path
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
