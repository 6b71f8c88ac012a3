package page

import (
	"html/template"
	"slices"

	"github.com/saltsim/saltsim/reports/internal/chart"
	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// figure is a chart with its title and legend.
type figure struct {
	Title  string
	Legend []legend
	SVG    template.HTML
}

type legend struct {
	Label, Note string
	Colour      template.CSS
	Dashed      bool
}

// drawing is figures below the strip of steps that they share.
type drawing struct {
	Strip   template.HTML
	Figures []figure
}

// painter draws the panels of one play, and gives a label the same colour in all of them where it can.
type painter struct {
	axis    chart.Axis
	began   float64
	points  int
	colours map[string]chart.Colour
}

func newPainter(play *timeline.Play, failedSteps []string, points int) *painter {
	p := &painter{axis: chart.Axis{End: play.End, Clock: play.Clock}, began: play.Began(), points: points, colours: map[string]chart.Colour{}}
	for _, step := range play.Steps {
		band := chart.Band{From: step.From, To: step.To, Label: result.Plain(step.Name)}
		if step.Open {
			band.Label += ", unfinished"
		}
		if slices.Contains(failedSteps, step.Name) {
			band.Tone = chart.FailedStep
		}
		p.axis.Bands = append(p.axis.Bands, band)
	}
	for _, fault := range play.Faults {
		p.axis.Bands = append(p.axis.Bands, chart.Band{From: fault.From, To: fault.To, Label: "fault: " + result.Plain(fault.Name), Tone: chart.Fault})
	}
	for _, mark := range play.Marks {
		p.axis.Marks = append(p.axis.Marks, chart.Mark{At: mark.At, Label: result.Plain(mark.What)})
	}
	return p
}

// zoomed leaves out most of the site's start, which on a real Salt may take longer than the steps.
func (p *painter) zoomed() *painter {
	p.axis.Start = max(0, p.began-(p.axis.End-p.began)/12)
	return p
}

func (p *painter) draw(panels []timeline.Panel) *drawing {
	if len(panels) == 0 {
		return nil
	}
	d := &drawing{Strip: template.HTML(p.axis.Strip())}
	for _, panel := range panels {
		d.Figures = append(d.Figures, p.figure(panel))
	}
	return d
}

func (p *painter) figure(panel timeline.Panel) figure {
	f := figure{Title: panel.Title}
	var lines []chart.Line
	fold, sparse := series.Peak, panel.Topic == timeline.Delay || panel.Topic == timeline.Kinds
	if panel.Topic == timeline.CPU || panel.Topic == timeline.WholeCPU || panel.Topic == timeline.Resends || panel.Topic == timeline.Throughput {
		fold = series.Mean
	}
	for i, colour := range p.coloursOf(panel.Series) {
		s := panel.Series[i].Since(p.axis.Start)
		if len(s.Points) == 0 {
			continue
		}
		total := panel.Topic == timeline.Kinds && s.Label == timeline.AllKinds
		if total {
			colour = chart.Total
		}
		lines = append(lines, chart.Line{Series: s.Thin(p.points, fold), Colour: colour, Dashed: total, Dotted: sparse && !total})
		if colour != chart.Faint {
			f.Legend = append(f.Legend, legend{Label: s.Label, Note: note(panel, s, p.began), Colour: template.CSS(colour.Hex()), Dashed: total})
		} else if i == chart.Colours {
			f.Legend = append(f.Legend, legend{Label: "others", Colour: template.CSS(colour.Hex())})
		}
	}
	if panel.Limit > 0 {
		level := series.Series{Points: []series.Point{{Value: panel.Limit}, {At: p.axis.End, Value: panel.Limit}}}
		lines = append(lines, chart.Line{Series: level, Colour: chart.Limit, Dashed: true})
		f.Legend = append(f.Legend, legend{Label: "limit", Note: panel.Unit.Format(panel.Limit), Colour: template.CSS(chart.Limit.Hex()), Dashed: true})
	}
	f.SVG = template.HTML(p.axis.Plot(panel.Unit, lines))
	return f
}

func (p *painter) coloursOf(all []series.Series) []chart.Colour {
	colours := slices.Repeat([]chart.Colour{chart.Faint}, len(all))
	named := all[:min(len(all), chart.Colours)]
	for i, s := range named {
		if colour, known := p.colours[s.Label]; known && !slices.Contains(colours, colour) {
			colours[i] = colour
		}
	}
	for i, s := range named {
		for free := chart.Colour(0); colours[i] == chart.Faint; free++ {
			if !slices.Contains(colours, free) {
				colours[i], p.colours[s.Label] = free, free
			}
		}
	}
	return colours
}

// note gives a line's figure, so that nobody has to read it off the axis.
func note(panel timeline.Panel, s series.Series, began float64) string {
	switch change := timeline.ChangeOf(s, began); panel.Topic {
	case timeline.Traffic, timeline.Failures:
		return panel.Unit.Format(change.Last)
	case timeline.CPU, timeline.WholeCPU, timeline.Resends, timeline.Delay, timeline.Throughput, timeline.Online:
		return "peak " + panel.Unit.Format(change.Peak)
	default:
		change.Peak = 0
		return changeText(panel.Unit, change)
	}
}
