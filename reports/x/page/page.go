// Package page renders a run, or a comparison of two, as one HTML file that needs no network and runs no script.
//
// Like everything under x, this API may change in any release.
package page

import (
	"embed"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// SizeLimit is what a page stays under, however long the run and however many its scenarios.
const SizeLimit = 2_000_000

const (
	longestSentence = 1200
	longestText     = 24 << 10
)

//go:embed *.html style.css
var files embed.FS

// templates are parsed on first use, since saltsim also starts as tools that render nothing.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line":      line,
		"lines":     func(text string) string { return result.PlainLines(result.Shorten(text, longestText)) },
		"sentence":  sentence,
		"diffLines": diffLines,
		"count":     series.Thousands,
		"clock":     series.Clock,
		"seconds":   series.Seconds.Format,
		"cores":     series.Cores.Format,
		"bytes":     func(c timeline.Change) string { return changeText(series.Bytes, c) },
		"counts":    func(c timeline.Change) string { return changeText(series.Count, c) },
		"style": func() (template.CSS, error) {
			text, err := files.ReadFile("style.css")
			return template.CSS(text), err
		},
	}).ParseFS(files, "*.html"))
})

// line makes control characters visible. The template escapes markup.
func line(text string) string { return result.Plain(result.Shorten(text, longestSentence)) }

// phrase is a part of a sentence. It is Code if the sentence had it in backticks, and Whole if it is an id or a range
// of ids, which a browser would break at the hyphen.
type phrase struct {
	Text        string
	Code, Whole bool
}

var minionIDs = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(?\w+-(\d+|\[\d+-\d+\])[,)]`) })

func sentence(text string) []phrase {
	pieces := strings.Split(line(text), "`")
	if len(pieces)%2 == 0 {
		pieces = []string{line(text)}
	}
	var phrases []phrase
	for i, piece := range pieces {
		from := 0
		for _, at := range minionIDs().FindAllStringIndex(piece, -1) {
			if i%2 == 0 {
				phrases, from = append(phrases, phrase{Text: piece[from:at[0]]}, phrase{Text: piece[at[0]:at[1]], Whole: true}), at[1]
			}
		}
		phrases = append(phrases, phrase{Text: piece[from:], Code: i%2 == 1})
	}
	return phrases
}

// changeText writes "13 → 73", and the peak too if it stands out.
func changeText(unit series.Unit, c timeline.Change) string {
	text := unit.Format(c.Last)
	if first := unit.Format(c.First); first != text {
		if _, name, named := strings.Cut(text, " "); named {
			first = strings.TrimSuffix(first, " "+name)
		}
		text = first + " → " + text
	}
	if c.Peak > 1.1*max(c.First, c.Last) {
		text += ", peak " + unit.Format(c.Peak)
	}
	return text
}

func render(name string, data any) (template.HTML, error) {
	var text strings.Builder
	err := templates().ExecuteTemplate(&text, name, data)
	return template.HTML(text.String()), err
}

// budget is the room that is left on a page. The parts that matter most ask first.
type budget struct {
	left int
	err  error
}

// budgetAround is the room beside a page's outline, which is the page without any of those parts.
func budgetAround(name string, view any) *budget {
	outline, err := render(name, view)
	return &budget{left: SizeLimit - len(outline) - 1, err: err}
}

// spend renders a part if it fits, and else returns "".
func (b *budget) spend(name string, data any) template.HTML {
	part, err := render(name, data)
	if err != nil {
		b.err = err
	}
	if len(part) > b.left {
		return ""
	}
	b.left -= len(part)
	return part
}

// roomy is false once a part with charts is unlikely to fit, which spares drawing it.
func (b *budget) roomy() bool { return b.left > 40<<10 }
