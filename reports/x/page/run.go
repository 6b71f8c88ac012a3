package page

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

const (
	// A page with more plays than fewPlays draws those that passed in less detail.
	fewPlays = 6
	// mostSections keeps the outline of a page, which is always there, to a small part of its size.
	mostSections = 300
	mostFacts    = 8
)

type runView struct {
	result.Run
	Title    string
	Facts    []string
	Sections []*section
	// LeftOut counts the scenarios that have no section.
	LeftOut int
	Broken  []broken
	Matrix  *matrix
	Varied  *variedView
	// Only is the section of a run with one scenario.
	Only *section
}

// WriteRun writes report.html. The plays are by folder, and a scenario whose plays are absent has no charts.
func WriteRun(out io.Writer, run result.Run, plays map[string]*timeline.Play) error {
	view := newRunView(run, plays)
	room := budgetAround("run", view)
	// Each pass goes through the sections gravest first: findings, checks, the plays that went wrong, the others.
	for _, s := range view.Sections {
		s.Found = room.spend("findings", s.findings(room.left > SizeLimit/2))
		if s.Load != nil {
			s.Figures = room.spend("load", s.Load)
		} else if len(s.Calibration) > 0 {
			s.Figures = room.spend("table", s.CalibrationTable())
		}
	}
	for _, s := range view.Sections {
		s.CheckTable = room.spend("checks", s)
	}
	for _, wrong := range []bool{true, false} {
		for _, s := range view.Sections {
			for _, play := range s.Plays {
				if s.wentWrong(play) == wrong && room.roomy() {
					play.Body = room.spend("play", s.playView(play, wrong || len(plays) <= fewPlays))
				}
			}
		}
	}
	if room.err != nil {
		return room.err
	}
	return templates().ExecuteTemplate(out, "run", view)
}

func newRunView(run result.Run, plays map[string]*timeline.Play) *runView {
	view := &runView{Run: run, Title: "saltsim"}
	var all []*section
	var salts, runtimes []string
	var starts []time.Time
	seconds := 0.0
	for i, outcome := range run.Scenarios {
		s := newSection(outcome, fmt.Sprint("s", i+1), plays)
		for _, play := range s.Plays {
			starts = append(starts, play.Started)
		}
		if all, seconds = append(all, s), seconds+s.Seconds; s.Verdict != result.Skip {
			salts, runtimes = append(salts, s.Salt()), append(runtimes, s.Runtime+" runtime")
		}
	}
	if view.Varied = variedViewOf(run.Varied()); view.Varied == nil {
		view.Matrix = matrixOf(all)
	}
	slices.SortStableFunc(all, func(a, b *section) int { return result.Gravity(a.Verdict, b.Verdict) })
	view.Sections, view.LeftOut = all[:min(len(all), mostSections)], max(0, len(all)-mostSections)
	view.Broken = brokenOf(all)
	// More than one unfolded scenario would push the list of them all out of sight.
	if len(view.Broken) == 1 {
		view.Broken[0].Open = true
	}
	distinct := func(words []string) []string {
		words = slices.Compact(slices.Sorted(slices.Values(words)))
		return words[:min(len(words), mostFacts)]
	}
	view.Facts = slices.Concat(distinct(salts), distinct(runtimes), []string{series.Clock(seconds)})
	if len(all) == 1 {
		view.Only, view.Title, view.Facts = all[0], all[0].Title(), all[0].Facts
	}
	if len(starts) > 0 {
		view.Facts = append(view.Facts, slices.MinFunc(starts, time.Time.Compare).UTC().Format("2006-01-02 15:04 UTC"))
	}
	return view
}
