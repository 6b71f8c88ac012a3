// Package bench measures this build and, in the same run, the real Salt in SALTSIM_SALT and the earlier build in
// SALTSIM_BEFORE. `make bench` runs it, and docs/performance.md describes the method.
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
	before = "before"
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
			fmt.Fprintln(table, "\nMeasure\tSalt\tBefore\tNow\tSalt/now\tBefore/now")
		}
		theirs, earlier, ours := figures[measure][salt], figures[measure][before], figures[measure][saltgo]
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", measure, short(theirs), short(earlier), short(ours), short(theirs/ours), short(earlier/ours))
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

// besideSalt measures a real Salt, if there is one, and then each build.
func besideSalt(b *testing.B, measure func(b *testing.B, side string)) {
	b.Run(salt, func(b *testing.B) { measure(b, salt) })
	eachBuild(b, measure)
}

// eachBuild measures the earlier build, if there is one, and then this one.
func eachBuild(b *testing.B, measure func(b *testing.B, side string)) {
	if os.Getenv("SALTSIM_BEFORE") != "" {
		b.Run(before, func(b *testing.B) { measure(b, before) })
	}
	b.Run(saltgo, func(b *testing.B) { measure(b, saltgo) })
}

func programOf(b *testing.B, side, name string) string {
	if side == before {
		return filepath.Join(os.Getenv("SALTSIM_BEFORE"), name)
	}
	return built(b, name)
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
