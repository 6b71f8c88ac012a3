package page

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

const (
	finePoints   = 400
	coarsePoints = 60
	// leadLines is how much of a finding's evidence is unfolded.
	leadLines = 12
	// mostTelling is how many charts go with a scenario's findings.
	mostTelling = 4
)

// section is a scenario. Its HTML parts are empty if the page had no room for them.
type section struct {
	result.Scenario
	ID, Summary                string
	Issue                      int
	Facts                      []string
	Open                       bool
	Found, Figures, CheckTable template.HTML
	Plays                      []*playSection
}

type playSection struct {
	*timeline.Play
	Title string
	Open  bool
	Body  template.HTML
}

func newSection(outcome result.Scenario, id string, plays map[string]*timeline.Play) *section {
	s := &section{Scenario: outcome, ID: id}
	for _, folder := range outcome.Records {
		if play := plays[folder]; play != nil {
			s.Summary, s.Issue = play.Summary, play.Issue
			s.Plays = append(s.Plays, &playSection{Play: play, Title: play.TitleIn(outcome)})
		}
	}
	for i, play := range s.Plays {
		play.Open = s.wentWrong(play) || i == 0 && outcome.Verdict == result.Pass
	}
	if outcome.Verdict == result.Skip {
		return s
	}
	s.Facts = slices.Concat([]string{s.Salt()}, minions(s.Minions, "virtual"), minions(s.RealMinions, "real"), []string{s.Runtime + " runtime", series.Clock(s.Seconds)})
	return s
}

func minions(n int, kind string) []string {
	switch n {
	case 0:
		return nil
	case 1:
		return []string{"1 " + kind + " minion"}
	}
	return []string{series.Thousands(n) + " " + kind + " minions"}
}

// judgedOn also holds for a check that names no record.
func judgedOn(c result.Check, play *playSection) bool {
	return cmp.Or(c.Record, play.Folder) == play.Folder
}

func (s *section) wentWrong(play *playSection) bool {
	return slices.ContainsFunc(s.Checks, func(c result.Check) bool {
		return c.Verdict == s.Verdict && c.Verdict != result.Pass && judgedOn(c, play)
	})
}

// finding is a check that did not pass, with what shows it.
type finding struct {
	result.Check
	Label, Step string
	Drawing     *drawing
	// Lead is the part of the evidence that is unfolded, and Lines the length of it all if there is more.
	Lead  string
	Lines int
}

// findings shows each chart once, under the first sentence that it explains.
func (s *section) findings(withCharts bool) []finding {
	var findings []finding
	drawn := map[string]bool{}
	for _, c := range s.Findings() {
		f := finding{Check: c, Label: s.Label(c), Lead: c.Evidence}
		if lines := slices.Collect(strings.Lines(c.Evidence)); len(lines) > leadLines+4 {
			f.Lead, f.Lines = strings.Join(lines[:leadLines], ""), len(lines)
			// The end of a log or of a traceback is what names the error.
			if strings.Contains(c.Message, "log ends") || strings.Contains(lines[0]+lines[1], "Traceback") {
				f.Lead = strings.Join(lines[len(lines)-leadLines:], "")
			}
		}
		if i := slices.IndexFunc(s.Plays, func(p *playSection) bool { return judgedOn(c, p) }); i >= 0 {
			f.Step = subjectOf(s.Plays[i].Play, c).Step
			panels := slices.DeleteFunc(telling(s.Plays[i].Play, c), func(p timeline.Panel) bool {
				return drawn[p.Title] || !withCharts || len(drawn) >= mostTelling
			})
			for _, panel := range panels {
				drawn[panel.Title] = true
			}
			f.Drawing = newPainter(s.Plays[i].Play, []string{f.Step}, finePoints).zoomed().draw(panels)
		}
		findings = append(findings, f)
	}
	return findings
}

type playView struct {
	*timeline.Play
	Wrong    bool
	Drawing  *drawing
	Settings []string
}

// playView leaves out, unless it is to be full, the charts that only a failure needs.
func (s *section) playView(play *playSection, full bool) playView {
	view := playView{Play: play.Play, Wrong: s.wentWrong(play), Settings: []string{fmt.Sprint("seed ", play.Seed)}}
	for _, key := range slices.Sorted(maps.Keys(play.Params)) {
		view.Settings = append(view.Settings, key+"="+play.Params[key])
	}
	var failedSteps []string
	for _, c := range s.Checks {
		if c.Verdict == result.Fail && judgedOn(c, play) {
			failedSteps = append(failedSteps, subjectOf(play.Play, c).Step)
		}
	}
	points := coarsePoints
	if full {
		points = finePoints
	}
	byKind := slices.ContainsFunc(play.Panels, func(p timeline.Panel) bool { return p.Topic == timeline.Kinds })
	panels := slices.DeleteFunc(slices.Clone(play.Panels), func(p timeline.Panel) bool {
		switch p.Topic {
		case timeline.Threads, timeline.Census:
			// These are level in most runs.
			return !slices.ContainsFunc(p.Series, func(s series.Series) bool {
				change := timeline.ChangeOf(s, play.Began())
				return change.Last > 2*change.First+8
			})
		case timeline.Kinds:
			return !full
		case timeline.Descriptors:
			// With one process to a daemon, this says nothing that the charts by kind do not.
			return full && byKind && !slices.ContainsFunc(p.Series, func(s series.Series) bool {
				return strings.Contains(s.Label, " ") && !strings.HasSuffix(s.Label, timeline.OwnProcess)
			})
		}
		return false
	})
	view.Drawing = newPainter(play.Play, failedSteps, points).draw(panels)
	return view
}
