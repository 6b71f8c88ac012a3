package page

import (
	"cmp"
	"html/template"

	"github.com/saltsim/saltsim/reports/internal/chart"
	"github.com/saltsim/saltsim/reports/x/result"
)

// mostVariedCharts keeps a plan with many operations from filling the page.
const mostVariedCharts = 12

// variedView is the table and the charts of a plan that was run with several settings.
type variedView struct {
	Table   result.Table
	Drawing *drawing
}

// variedViewOf returns nil if nothing was varied.
func variedViewOf(varied result.Varied) *variedView {
	if len(varied.Labels) == 0 {
		return nil
	}
	view := &variedView{Table: varied.Table(), Drawing: &drawing{}}
	colours := map[result.Verdict]chart.Colour{result.Fail: chart.Limit, result.Inconclusive: chart.Faint}
	for _, f := range varied.Figures[:min(len(varied.Figures), mostVariedCharts)] {
		var bars []chart.Bar
		for i, label := range varied.Labels {
			bars = append(bars, chart.Bar{Label: result.Plain(label), Text: cmp.Or(f.Text(i), "none"), Value: f.Values[i], Colour: colours[varied.Verdicts[i]]})
		}
		view.Drawing.Figures = append(view.Drawing.Figures, figure{Title: f.Name, SVG: template.HTML(chart.Bars(bars))})
	}
	return view
}
