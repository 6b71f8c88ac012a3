package sitediff

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/markdown"
	"github.com/saltsim/saltsim/reports/x/result"
)

// How much a terminal and a comment show. diff.json has all.
const (
	mostSections     = 20
	mostPerSection   = 40
	mostDiffLines    = 30
	markdownDiffSize = 3000
)

// Print shows the findings that are not accepted, and ends with the answer.
func (r Report) Print(t result.Terminal) {
	sections := slices.DeleteFunc(r.Sections(), func(s Section) bool { return s.Verdict() == result.Pass })
	for _, s := range sections[:min(len(sections), mostSections)] {
		t.Line(s.Verdict(), strings.TrimSuffix(s.Title+": "+s.Who, ": "))
		open := s.Open()
		for _, d := range open[:min(len(open), mostPerSection)] {
			fmt.Fprintf(t.Out, "  %s\n", result.Plain(d.Sentence()))
			printLines(t.Out, d.Further()+"\n"+d.Diff)
		}
		if more := len(open) - mostPerSection; more > 0 {
			fmt.Fprintf(t.Out, "  and %d more\n", more)
		}
		for _, gap := range s.openGaps() {
			first, rest, _ := strings.Cut(gap.Sentence(), "\n")
			fmt.Fprintf(t.Out, "  not compared: %s\n", result.Plain(first))
			printLines(t.Out, rest)
		}
	}
	if more := len(sections) - mostSections; more > 0 {
		fmt.Fprintf(t.Out, "%d more groups are in the report.\n", more)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(t.Out, result.Plain(note))
	}
	t.Line(r.Verdict, r.Headline)
}

func printLines(out io.Writer, text string) {
	lines := slices.Collect(strings.Lines(strings.Trim(text, "\n")))
	for _, line := range lines[:min(len(lines), mostDiffLines)] {
		fmt.Fprintf(out, "    | %s\n", result.Plain(strings.TrimSuffix(line, "\n")))
	}
	if more := len(lines) - mostDiffLines; more > 0 {
		fmt.Fprintf(out, "    | ... %d more lines\n", more)
	}
}

// WriteMarkdown writes a comment for a pull request.
func (r Report) WriteMarkdown(out io.Writer) error {
	const cutShort = "The rest is in report.html.\n\n"
	text := fmt.Sprintf("## saltsim diff: %s\n\n**%s**\n\n%s\n\n", r.Verdict.Sign(), result.MarkdownSentence(r.Headline), result.MarkdownText(strings.Join(r.Facts(), " · ")))
	var foot string
	for _, note := range r.Notes[:min(len(r.Notes), mostSections)] {
		foot += "- " + result.MarkdownText(note) + "\n"
	}
	if r.Command != "" {
		foot += "\nRepeat with:\n\n" + markdown.Block("sh", result.Plain(result.Shorten(r.Command, markdownDiffSize)))
	}
	sections := r.Sections()
	for i, s := range sections {
		// Each of the first groups gets its share, so that one with many diffs does not crowd out the others.
		room := (markdown.Limit - len(text) - len(foot) - len(cutShort)) / min(len(sections)-i, 5)
		part := s.markdown(room, i == 0)
		if len(part) > room {
			text += cutShort
			break
		}
		text += part
	}
	_, err := io.WriteString(out, strings.TrimRight(text+foot, "\n")+"\n")
	return err
}

func (s Section) markdown(room int, unfolded bool) string {
	const end = "</details>\n\n"
	text := "<details>"
	if unfolded {
		text = "<details open>"
	}
	// Markdown's escapes mean nothing inside a tag.
	text += fmt.Sprintf("<summary>%s: <code>%s</code></summary>\n\n", s.Verdict().Sign(), html.EscapeString(result.Plain(result.Shorten(s.Title, 200))))
	if s.Who != "" {
		text += result.MarkdownText(s.Who) + "\n\n"
	}
	var parts []string
	for _, d := range s.Open() {
		part := result.MarkdownSentence(d.Sentence()) + "\n\n"
		if d.Further() != "" {
			part += markdown.Block("text", result.PlainLines(result.Shorten(d.Further(), markdownDiffSize)))
		}
		if d.Diff != "" {
			part += markdown.Block("diff", result.PlainLines(result.Shorten(d.Diff, markdownDiffSize)))
		}
		parts = append(parts, part)
	}
	for _, gap := range s.openGaps() {
		parts = append(parts, "Not compared: "+result.MarkdownSentence(gap.Sentence())+"\n\n")
	}
	if accepted := len(s.Differences) + len(s.Gaps) - len(parts); accepted > 0 {
		parts = append(parts, fmt.Sprintf("%d accepted.\n\n", accepted))
	}
	for i, part := range parts {
		if rest := fmt.Sprintf("%d more are in report.html.\n\n", len(parts)-i); len(text)+len(part)+len(rest)+len(end) > room {
			return text + rest + end
		}
		text += part
	}
	return text + end
}

// AsRun gives the findings as result.json and JUnit have them: a check for the master and for each group.
func (r Report) AsRun() result.Run {
	outcome := result.Scenario{
		Name: "diff", Verdict: r.Verdict, Runtime: r.After.Runtime, Target: r.After.Target, Version: r.After.Version,
		RealMinions: r.Compiled, Seconds: r.Seconds, Warnings: r.Notes, Command: r.Command,
		Checks: []result.Check{{Name: "no-differences", Verdict: r.Verdict, Message: r.Headline}},
	}
	for _, s := range r.Sections() {
		lines := []string{s.Who}
		for _, d := range s.Open() {
			lines = append(lines, d.Sentence())
		}
		for _, gap := range s.openGaps() {
			lines = append(lines, gap.Sentence())
		}
		outcome.Checks = append(outcome.Checks, result.Check{
			Name: s.Title, Verdict: s.Verdict(), Message: s.Gist(), Evidence: strings.TrimSpace(strings.Join(lines, "\n")),
		})
	}
	return result.Run{Verdict: r.Verdict, Command: r.Command, Problem: r.Problem, Scenarios: []result.Scenario{outcome}}
}
