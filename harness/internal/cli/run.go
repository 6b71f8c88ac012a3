package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run"
)

const historyJobs = 4

func runCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "run [NAME | @TAG | PATH | PATH@TAG ...]",
		Short: "Run scenarios and judge them",
		Long: "Run scenarios and judge them. With no argument, runs @core. A PATH is a scenario file or a folder of them.\n" +
			"PATH@TAG takes those of them with a tag, and so does a @TAG beside them that no built-in scenario has.\n" +
			"With several targets, prints a matrix of scenarios by version.\n" +
			"@history ends with the known bugs that the Salt has, and the release that mends each. On saltgo it runs four sites at once.",
		Example: "  saltsim run\n  saltsim run peer-publish --minions 200 --transport tcp\n" +
			"  saltsim run @history --jobs 4 --target /opt/saltstack/salt --target image:salt:next\n" +
			"  saltsim run ./scenarios --states ./salt --pillar ./pillar --shard 1/3 --fail-fast",
		RunE: func(cmd *cobra.Command, args []string) error {
			// On saltgo the history mostly waits for timers.
			if o.playsHistory = slices.Contains(args, "@"+run.HistoryTag); o.playsHistory && o.OnlyGo() && !cmd.Flags().Changed("jobs") {
				o.Jobs = historyJobs
			}
			return o.run(cmd.Context(), args)
		},
	}
	o.addFlags(cmd, 0)
	o.addTargetFlags(cmd)
	o.addSuiteFlags(cmd)
	o.addRepeatFlag(cmd)
	o.addBisect(cmd, exitFailed)
	return cmd
}

func selectOrCore(selectors []string) ([]catalog.Entry, error) {
	if len(selectors) == 0 {
		selectors = []string{"@" + run.CoreTag}
	}
	return catalog.Select(selectors)
}

func (o *options) run(ctx context.Context, selectors []string) error {
	entries, err := selectOrCore(selectors)
	if err == nil {
		entries, err = o.takeShard(entries)
	}
	if err != nil {
		return err
	}
	var rows []run.Row
	for _, entry := range entries {
		rows = append(rows, o.RowsOf(entry)...)
	}
	return o.judgeAll(ctx, rows)
}
