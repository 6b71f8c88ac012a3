package chart

import "gonum.org/v1/plot/text"

// Bar is one value among others of its kind. A negative one has no bar.
type Bar struct {
	Label, Text string
	Value       float64
	Colour      Colour
}

// Bars draws one below the other, from zero.
func Bars(bars []Bar) string {
	const roomForText = 90
	peak, left := 0.0, float64(leftMargin)
	for i, bar := range bars {
		if runes := []rune(bar.Label); len(runes) > 2*longestLabel {
			bars[i].Label = string(runes[:2*longestLabel]) + "…"
		}
		peak, left = max(peak, bar.Value), max(left, leftMargin+widthOf(bars[i].Label)+12)
	}
	height := float64(laneHeight * len(bars))
	c := newCanvas(height)
	for i, bar := range bars {
		top, right := height-float64(i*laneHeight), left
		if bar.Value > 0 {
			right += max(1, (width-rightMargin-roomForText-left)*bar.Value/peak)
			c.box(bar.Colour.rgb(), left, top-laneHeight+3, right, top-3)
		}
		c.label(muted, leftMargin, top-laneHeight/2, text.XLeft, bar.Label)
		c.label(ink, right+6, top-laneHeight/2, text.XLeft, bar.Text)
	}
	return c.inline()
}
