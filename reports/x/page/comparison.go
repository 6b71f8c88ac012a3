package page

import (
	"html/template"
	"io"
	"slices"

	"github.com/saltsim/saltsim/reports/internal/chart"
	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/compare"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

type comparisonView struct {
	compare.Comparison
	Sections []*pairSection
}

type pairSection struct {
	compare.Pair
	Open         bool
	Body, Charts template.HTML
}

// WriteComparison writes the report.html of a comparison.
func WriteComparison(out io.Writer, c compare.Comparison) error {
	view := &comparisonView{Comparison: c}
	for i, pair := range c.Pairs[:min(len(c.Pairs), mostSections)] {
		view.Sections = append(view.Sections, &pairSection{Pair: pair, Open: i == 0 || pair.Outcome == compare.Regression})
	}
	room := budgetAround("comparison", view)
	for _, s := range view.Sections {
		s.Body = room.spend("pair", s.Pair)
	}
	for _, s := range view.Sections {
		for _, overlay := range s.Overlays {
			if room.roomy() {
				s.Charts += room.spend("drawing", overlaid(overlay))
			}
		}
	}
	if room.err != nil {
		return room.err
	}
	return templates().ExecuteTemplate(out, "comparison", view)
}

// overlaid moves A in time so that both runs begin their steps together. The steps that are shown are B's.
func overlaid(o compare.Overlay) *drawing {
	shift := o.B.Began() - o.A.Began()
	axis := newPainter(o.B, nil, finePoints).axis
	axis.End = max(axis.End, o.A.End+shift)
	for i := range axis.Bands {
		axis.Bands[i].Label = "B: " + axis.Bands[i].Label
	}
	d := &drawing{Strip: template.HTML(axis.Strip())}
	const colourOfA, colourOfB = chart.Colour(0), chart.Colour(1)
	for _, b := range o.B.Totals {
		i := slices.IndexFunc(o.A.Totals, func(a timeline.Panel) bool { return a.Title == b.Title })
		if i < 0 {
			continue
		}
		a := o.A.Totals[i]
		var moved series.Series
		for _, point := range a.Series[0].Points {
			moved.Add(point.At+shift, point.Value)
		}
		if o.Title != "" {
			b.Title += " (" + o.Title + ")"
		}
		d.Figures = append(d.Figures, figure{
			Title: b.Title,
			Legend: []legend{
				{Label: "A", Note: note(a, a.Series[0], o.A.Began()), Colour: template.CSS(colourOfA.Hex()), Dashed: true},
				{Label: "B", Note: note(b, b.Series[0], o.B.Began()), Colour: template.CSS(colourOfB.Hex())},
			},
			SVG: template.HTML(axis.Plot(b.Unit, []chart.Line{{Series: moved.Since(0), Colour: colourOfA, Dashed: true}, {Series: b.Series[0], Colour: colourOfB}})),
		})
	}
	if len(d.Figures) == 0 {
		return nil
	}
	return d
}
