package result

import "github.com/saltsim/saltsim/reports/internal/markdown"

// BugReport is what Salt's maintainers need to see a bug for themselves.
type BugReport struct {
	Title string
	Facts []string
	// Evidence is a traceback or the like, and Scenario the text of the file that Command plays.
	Evidence, Scenario, Command string
}

// Markdown is ready to paste into an issue.
func (b BugReport) Markdown() string {
	text := "### " + MarkdownSentence(b.Title) + "\n\n"
	for _, fact := range b.Facts {
		text += "- " + MarkdownText(fact) + "\n"
	}
	if text += "\n"; b.Evidence != "" {
		text += markdown.Block("text", PlainLines(Shorten(b.Evidence, 2*markdownEvidence)))
	}
	return text + "To see it:\n\n" + markdown.Block("sh", Plain(b.Command)) + markdown.Block("yaml", PlainLines(b.Scenario))
}
