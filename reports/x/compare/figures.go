package compare

import (
	"math"
	"slices"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// A spread is known from this many attempts, or else from this many parts of the attempts that there are.
const (
	fewestAttempts = 3
	fewestParts    = 5
)

// negligible is the gap between two spreads that like runs show on one machine, from scheduling and from when a
// collector last ran.
var negligible = map[series.Unit]float64{
	series.Seconds: 0.005, series.Cores: 0.03, series.Bytes: 8 << 20, series.Count: 5, series.Share: 0.001,
}

// Figure is a measure in both runs.
type Figure struct {
	Name    string      `json:"name"`
	Unit    series.Unit `json:"unit"`
	Outcome Outcome     `json:"outcome"`
	A       Spread      `json:"a"`
	B       Spread      `json:"b"`
}

// Spread is a value and the range that it has within its own run.
type Spread struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Known is false if there were too few samples for a range.
	Known bool `json:"known"`
}

func figuresOf(a, b attempts, byPlay bool, tolerance float64) []Figure {
	names, inA := a.measures(byPlay)
	_, inB := b.measures(byPlay)
	var figures []Figure
	for _, name := range names {
		if len(inB[name]) > 0 {
			f := Figure{Name: name, Unit: inA[name][0].Unit, A: spreadOf(inA[name]), B: spreadOf(inB[name])}
			f.Outcome = f.judge(inA[name][0].MoreIsBetter, tolerance)
			if f.A.High+f.B.High > 0 {
				figures = append(figures, f)
			}
		}
	}
	return figures
}

// measures has an element for each attempt.
func (a attempts) measures(byPlay bool) (names []string, all map[string][]timeline.Measure) {
	all = map[string][]timeline.Measure{}
	for i, outcome := range a.outcomes {
		for _, play := range a.playsOf(i) {
			for _, m := range play.Measures {
				if byPlay {
					m.Name += " (" + play.TitleIn(outcome) + ")"
				}
				if all[m.Name] = append(all[m.Name], m); len(all[m.Name]) == 1 {
					names = append(names, m.Name)
				}
			}
		}
	}
	return names, all
}

func spreadOf(attempts []timeline.Measure) Spread {
	var values, parts []float64
	for _, m := range attempts {
		values, parts = append(values, m.Value), append(parts, m.Parts...)
	}
	s := Spread{Value: series.Median(values), Known: len(values) >= fewestAttempts}
	if !s.Known {
		s.Known, values = len(parts) >= fewestParts, append(values, parts...)
	}
	s.Low, s.High = slices.Min(values), slices.Max(values)
	return s
}

func (f Figure) judge(moreIsBetter bool, tolerance float64) Outcome {
	gap := max(f.B.Low-f.A.High, f.A.Low-f.B.High)
	switch {
	// No process has no memory, so it could not be read.
	case !f.A.Known || !f.B.Known, f.Unit == series.Bytes && f.A.Value*f.B.Value == 0:
		return TooFew
	case gap <= 0:
		return Same
	case gap <= negligible[f.Unit]:
		return Negligible
	case f.B.Value > f.A.Value == moreIsBetter:
		return Better
	case math.Abs(f.B.Value-f.A.Value) > tolerance*f.A.Value:
		return Regression
	}
	return Worse
}
