package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/saltsim/saltsim/reports/internal/series"
)

// Colour is a position in the palette, or one of those with a meaning.
type Colour int

// Faint is for lines that are only context, Total for the sum of the others, and Limit for a threshold.
const (
	Faint Colour = -1
	Total Colour = -2
	Limit Colour = -3
)

// Colours is the size of the palette.
const Colours = len(palette)

// The first colours stay apart for readers who confuse red and green.
var palette = [...]color.NRGBA{
	{0x00, 0x66, 0xb8, 0xff}, {0xe0, 0x6c, 0x00, 0xff}, {0x00, 0x8f, 0x6b, 0xff}, {0xb8, 0x4a, 0x9c, 0xff},
	{0x45, 0xa8, 0xdd, 0xff}, {0x7a, 0x52, 0x2e, 0xff}, {0x5b, 0x3f, 0xc4, 0xff}, {0x9a, 0x9a, 0x00, 0xff},
}

func (c Colour) rgb() color.NRGBA {
	switch c {
	case Faint:
		return color.NRGBA{0xb4, 0xbc, 0xc7, 0xff}
	case Total:
		return muted
	case Limit:
		return alarm
	}
	return palette[int(c)%Colours]
}

// Hex is the colour as a style sheet writes it.
func (c Colour) Hex() string {
	rgb := c.rgb()
	return fmt.Sprintf("#%02x%02x%02x", rgb.R, rgb.G, rgb.B)
}

// Line is a series and how to draw it.
type Line struct {
	series.Series
	Colour Colour
	Dashed bool
	// Dotted marks each point if there are few, since nothing was measured between them.
	Dotted bool
}

const (
	plotBottom = 20
	plotTop    = 138
	plotHeight = 146
	fewDots    = 12
)

// Plot draws lines over the axis, from zero up. The first line is drawn on top.
func (a Axis) Plot(unit series.Unit, lines []Line) string {
	peak := 0.0
	for _, line := range lines {
		peak = max(peak, series.Peak(line.All()))
	}
	step, steps := valueSteps(unit, peak)
	y := func(value float64) float64 {
		return plotBottom + (plotTop-plotBottom)*min(1, max(0, value/(step*steps)))
	}
	c := newCanvas(plotHeight)
	a.backdrop(c, plotBottom, plotTop)
	for i := 0.0; i <= steps; i++ {
		c.rule(grid, leftMargin, y(i*step), width-rightMargin, y(i*step))
		c.label(muted, leftMargin-8, y(i*step), text.XRight, unit.Format(i*step))
	}
	for _, mark := range a.Marks {
		c.rule(alarm, a.x(mark.At), plotBottom, a.x(mark.At), plotTop, 3, 3)
	}
	for _, line := range slices.Backward(lines) {
		var path []vg.Point
		for _, p := range line.Points {
			next := at(a.x(p.At), y(p.Value))
			if n := len(path); n >= 2 && path[n-2].Y == next.Y && path[n-1].Y == next.Y {
				path = path[:n-1]
			}
			path = append(path, next)
		}
		if len(line.Points) == 1 || line.Dotted && len(line.Points) <= fewDots {
			for _, p := range line.Points {
				c.box(line.Colour.rgb(), a.x(p.At)-2, y(p.Value)-2, a.x(p.At)+2, y(p.Value)+2)
			}
		}
		style := draw.LineStyle{Color: line.Colour.rgb(), Width: 1.75}
		if line.Colour == Faint {
			style.Width = 1
		}
		if line.Dashed {
			style.Dashes = []vg.Length{6, 4}
		}
		c.StrokeLines(style, path)
	}
	return c.inline()
}

// valueSteps returns a round distance between grid lines, and how many reach the peak. The least peak keeps noise
// from filling a chart.
func valueSteps(unit series.Unit, peak float64) (step, steps float64) {
	const mostSteps = 4
	scale, least := 1.0, 4.0
	switch unit {
	case series.Bytes:
		if scale = 1 << 20; peak > 2<<30 {
			scale = 1 << 30
		}
	case series.Cores:
		least = 0.2
	case series.Seconds:
		least = 0.004
	}
	peak = max(least, peak/scale)
	if math.IsInf(peak, 0) || math.IsNaN(peak) {
		peak = least
	}
	power := math.Pow(10, math.Floor(math.Log10(peak/mostSteps)))
	for _, round := range []float64{1, 2, 2.5, 5, 10} {
		if step = round * power; step*mostSteps >= peak && (step != 2.5 || unit != series.Count) {
			break
		}
	}
	return step * scale, math.Ceil(peak / step)
}
