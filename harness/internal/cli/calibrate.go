package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

func calibrateCommand() *cobra.Command {
	var o options
	var profile string
	cmd := &cobra.Command{
		Use:   "calibrate --target SALT",
		Short: "Check that virtual minions cost a master what real ones do",
		Long: "Give N real and N virtual minions the same work in turn, on one master: start-up, pings, highstates, a sync of\n" +
			"modules, a 40 s stall, a key rotation and a restart. They pass if the master's requests agree within 10%, its\n" +
			"CPU time within 20%, and the outcome is the same. It takes about 8 minutes on each of the two transports.",
		Example: "  saltsim calibrate --target /opt/saltstack/salt\n" +
			"  saltsim calibrate --target /opt/saltstack/salt --transport tcp --minions 10 --profile fleet.yaml",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if slices.Contains(o.Targets, "go") {
				return errors.New("calibrate compares virtual minions with Salt's own, so --target must name a real Salt")
			}
			if profile != "" {
				o.Set = append(o.Set, "profile="+profile)
			}
			entry, err := catalog.Calibration()
			if err != nil {
				return broke(err)
			}
			return o.judgeAll(cmd.Context(), o.RowsOf(entry))
		},
	}
	o.addFlags(cmd, 0)
	o.addTargetFlags(cmd)
	cmd.Flags().StringVar(&profile, "profile", "", "the profile to calibrate: a built-in one or a `FILE`")
	cmd.Flags().Lookup("minions").Usage = "`N` minions of each kind (default 5)"
	return cmd
}
