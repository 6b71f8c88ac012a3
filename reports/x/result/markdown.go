package result

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/reports/internal/markdown"
	"github.com/saltsim/saltsim/reports/internal/series"
)

const (
	markdownMessage  = 600
	markdownEvidence = 2000
	markdownChanges  = 10
	markdownRows     = 100
)

// Sign is a verdict as a symbol and a word, for where there is no colour.
func (v Verdict) Sign() string {
	return map[Verdict]string{Pass: "✅ ", Fail: "❌ ", Inconclusive: "⚠️ ", Skip: "⏭️ "}[v] + Plain(string(v))
}

// MarkdownText makes any text a line of Markdown that shows as that text.
func MarkdownText(text string) string { return markdown.Text(Plain(Shorten(text, markdownMessage))) }

// MarkdownSentence sets what is in backticks as code. Tags, unlike backticks, cannot pair up in another way.
func MarkdownSentence(text string) string {
	pieces := strings.Split(MarkdownText(text), "\\`")
	if len(pieces)%2 == 0 {
		return MarkdownText(text)
	}
	for i := 1; i < len(pieces); i += 2 {
		pieces[i] = "<code>" + pieces[i] + "</code>"
	}
	return strings.Join(pieces, "")
}

// WriteMarkdown writes a summary for GitHub: the verdict, what broke, and a row for each scenario.
func (r Run) WriteMarkdown(out io.Writer) error {
	scenarios := slices.Clone(r.Scenarios)
	slices.SortStableFunc(scenarios, func(a, b Scenario) int { return Gravity(a.Verdict, b.Verdict) })
	head := fmt.Sprintf("## saltsim: %s\n\n%s.\n\n", r.Verdict.Sign(), r.Headline())
	if r.Problem != "" {
		head += "The run did not get to its end: " + MarkdownText(r.Problem) + "\n\n"
	}
	for _, upgrade := range r.Upgrades() {
		head += MarkdownText(upgrade.Headline) + "\n\n"
		for _, detail := range upgrade.Details[:min(len(upgrade.Details), markdownChanges)] {
			head += "- " + MarkdownSentence(detail) + "\n\n"
		}
	}
	if table := r.Varied().Table(); len(table.Rows) > 0 {
		head += markdownTable(table.Head, table.Rows, 2)
	}
	foot := scenarioTable(scenarios)
	if r.Command != "" {
		foot += "Repeat the run with:\n\n" + markdown.Block("sh", Plain(Shorten(r.Command, markdownEvidence)))
	}
	for _, s := range scenarios {
		section := s.markdown(s.Command != r.Command)
		if len(head)+len(section)+len(foot) > markdown.Limit {
			head += "The rest is in report.html.\n\n"
			break
		}
		head += section
	}
	_, err := io.WriteString(out, strings.TrimSuffix(head+foot, "\n"))
	return err
}

func (s Scenario) markdown(withCommand bool) string {
	findings := s.Findings()
	if len(findings)+len(s.Warnings)+len(s.Calibration) == 0 && s.Load == nil {
		return ""
	}
	text := fmt.Sprintf("### %s: %s\n\n", s.Verdict.Sign(), MarkdownText(s.Title()))
	for _, c := range findings {
		text += fmt.Sprintf("**%s**: %s\n\n", MarkdownText(s.Label(c)), MarkdownSentence(c.Message))
		if c.Evidence != "" {
			text += "<details><summary>Evidence</summary>\n\n" + markdown.Block("text", PlainLines(Shorten(c.Evidence, markdownEvidence))) + "</details>\n\n"
		}
	}
	for _, warning := range s.Warnings {
		text += "Warning from " + MarkdownText(warning) + "\n\n"
	}
	if table := s.CalibrationTable(); len(table.Rows) > 0 {
		text += markdownTable(table.Head, table.Rows, 2)
	}
	if s.Load != nil {
		for _, sentence := range slices.Concat(s.Load.Sentences(), s.Load.Quotes(), s.Load.LeftOut) {
			text += "- " + MarkdownText(sentence) + "\n"
		}
		text += "\n"
		for _, table := range s.Load.Tables() {
			text += markdownTable(table.Head, table.Rows, 1)
		}
	}
	if withCommand && s.Command != "" {
		text += markdown.Block("sh", Plain(Shorten(s.Command, markdownEvidence)))
	}
	return text
}

func scenarioTable(scenarios []Scenario) string {
	if len(scenarios) == 0 {
		return ""
	}
	var rows [][]string
	for _, s := range scenarios[:min(len(scenarios), markdownRows)] {
		outcome := s.Headline()
		if s.Verdict == Skip {
			outcome = s.Reason
		}
		rows = append(rows, []string{s.Verdict.Sign(), s.Title(), s.Salt(), outcome, series.Thousands(s.Minions + s.RealMinions), series.Clock(s.Seconds)})
	}
	table := markdownTable([]string{"Verdict", "Scenario", "On", "Checks", "Minions", "Time"}, rows, 4)
	if more := len(scenarios) - len(rows); more > 0 {
		table += fmt.Sprintf("%d more are in report.html.\n\n", more)
	}
	return table
}

func markdownTable(head []string, rows [][]string, firstNumber int) string {
	const longestCell = 100
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Plain(Shorten(cell, longestCell))
		}
	}
	return markdown.Table(head, rows, firstNumber)
}
