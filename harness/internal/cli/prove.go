package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/run"
)

// proveMinions is enough for every defect of a core scenario to show, and a proof takes many runs.
const proveMinions = 50

func proveCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "prove [NAME | @TAG | PATH ...]",
		Short: "Show that scenarios catch their seeded defects",
		Long: "Show that each scenario passes on saltgo, that each of its defects fails the named check, and that its\n" +
			"controls, which lack the bug's trigger, pass with the defect on. With no argument, proves all that have defects.",
		Example: "  saltsim prove @core\n  saltsim prove api-fd-leak\n  saltsim prove --jobs 4",
		RunE:    func(cmd *cobra.Command, args []string) error { return o.prove(cmd.Context(), args) },
	}
	o.addFlags(cmd, proveMinions)
	o.addSuiteFlags(cmd)
	return cmd
}

func (o *options) prove(ctx context.Context, selectors []string) error {
	entries, err := selectOrAll(selectors)
	if err != nil {
		return err
	}
	if entries, err = run.Provable(entries); err != nil {
		return err
	}
	if entries, err = o.takeShard(entries); err != nil {
		return err
	}
	var rows []run.Row
	for _, entry := range entries {
		rows = append(rows, o.ProofsOf(entry))
	}
	return o.judgeAll(ctx, rows)
}
