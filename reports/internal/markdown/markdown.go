// Package markdown writes GitHub's Markdown in which text stays text. Its input must be free of control characters.
package markdown

import "strings"

// Limit is a size that fits a comment on a pull request, and so also a job summary.
const Limit = 60_000

// Text escapes a line, so that it starts no markup, link, mention or table cell.
func Text(line string) string {
	var escaped strings.Builder
	for i, r := range line {
		switch {
		case r == '@':
			// Addresses and mentions are found after escapes are undone, so something has to stand between.
			escaped.WriteString("@<!-- -->")
			continue
		case strings.ContainsRune("\\`*_[]<>&|~#$", r),
			r == ':' && !strings.HasPrefix(line[i:], ": "),
			r == '.' && strings.HasSuffix(strings.ToLower(line[:i]), "www"),
			strings.ContainsRune("+-=.)", r) && strings.Trim(line[:i], "0123456789 \t") == "":
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return strings.TrimSpace(escaped.String())
}

// Block fences lines with more backticks than they hold.
func Block(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + text + "\n" + fence + "\n\n"
}

// Table escapes its cells, and aligns to the right those from the column firstNumber on.
func Table(head []string, rows [][]string, firstNumber int) string {
	var table strings.Builder
	for i, row := range append([][]string{head}, rows...) {
		for _, cell := range row {
			table.WriteString("| " + Text(cell) + " ")
		}
		if table.WriteString("|\n"); i == 0 {
			table.WriteString(strings.Repeat("|---", firstNumber) + strings.Repeat("|--:", len(head)-firstNumber) + "|\n")
		}
	}
	return table.String() + "\n"
}
