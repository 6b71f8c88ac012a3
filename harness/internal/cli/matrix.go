package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/reports/x/result"
)

func describeAttempts(c combine.Attempts) string {
	if len(c) == 0 {
		return "-"
	} else if len(c) == 1 || c.Verdict() == result.Skip {
		return string(c.Verdict())
	}
	text := fmt.Sprintf("%d of %d attempts failed", c.Count(result.Fail), len(c))
	if unknown := len(c) - c.Count(result.Fail) - c.Count(result.Pass); unknown > 0 {
		text += fmt.Sprintf(", %d without a verdict", unknown)
	}
	return text
}

func printMatrix(m run.Matrix) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	line := func(first string, text func(column int) string) {
		for column := range m.Targets {
			first += "\t" + strings.ReplaceAll(result.Plain(text(column)), "\t", " ")
		}
		fmt.Fprintln(table, first)
	}
	line("\nTARGET", func(column int) string { return m.Targets[column] })
	line("VERSION", func(column int) string { return cmp.Or(m.Versions[column], "unknown") })
	for _, name := range m.Scenarios {
		line(name, func(column int) string { return describeAttempts(m.Cells[name][column]) })
	}
	_ = table.Flush() // The results are still worth saving if standard output is closed.
	fmt.Println()
}

func printUpgrades(outcomes []result.Scenario) {
	for _, upgrade := range (result.Run{Scenarios: outcomes}).Upgrades() {
		fmt.Println(result.Plain(upgrade.Headline))
		for _, detail := range upgrade.Details {
			fmt.Println("  " + result.Plain(detail))
		}
	}
}
