// Package chart draws series over a run's time as SVG for a page to inline.
//
// It uses gonum/plot's canvas, text and SVG packages but not its root package, which would link the PDF and raster
// backends and twelve fonts into a program that also runs as every daemon and tool.
package chart

import (
	"image/color"
	"math"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Every chart has the same width and margins, so that those below each other share a time axis.
const (
	width       = 1040
	leftMargin  = 64
	rightMargin = 24
)

var labelFont = font.Font{Typeface: "Go", Size: 12}

// ruler only measures labels. The page draws them in its own font, which is about as wide.
var ruler = sync.OnceValue(func() text.Handler {
	face, err := opentype.Parse(goregular.TTF)
	if err != nil {
		panic(err) // The font is compiled in.
	}
	return text.Plain{Fonts: font.NewCache(font.Collection{{Font: font.Font{Typeface: labelFont.Typeface}, Face: face}})}
})

type canvas struct {
	draw.Canvas
	svg *vgsvg.Canvas
}

func newCanvas(height float64) canvas {
	svg := vgsvg.New(width, vg.Length(height))
	return canvas{draw.New(svg), svg}
}

// at rounds to what a screen can show, which halves the size of a path.
func at(x, y float64) vg.Point {
	return vg.Point{X: vg.Length(math.Round(2*x) / 2), Y: vg.Length(math.Round(2*y) / 2)}
}

func (c canvas) box(colour color.Color, x0, y0, x1, y1 float64) {
	c.FillPolygon(colour, []vg.Point{at(x0, y0), at(x1, y0), at(x1, y1), at(x0, y1)})
}

func (c canvas) rule(colour color.Color, x0, y0, x1, y1 float64, dashes ...vg.Length) {
	c.StrokeLines(draw.LineStyle{Color: colour, Width: 1, Dashes: dashes}, []vg.Point{at(x0, y0), at(x1, y1)})
}

// label writes text with its middle at the height y.
func (c canvas) label(colour color.Color, x, y float64, align text.XAlignment, words string) {
	c.SetColor(colour)
	c.FillString(ruler().Cache().Lookup(labelFont, labelFont.Size), at(x+float64(align)*widthOf(words), y-4), words)
}

func widthOf(words string) float64 {
	w, _, _ := ruler().Box(words, labelFont)
	return float64(w)
}

// fontOfLabel is repeated in every label, and the page's style sheet says it once.
var fontOfLabel = regexp.MustCompile(`\s+style="font-family:[^"]*font-size:[^;"]*;?`)

// inline returns the drawing without its XML prologue.
func (c canvas) inline() string {
	var document strings.Builder
	_, _ = c.svg.WriteTo(&document) // A Builder does not fail.
	_, svg, _ := strings.Cut(document.String(), "<svg")
	return "<svg" + fontOfLabel.ReplaceAllString(svg, ` style="`)
}
