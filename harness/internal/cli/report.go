package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/reports/x/result"
)

func reportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report DIR | RECORD ...",
		Short: "Judge and render a saved run again",
		Long: "Judge a saved run again from its records, also one that a crash cut short, and write result.json, junit.xml,\n" +
			"summary.md and report.html. DIR is the --out of a run, or a folder below it. Exits as the run would have.\n" +
			"Several runs, such as the parts of a --shard, make one report. So do the records of a swarm's shards.",
		Example: "  saltsim report saltsim-out\n  saltsim report saltsim-out/runs/api-fd-leak --out leak\n" +
			"  saltsim report host-1/ host-2/ --out swarm",
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return reportSaved(args, out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "`DIR` for the reports (default: the run's own folder; for files or several folders, saltsim-report)")
	return cmd
}

func reportSaved(inputs []string, out string) error {
	info, err := os.Stat(inputs[0])
	if err != nil {
		return err
	}
	inPlace := len(inputs) == 1 && info.IsDir() && (out == "" || sameFile(out, inputs[0]))
	if out = cmp.Or(out, "saltsim-report"); inPlace {
		out = inputs[0]
	}
	run, err := judgeInputs(inputs, out)
	if err == nil && inPlace {
		err = mayRenderIn(out)
	} else if err == nil {
		err = claimForRenderings(out, inputs)
	}
	if err != nil {
		return err
	}
	terminal := newTerminal()
	for _, outcome := range run.Scenarios {
		if outcome.Load != nil {
			terminal.Load(outcome.Load)
		}
		terminal.Scenario(outcome)
	}
	if run.Problem != "" {
		terminal.Line(result.Inconclusive, "the run did not get to its end: "+run.Problem)
	}
	terminal.Summary(run.Run)
	if err := run.write(out); err != nil {
		return broke(err)
	}
	newProgress().say("the report is %s", filepath.Join(out, reportFile))
	return exitWith(run.Verdict)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// mayRenderIn does not insist on the marker, which CI systems leave out of artifacts as a hidden file.
func mayRenderIn(dir string) error {
	var earlier result.Run
	if isOurs(dir) || readJSON(filepath.Join(dir, resultFile), &earlier) == nil && earlier.Format == result.Format && earlier.Scenarios != nil {
		return nil
	}
	for _, name := range renderings {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s is not from saltsim; name a folder for the reports with --out", filepath.Join(dir, name))
		}
	}
	return nil
}

// claimForRenderings is claimFolder for a command that plays nothing, and so may cost no records.
func claimForRenderings(out string, inputs []string) error {
	if _, err := os.Lstat(filepath.Join(out, runsFolder)); err == nil && isOurs(out) {
		return fmt.Errorf("--out: %s holds the records of a run; name another folder", out)
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, out) }) {
		return fmt.Errorf("--out: %s is also to be read; name another folder", out)
	}
	return claimFolder(out)
}
