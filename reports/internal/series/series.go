// Package series holds measurements over time, and writes their values for people.
package series

import (
	"math"
	"slices"
)

// Point is a value at a time, which is in seconds since the run started.
type Point struct{ At, Value float64 }

// Series is one quantity over time, in order.
type Series struct {
	Label  string
	Points []Point
}

// Add appends a point.
func (s *Series) Add(at, value float64) { s.Points = append(s.Points, Point{at, value}) }

// Values returns those from one time to another.
func (s Series) Values(from, to float64) []float64 {
	var values []float64
	for _, p := range s.Points {
		if p.At >= from && p.At <= to {
			values = append(values, p.Value)
		}
	}
	return values
}

// Since returns the series from a time on. It starts on the line from the point before.
func (s Series) Since(at float64) Series {
	switch i := slices.IndexFunc(s.Points, func(p Point) bool { return p.At >= at }); {
	case i < 0:
		s.Points = nil
	case i > 0:
		a, b := s.Points[i-1], s.Points[i]
		s.Points = append([]Point{{at, a.Value + (b.Value-a.Value)*(at-a.At)/(b.At-a.At)}}, s.Points[i:]...)
	}
	return s
}

// All returns every value.
func (s Series) All() []float64 { return s.Values(math.Inf(-1), math.Inf(1)) }

// Thin returns at most limit points and both ends. Each stands for an equal stretch of time, summed up by fold.
func (s Series) Thin(limit int, fold func([]float64) float64) Series {
	if len(s.Points) <= limit {
		return s
	}
	first, last := s.Points[0], s.Points[len(s.Points)-1]
	width := (last.At - first.At) / float64(limit)
	thin := Series{Label: s.Label, Points: []Point{first}}
	var values []float64
	for rest := s.Points[1 : len(s.Points)-1]; len(rest) > 0; rest = rest[len(values):] {
		values = append(values[:0], rest[0].Value)
		for len(values) < len(rest) && rest[len(values)].At <= rest[0].At+width {
			values = append(values, rest[len(values)].Value)
		}
		thin.Add((rest[0].At+rest[len(values)-1].At)/2, fold(values))
	}
	thin.Points = append(thin.Points, last)
	return thin
}

// Mean is the average, and 0 of nothing.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(max(1, len(values)))
}

// Peak is the largest value, and 0 of nothing.
func Peak(values []float64) float64 { return Percentile(values, 100) }

// Median is the middle value, and 0 of nothing.
func Median(values []float64) float64 { return Percentile(values, 50) }

// Percentile is by nearest rank, so it is always a value that was measured.
func Percentile(values []float64, percent float64) float64 {
	if len(values) == 0 {
		return 0
	}
	rank := int(math.Ceil(percent * float64(len(values)) / 100))
	return slices.Sorted(slices.Values(values))[max(0, rank-1)]
}

// Slices cuts values into n runs of nearly equal length, or into single values if there are fewer.
func Slices[T any](values []T, n int) [][]T {
	n = min(n, len(values))
	parts := make([][]T, n)
	for i := range parts {
		parts[i] = values[i*len(values)/n : (i+1)*len(values)/n]
	}
	return parts
}
