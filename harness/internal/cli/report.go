package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/run/folder"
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
	if _, err := os.Stat(inputs[0]); err != nil {
		return err
	}
	out = folder.ReportFolder(out, inputs)
	run, err := folder.Judge(inputs, out)
	if err == nil {
		err = folder.ClaimForReport(out, inputs)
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
	if err := run.Write(out); err != nil {
		return broke(err)
	}
	newProgress().say("the report is %s", filepath.Join(out, folder.ReportFile))
	return exitWith(run.Verdict)
}
