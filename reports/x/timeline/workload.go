package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const fewestInBursts = 20

// AddLoad adds the stages, charts and measures of a load run.
func (p *Play) AddLoad(r *record.Record, load *result.Load) {
	p.Clock = p.Started
	p.addStages(r.Entries)
	var panels []Panel
	online := series.Series{Label: "minions online"}
	for _, point := range load.Timeline {
		online.Add(point.At, float64(point.Online))
	}
	panels = panel(panels, Panel{Topic: Online, Title: "Minions online", Unit: series.Count, Series: []series.Series{online}}, series.Mean)
	p.Totals = append(slices.Clone(panels), p.Totals...)

	rates := Panel{Topic: Throughput, Title: "Operations per second", Unit: series.PerSecond}
	failures := Panel{Topic: Failures, Title: "Operations that failed, gave an error or were dropped, as running totals", Unit: series.Count}
	var delays, totals []Panel
	var measures []Measure
	for _, whole := range busiestFirst(load.Operations) {
		over := func(label string, value func(result.LoadOperation) float64) series.Series {
			return operationOver(load.Timeline, whole.Name, label, value)
		}
		p50 := over("p50", func(op result.LoadOperation) float64 { return op.P50 })
		p95 := over("p95", func(op result.LoadOperation) float64 { return op.P95 })
		p99 := over("p99", func(op result.LoadOperation) float64 { return op.P99 })
		delay := Panel{Topic: Delay, Of: whole.Name, Title: "Latency of " + whole.Name, Unit: series.Seconds, Series: []series.Series{p99, p95, p50}}
		delays = panel(delays, delay, series.Peak)
		delay.Title, delay.Series = whole.Name+" p99", []series.Series{p99}
		totals = panel(totals, delay, series.Peak)

		rates.Series = append(rates.Series, rateOf(load.Timeline, whole.Name))
		sum := 0.0
		failed := over(whole.Name, func(op result.LoadOperation) float64 {
			sum += float64(op.Failed + op.Errors + op.Dropped)
			return sum
		})
		if sum > 0 {
			failures.Series = append(failures.Series, failed)
		}

		if whole.Count == 0 {
			continue
		}
		// Operations that come in a few bursts have the wider spread of each burst, from its median to its tail.
		spread := func(s series.Series) []float64 {
			if len(s.Points) < parts && whole.Count >= fewestInBursts {
				return slices.Concat(p50.All(), p95.All(), p99.All())
			}
			return inParts(s.All(), series.Median)
		}
		measures = append(measures,
			Measure{Name: whole.Name + " p50", Unit: series.Seconds, Value: whole.P50, Parts: spread(p50)},
			Measure{Name: whole.Name + " p95", Unit: series.Seconds, Value: whole.P95, Parts: spread(p95)},
			Measure{Name: whole.Name + " p99", Unit: series.Seconds, Value: whole.P99, Parts: spread(p99)},
			shareOf(load.Timeline, whole, "failed or dropped", func(op result.LoadOperation) int { return op.Failed + op.Dropped }),
			shareOf(load.Timeline, whole, "errors", func(op result.LoadOperation) int { return op.Errors }))
	}
	// The daemons' charts come before all but the first latency, so that cause and effect fit on one screen.
	first := min(1, len(delays))
	panels = panel(panel(append(panels, delays[:first]...), rates, series.Mean), failures, series.Peak)
	panels = panel(panels, resends(load.Timeline), series.Mean)
	p.addGenerator(load.Timeline)
	// A load step keeps sums in place of events, so the running totals would show next to nothing.
	isTraffic := func(panel Panel) bool { return panel.Topic == Traffic }
	p.Panels = slices.Concat(p.wholeCPU(load.Timeline), panels, slices.DeleteFunc(p.Panels, isTraffic), delays[first:])
	p.Totals = slices.Concat(totals[:first], slices.DeleteFunc(p.Totals, isTraffic), totals[first:])
	p.Measures = slices.Concat(measures, wholeRunMeasures(load), p.Measures)
}

// wholeCPU sets each daemon, with all of its processes, beside the generator. It is nothing if none was sampled.
func (p *Play) wholeCPU(timeline []result.LoadPoint) []Panel {
	whole := Panel{Topic: WholeCPU, Title: "CPU of the master and of the generator (100% is one core)", Unit: series.Cores}
	for _, total := range p.Totals {
		if total.Topic == CPU && !strings.Contains(total.Of, "@") {
			whole.Series = append(whole.Series, labelled(total.Series[0], total.Of))
		}
	}
	if len(whole.Series) == 0 {
		return nil
	}
	whole.Series = append(whole.Series, generatorOver(timeline))
	return panel(nil, whole, series.Mean)
}

func generatorOver(timeline []result.LoadPoint) series.Series {
	generator := series.Series{Label: "generator" + OwnProcess}
	for _, point := range timeline {
		generator.Add(point.At, point.GeneratorCPU)
	}
	return generator
}

// resends has no series if there were none.
func resends(timeline []result.LoadPoint) Panel {
	resent := series.Series{Label: "sent again"}
	for _, point := range timeline {
		resent.Add(point.At, point.Resent)
	}
	if series.Peak(resent.All()) == 0 {
		return Panel{}
	}
	return Panel{Topic: Resends, Title: "Requests that minions sent again, per second", Unit: series.PerSecond, Series: []series.Series{resent}}
}

func busiestFirst(operations []result.LoadOperation) []result.LoadOperation {
	return slices.SortedStableFunc(slices.Values(operations), func(a, b result.LoadOperation) int { return cmp.Compare(b.Count, a.Count) })
}

// addGenerator replaces the fleets' own samples, which end where a load step begins.
func (p *Play) addGenerator(timeline []result.LoadPoint) {
	isOwn := func(name string) bool { return strings.HasSuffix(name, OwnProcess) }
	p.Processes = slices.DeleteFunc(p.Processes, func(process Process) bool { return isOwn(process.Name) })
	generator := generatorOver(timeline)
	if !slices.ContainsFunc(p.Panels, func(panel Panel) bool { return panel.Topic == CPU }) {
		p.Panels = append(p.Panels, Panel{Topic: CPU, Title: cpuTitle, Unit: series.Cores})
	}
	var panels []Panel
	for _, each := range p.Panels {
		if each.Series = slices.DeleteFunc(each.Series, func(s series.Series) bool { return isOwn(s.Label) }); each.Topic == CPU {
			each.Series = slices.Insert(each.Series, min(1, len(each.Series)), generator.Thin(mostPoints, series.Mean))
		}
		if slices.ContainsFunc(each.Series, func(s series.Series) bool { return len(s.Points) > 0 }) {
			panels = append(panels, each)
		}
	}
	p.Panels = panels
}

// underLoad is the stretch in which a load step's operations ran, or else the steps' whole time.
func (p *Play) underLoad(entries record.Entries) Span {
	var span Span
	for _, entry := range entries.Of(record.Others) {
		if entry.Load != nil && entry.Load.Interval != nil && !entry.Load.Interval.SigningIn && !entry.Load.Interval.Recovering {
			span = Span{From: cmp.Or(span.From, (entry.At - entry.Load.Interval.Length).Seconds()), To: entry.At.Seconds()}
		}
	}
	return cmp.Or(span, p.work)
}

// wholeRunMeasures have one value in a run, so only several runs give them a spread.
func wholeRunMeasures(load *result.Load) []Measure {
	var measures []Measure
	add := func(name string, unit series.Unit, value float64, moreIsBetter bool) {
		if value > 0 {
			measures = append(measures, Measure{Name: name, Unit: unit, Value: value, Parts: []float64{value}, MoreIsBetter: moreIsBetter})
		}
	}
	add("sign-in rate", series.PerSecond, load.SignIn.PerSecond, true)
	if load.Capacity != nil {
		add("last good "+load.Capacity.Of, series.Count, load.Capacity.LastGood, true)
	}
	return measures
}

// operationOver leaves out the intervals in which the operation did not happen.
func operationOver(timeline []result.LoadPoint, name, label string, value func(result.LoadOperation) float64) series.Series {
	s := series.Series{Label: label}
	for _, point := range timeline {
		for _, op := range point.Operations {
			if op.Name == name && op.Count+op.Dropped > 0 {
				s.Add(point.At, value(op))
			}
		}
	}
	return s
}

func rateOf(timeline []result.LoadPoint, name string) series.Series {
	s := series.Series{Label: name}
	for _, point := range timeline {
		rate := 0.0
		if i := slices.IndexFunc(point.Operations, func(op result.LoadOperation) bool { return op.Name == name }); i >= 0 {
			rate = point.Operations[i].PerSecond
		}
		s.Add(point.At, rate)
	}
	return s
}

// addStages shows sign-in and each stage as steps of their own.
func (p *Play) addStages(entries record.Entries) {
	var spans []Span
	staged := false
	for _, entry := range entries.Of(record.Others) {
		staged = staged || entry.Load != nil && entry.Load.Interval != nil && entry.Load.Interval.Stage > 1
	}
	for _, entry := range entries.Of(record.Others) {
		if entry.Load == nil || entry.Load.Interval == nil {
			continue
		}
		interval, name := entry.Load.Interval, "under load"
		if interval.SigningIn {
			name = "signing in"
		} else if interval.Recovering {
			name = "load taken off"
		} else if staged {
			name = fmt.Sprint("stage ", interval.Stage)
		}
		if len(spans) == 0 || spans[len(spans)-1].Name != name {
			spans = append(spans, Span{Name: name, From: (entry.At - interval.Length).Seconds()})
		}
		spans[len(spans)-1].To = entry.At.Seconds()
	}
	p.Steps = append(p.Steps, spans[:min(len(spans), mostSpans)]...)
}

// shareOf measures the part of an operation's starts that went wrong in some way.
func shareOf(timeline []result.LoadPoint, whole result.LoadOperation, how string, wrong func(result.LoadOperation) int) Measure {
	share := func(op result.LoadOperation) float64 {
		return float64(wrong(op)) / float64(max(1, op.Count+op.Dropped))
	}
	m := Measure{Name: whole.Name + " " + how, Unit: series.Share, Value: share(whole)}
	m.Parts = inParts(operationOver(timeline, whole.Name, "", share).All(), series.Mean)
	if len(m.Parts) < parts {
		// A few bursts have no spread over time, so it is that of chance: two standard errors each way.
		standardError := math.Sqrt(m.Value * (1 - m.Value) / float64(whole.Count+whole.Dropped))
		m.Parts = nil
		for _, errors := range []float64{-2, -1, 0, 1, 2} {
			m.Parts = append(m.Parts, min(1, max(0, m.Value+errors*standardError)))
		}
	}
	return m
}
