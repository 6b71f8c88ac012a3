package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/result"
)

const coreTag = "core"

func runCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "run [NAME | @TAG | PATH ...]",
		Short: "Run scenarios and judge them",
		Long:  "Run scenarios and judge them. With no argument, runs @core. A PATH is a scenario file or a folder of them.",
		Example: "  saltsim run\n  saltsim run peer-publish --minions 200 --transport tcp\n" +
			"  saltsim run ./scenarios --target /opt/saltstack/salt",
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
	}
	o.addFlags(cmd, 0)
	o.addTargetFlags(cmd)
	return cmd
}

func selectOrCore(selectors []string) ([]scenario.Entry, error) {
	if len(selectors) == 0 {
		selectors = []string{"@" + coreTag}
	}
	return scenario.Select(selectors)
}

func (o *options) run(ctx context.Context, selectors []string) error {
	entries, err := selectOrCore(selectors)
	if err != nil {
		return err
	}
	var trials []trial
	for _, entry := range entries {
		trials = append(trials, o.newTrial(entry, o.defect, scenario.Control{}))
	}
	r, err := o.newRunner(ctx, trials)
	if err != nil {
		return err
	}
	return r.each(ctx, entries, func(i int) (result.Scenario, error) { return r.play(ctx, trials[i]) })
}

// each gets an outcome for every scenario, reports them, and exits as their verdicts say.
func (r *runner) each(ctx context.Context, entries []scenario.Entry, outcomeOf func(i int) (result.Scenario, error)) error {
	var verdicts []result.Verdict
	for i, entry := range entries {
		outcome, err := outcomeOf(i)
		if err != nil {
			return r.finish(result.Worst(verdicts...), err)
		}
		r.add(outcome)
		verdicts = append(verdicts, outcome.Verdict)
		if outcome.Verdict == result.Skip && (entry.ByName || slices.Contains(entry.Tags, coreTag) || ctx.Err() != nil) {
			verdicts = append(verdicts, result.Inconclusive)
		}
	}
	verdict := result.Worst(verdicts...)
	r.terminal.Summary(result.Run{Verdict: verdict, Scenarios: r.results})
	if err := r.finish(verdict, nil); err != nil {
		return err
	}
	return exitWith(verdict)
}
