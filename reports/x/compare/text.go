package compare

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/saltsim/saltsim/reports/internal/markdown"
	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/result"
)

// Change is a marked difference, as a sentence.
type Change struct {
	Outcome  Outcome
	Sentence string
}

// Changes lists the marked differences, gravest first.
func (p Pair) Changes() []Change {
	var changes []Change
	if p.Absent == "B" {
		changes = append(changes, Change{Unjudged, "it did not run in B"})
	}
	for _, c := range p.Checks {
		sentence := fmt.Sprintf("%s %s in A, and %s in B", c.Name, c.A, c.B)
		if c.A.Failed > 0 && c.B.Failed > 0 {
			sentence = fmt.Sprintf("%s fails in both, for different reasons. In A: %s. In B", c.Name, c.A.Message)
		}
		if c.B.Message != "" {
			sentence += ": " + c.B.Message
		}
		changes = append(changes, Change{c.Outcome, sentence})
	}
	for _, f := range p.Figures {
		if f.Marked() {
			changes = append(changes, Change{f.Outcome, fmt.Sprintf("%s went from %s to %s (%s)", f.Name, f.Unit.Format(f.A.Value), f.Unit.Format(f.B.Value), f.Change())})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return gravity(a.Outcome, b.Outcome) })
	return changes
}

// Marked reports whether the difference lies beyond the runs' own spread.
func (f Figure) Marked() bool { return gravity(f.Outcome, Better) <= 0 }

// Change is B's value against A's: "+12%", or "×3.4" from twice as much on.
func (f Figure) Change() string {
	switch ratio := f.B.Value / f.A.Value; {
	case math.Abs(f.B.Value-f.A.Value) <= f.A.Value/200:
		return "0%"
	case f.A.Value == 0:
		return "from none"
	case ratio >= 2:
		return "×" + series.Count.Format(ratio)
	default:
		return fmt.Sprintf("%+.0f%%", 100*(ratio-1))
	}
}

// Range is the spread as text, or "" if it is not known.
func (s Spread) Range(unit series.Unit) string {
	if !s.Known {
		return ""
	}
	return unit.Format(s.Low) + " to " + unit.Format(s.High)
}

// Word is what a table says of an outcome.
func (o Outcome) Word() string {
	switch o {
	case Same:
		return "within spread"
	case TooFew:
		return "too few samples"
	}
	return string(o)
}

// Headline says in a sentence how B differs from A.
func (c Comparison) Headline() string {
	count := map[Outcome]int{}
	for _, pair := range c.Pairs {
		for _, change := range pair.Changes() {
			count[change.Outcome]++
		}
	}
	var parts []string
	add := func(o Outcome, one, many string) {
		if n := count[o]; n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, fmt.Sprint(n, " ", many))
		}
	}
	add(Regression, "regression", "regressions")
	add(Unjudged, "verdict that only one run has", "verdicts that only one run has")
	add(Worse, "figure worse within the tolerance", "figures worse within the tolerance")
	add(Better, "improvement", "improvements")
	if len(parts) == 0 {
		return "No difference beyond the runs' own spread"
	}
	return strings.Join(parts, ", ")
}

// Advice says how to get a spread for the figures that have none, or is "".
func (c Comparison) Advice() string {
	all, unknown := 0, 0
	for _, pair := range c.Pairs {
		for _, f := range pair.Figures {
			if all++; f.Outcome == TooFew {
				unknown++
			}
		}
	}
	if unknown == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d figures have too few samples to be judged. Longer runs give them a spread, and so do %d attempts on each side.", unknown, all, fewestAttempts)
}

// Allowed is the tolerance as a percentage.
func (c Comparison) Allowed() string { return series.Share.Format(c.Tolerance) }

var figureHead = []string{"Figure", "A", "A's spread", "B", "B's spread", "Change", "Outcome"}

func (p Pair) rows() [][]string {
	var rows [][]string
	for _, f := range p.Figures {
		rows = append(rows, []string{
			result.Plain(f.Name), f.Unit.Format(f.A.Value), f.A.Range(f.Unit), f.Unit.Format(f.B.Value), f.B.Range(f.Unit), f.Change(), f.Outcome.Word(),
		})
	}
	return rows
}

// Notes says what the runs were given differently, or which lacks the scenario.
func (p Pair) Notes() []string {
	var notes []string
	if p.Absent == "A" {
		notes = append(notes, "it did not run in A")
	}
	for _, s := range p.Settings {
		notes = append(notes, fmt.Sprintf("%s: %s in A, %s in B", s.Name, s.A, s.B))
	}
	return notes
}

// Print writes the comparison for a terminal, the gravest scenario last, where the eye is.
func (c Comparison) Print(t result.Terminal) {
	fmt.Fprintf(t.Out, "A is %s, B is %s\n", result.Plain(c.A), result.Plain(c.B))
	for _, pair := range slices.Backward(c.Pairs) {
		fmt.Fprintf(t.Out, "\n%s\n", result.Plain(pair.Name))
		for _, note := range pair.Notes() {
			fmt.Fprintf(t.Out, "  %s\n", result.Plain(note))
		}
		if rows := pair.rows(); len(rows) > 0 {
			table := tabwriter.NewWriter(t.Out, 0, 0, 2, ' ', 0)
			for _, row := range append([][]string{figureHead}, rows...) {
				fmt.Fprintln(table, "  "+strings.Join(row, "\t"))
			}
			_ = table.Flush() // Like the other lines, for a reader who may have gone.
		}
		for _, change := range pair.Changes() {
			fmt.Fprintf(t.Out, "  %s: %s\n", change.Outcome, result.Plain(change.Sentence))
		}
	}
	if fmt.Fprintln(t.Out); c.Advice() != "" {
		fmt.Fprintln(t.Out, c.Advice())
	}
	t.Line(c.Verdict, c.Headline()+" (tolerance "+c.Allowed()+")")
}

// WriteMarkdown writes a summary for GitHub.
func (c Comparison) WriteMarkdown(out io.Writer) error {
	text := fmt.Sprintf("## saltsim compare: %s\n\n%s. A is %s, B is %s, and the tolerance is %s. %s\n\n",
		c.Verdict.Sign(), c.Headline(), result.MarkdownText(c.A), result.MarkdownText(c.B), c.Allowed(), c.Advice())
	for _, pair := range c.Pairs {
		section := "### " + result.MarkdownText(pair.Name) + "\n\n"
		for _, change := range pair.Changes() {
			section += fmt.Sprintf("- **%s**: %s\n", change.Outcome, result.MarkdownText(change.Sentence))
		}
		for _, note := range pair.Notes() {
			section += "- " + result.MarkdownText(note) + "\n"
		}
		if rows := pair.rows(); len(rows) > 0 {
			section += "\n<details><summary>Figures</summary>\n\n" + markdown.Table(figureHead, rows, 1) + "</details>\n"
		}
		if len(text)+len(section) > markdown.Limit {
			text += "The rest is in report.html.\n"
			break
		}
		text += section + "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}
