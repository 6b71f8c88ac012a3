package cli

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/saltsim/saltsim/reports/x/result"
)

// cell holds the verdicts of one scenario's attempts on one target.
type cell []result.Verdict

func (c cell) count(verdict result.Verdict) (n int) {
	for _, v := range c {
		if v == verdict {
			n++
		}
	}
	return n
}

func (c cell) verdict() result.Verdict {
	if c.count(result.Skip) == len(c) {
		return result.Skip
	}
	return result.Worst(c...)
}

func (c cell) String() string {
	if len(c) == 1 || c.verdict() == result.Skip {
		return string(c.verdict())
	}
	text := fmt.Sprintf("%d of %d attempts failed", c.count(result.Fail), len(c))
	if unknown := len(c) - c.count(result.Fail) - c.count(result.Pass); unknown > 0 {
		text += fmt.Sprintf(", %d without a verdict", unknown)
	}
	return text
}

// printMatrix sets scenarios against targets, if there are several targets or attempts.
func (r *runner) printMatrix(rows []row) {
	if len(r.stages) == 1 && r.repeat <= 1 {
		return
	}
	var names []string
	cells, versions := map[string][]cell{}, make([]string, len(r.stages))
	for i, outcome := range r.results {
		if cells[outcome.Name] == nil {
			names, cells[outcome.Name] = append(names, outcome.Name), make([]cell, len(r.stages))
		}
		column := rows[i].first().target
		cells[outcome.Name][column] = append(cells[outcome.Name][column], outcome.Verdict)
		versions[column] = cmp.Or(versions[column], outcome.Version)
	}
	table := tabwriter.NewWriter(r.terminal.Out, 0, 0, 3, ' ', 0)
	line := func(first string, text func(column int) string) {
		for column := range r.stages {
			first += "\t" + strings.ReplaceAll(result.Plain(text(column)), "\t", " ")
		}
		fmt.Fprintln(table, first)
	}
	line("\nTARGET", func(column int) string { return r.stages[column].Master.String() })
	line("VERSION", func(column int) string { return cmp.Or(versions[column], "unknown") })
	for _, name := range names {
		line(name, func(column int) string { return cells[name][column].String() })
	}
	_ = table.Flush() // The results are still worth saving if standard output is closed.
	fmt.Fprintln(r.terminal.Out)
	for _, upgrade := range (result.Run{Scenarios: r.results}).Upgrades() {
		fmt.Fprintln(r.terminal.Out, result.Plain(upgrade.Headline))
		for _, detail := range upgrade.Details {
			fmt.Fprintln(r.terminal.Out, "  "+result.Plain(detail))
		}
	}
}
