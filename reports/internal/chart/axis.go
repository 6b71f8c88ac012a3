package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"time"

	"gonum.org/v1/plot/text"

	"github.com/saltsim/saltsim/reports/internal/series"
)

// Tone says what a band stands for.
type Tone int

// The tones.
const (
	Step Tone = iota
	FailedStep
	Fault
)

// Band is a stretch of the run.
type Band struct {
	From, To float64
	Label    string
	Tone     Tone
}

// Mark is a moment at which something went wrong.
type Mark struct {
	At    float64
	Label string
}

// Axis is a run's time, with what happened in it.
type Axis struct {
	Start, End float64
	// Clock, if set, is when the run started, and has times written as those of the day, in UTC.
	Clock time.Time
	Bands []Band
	Marks []Mark
}

var (
	ink   = color.NRGBA{0x1f, 0x29, 0x37, 0xff}
	muted = color.NRGBA{0x5b, 0x66, 0x75, 0xff}
	grid  = color.NRGBA{0xe3, 0xe7, 0xec, 0xff}
	alarm = color.NRGBA{0xb4, 0x23, 0x18, 0xff}

	bars   = [...]color.NRGBA{Step: {0xc9, 0xd6, 0xe6, 0xff}, FailedStep: {0xf5, 0xa9, 0xa0, 0xff}, Fault: {0xf8, 0xcf, 0x72, 0xff}}
	washes = [...]color.NRGBA{Step: {0xf4, 0xf7, 0xfa, 0xff}, FailedStep: {0xfd, 0xec, 0xea, 0xff}, Fault: {0xf8, 0xcf, 0x72, 0xff}}
)

const (
	laneHeight = 20
	// mostLanes bounds the height of the strip. Past it bands keep their bar and lose their label.
	mostLanes    = 6
	longestLabel = 48
	// faultEdge is the height of the line that shows a fault along the top of a plot.
	faultEdge = 4
)

func (a Axis) x(seconds float64) float64 {
	return leftMargin + (width-leftMargin-rightMargin)*min(1, max(0, (seconds-a.Start)/a.span()))
}

func (a Axis) span() float64 { return max(a.End-a.Start, 1) }

// placed is a bar in the strip, with its label inside it if it fits, and else beside it.
type placed struct {
	from, to, labelAt float64
	lane              int
	label             string
	bar, pen          color.Color
}

// Strip draws the steps, faults and marks with their names, or returns "" if there are none.
func (a Axis) Strip() string {
	var all []placed
	var lanes [][][2]float64
	place := func(from, to float64, label string, bar, pen color.Color) {
		if runes := []rune(label); len(runes) > longestLabel {
			label = string(runes[:longestLabel]) + "…"
		}
		p := placed{from: a.x(from), to: max(a.x(to)-1, a.x(from)+2), label: label, bar: bar, pen: pen}
		room := widthOf(label) + 10
		taken := [2]float64{p.from, p.to}
		switch {
		case p.to-p.from >= room:
			p.labelAt = p.from + 5
		case p.to+room <= width:
			p.labelAt, taken[1] = p.to+4, p.to+room
		default:
			p.labelAt, taken[0] = p.from-room+5, p.from-room
		}
		p.lane = slices.IndexFunc(lanes, func(lane [][2]float64) bool {
			return !slices.ContainsFunc(lane, func(other [2]float64) bool { return other[0] < taken[1] && taken[0] < other[1] })
		})
		if p.lane < 0 {
			p.lane, lanes = len(lanes), append(lanes, nil)
		}
		if p.lane >= mostLanes {
			p.lane, p.label, lanes = mostLanes, "", lanes[:mostLanes]
		} else {
			lanes[p.lane] = append(lanes[p.lane], taken)
		}
		all = append(all, p)
	}
	// What went wrong goes first, so that it never loses its label. Long steps go before short ones.
	bands := slices.Clone(a.Bands)
	slices.SortStableFunc(bands, func(a, b Band) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	for _, mark := range a.Marks {
		place(mark.At, mark.At, mark.Label, alarm, alarm)
	}
	for _, tone := range []Tone{FailedStep, Fault, Step} {
		for _, band := range bands {
			if band.Tone == tone {
				place(band.From, band.To, band.Label, bars[tone], ink)
			}
		}
	}
	if len(all) == 0 {
		return ""
	}
	height := float64(laneHeight * (slices.MaxFunc(all, func(a, b placed) int { return a.lane - b.lane }).lane + 1))
	c := newCanvas(height)
	for _, p := range all {
		top := height - float64(p.lane*laneHeight)
		c.box(p.bar, p.from, top-laneHeight+2, p.to, top-1)
		if p.label != "" {
			c.label(p.pen, p.labelAt, top-laneHeight/2, text.XLeft, p.label)
		}
	}
	return c.inline()
}

// backdrop draws the bands and the times behind a plot.
func (a Axis) backdrop(c canvas, bottom, top float64) {
	for _, tone := range []Tone{Step, FailedStep, Fault} {
		for _, band := range a.Bands {
			from, to := a.x(band.From), a.x(band.To)
			switch {
			case band.Tone != tone, tone == Step && to-from < 4:
			case tone == Fault:
				c.box(washes[tone], from, top, max(to, from+2), top+faultEdge)
			default:
				c.box(washes[tone], from, bottom, max(to-1.5, from+2), top)
			}
		}
	}
	step := timeStep(a.span())
	if a.End >= 100 {
		step = max(step, 1) // Labels of minutes have no fractions.
	}
	var offset float64
	if !a.Clock.IsZero() {
		c.label(muted, leftMargin, bottom-11, text.XRight, "UTC")
		step, offset = max(step, 1), a.Clock.Sub(a.Clock.Truncate(24*time.Hour)).Seconds()
	}
	for i := math.Ceil((a.Start + offset) / step); i*step-offset <= a.Start+a.span(); i++ {
		x := a.x(i*step - offset)
		c.rule(muted, x, bottom, x, bottom-3)
		if !a.Clock.IsZero() && x < leftMargin+widthOf("00:00") {
			continue // The zone is written there.
		}
		c.label(muted, x, bottom-11, text.XCenter, a.timeLabel(i*step))
	}
}

// timeLabel writes all the times of an axis in one form: 15 s, 1:45 or 2:10:00.
func (a Axis) timeLabel(seconds float64) string {
	switch whole := int(seconds); {
	case !a.Clock.IsZero():
		return fmt.Sprintf("%02d:%02d:%02d", whole/3600%24, whole/60%60, whole%60)
	case a.End < 100:
		return series.Clock(seconds)
	case a.End < 3600:
		return fmt.Sprintf("%d:%02d", whole/60, whole%60)
	default:
		return fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60)
	}
}

const mostTimes = 10

func timeStep(span float64) float64 {
	for _, step := range []float64{0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800} {
		if span/step <= mostTimes {
			return step
		}
	}
	return 3600 * math.Ceil(span/3600/mostTimes)
}
