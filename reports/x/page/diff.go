package page

import (
	"html/template"
	"io"
	"strings"

	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/sitediff"
)

// mostOpen is how many of a diff's groups are unfolded.
const mostOpen = 3

type diffView struct {
	sitediff.Report
	Shown []*diffSection
	// More counts the groups that the page leaves out.
	More int
}

type diffSection struct {
	sitediff.Section
	Unfolded bool
	Body     template.HTML
}

type diffLine struct{ Class, Text string }

func diffLines(diff string) (lines []diffLine) {
	for text := range strings.Lines(diff) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "hunk"}[text[0]]
		lines = append(lines, diffLine{class, result.Plain(strings.TrimSuffix(text, "\n"))})
	}
	return lines
}

// WriteDiff writes the report.html of a diff.
func WriteDiff(out io.Writer, r sitediff.Report) error {
	view, sections := &diffView{Report: r}, r.Sections()
	for i, s := range sections[:min(len(sections), mostSections)] {
		view.Shown = append(view.Shown, &diffSection{Section: s, Unfolded: i < mostOpen && s.Verdict() != result.Pass})
	}
	view.More = len(sections) - len(view.Shown)
	room := budgetAround("diff", view)
	for i, s := range view.Shown {
		// Each of the first groups gets its share of the room.
		limit := room.left - room.left/min(len(view.Shown)-i, mostOpen)
		var body strings.Builder
		for n, d := range s.Differences {
			part := room.spend("difference", d)
			if body.WriteString(string(part)); part == "" || room.left < limit && n < len(s.Differences)-1 {
				body.WriteString(string(room.spend("rest", nil)))
				break
			}
		}
		s.Body = template.HTML(body.String()) + room.spend("gaps", s.Gaps)
	}
	if room.err != nil {
		return room.err
	}
	return templates().ExecuteTemplate(out, "diff", view)
}
