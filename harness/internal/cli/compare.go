package cli

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/run/folder"
	"github.com/saltsim/saltsim/reports/x/compare"
)

func compareCommand() *cobra.Command {
	var out, tolerance string
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Set two saved runs side by side",
		Long: "Set two saved runs side by side, and judge B against A. Each is the --out of a run, or a folder below it.\n" +
			"A figure is marked only if it differs by more than the runs' own spread. Exits 1 if a check that passed in A\n" +
			"fails in B or a marked figure is worse by more than the tolerance, and 3 if B lacks a verdict that A has.",
		Example: "  saltsim compare before after\n  saltsim compare before after --tolerance 25% --out comparison",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return compareSaved(args, tolerance, out) },
	}
	cmd.Flags().StringVar(&tolerance, "tolerance", "10%", "the `PERCENT` by which a figure may get worse")
	cmd.Flags().StringVar(&out, "out", "saltsim-compare", "`DIR` for report.html, summary.md and comparison.json")
	return cmd
}

// parseTolerance takes no bare fraction, since 0.1 could mean a tenth or a thousandth.
func parseTolerance(text string) (float64, error) {
	const most = 1e6
	number, hasSign := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(number, 64)
	if inRange := percent >= 0 && percent <= most; err != nil || !inRange {
		return 0, fmt.Errorf("--tolerance takes a percentage such as 10%%, not %q", text)
	} else if !hasSign && percent > 0 && percent < 1 {
		return 0, fmt.Errorf("--tolerance %s is ambiguous; write %s%% or %.4g%%", number, number, 100*percent)
	}
	return percent / 100, nil
}

func compareSaved(inputs []string, toleranceText, out string) error {
	tolerance, err := parseTolerance(toleranceText)
	if err != nil {
		return err
	}
	var sides [2]compare.Side
	for i, input := range inputs {
		run, err := folder.Judge([]string{input}, out)
		if err != nil {
			return err
		}
		sides[i] = compare.Side{Name: input, Run: run.Run, Plays: run.Plays}
	}
	c, err := compare.Of(sides[0], sides[1], tolerance)
	if err != nil {
		return err
	}
	if err := folder.ClaimForRenderings(out, inputs); err != nil {
		return err
	}
	c.Command = commandLine()
	c.Print(newTerminal())
	if err := folder.WriteComparison(out, c); err != nil {
		return broke(err)
	}
	newProgress().say("the charts are in %s", filepath.Join(out, folder.ReportFile))
	return exitWith(c.Verdict)
}
