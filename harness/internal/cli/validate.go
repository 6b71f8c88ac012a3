package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/reports/x/result"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "validate [NAME | @TAG | PATH ...]",
		Short:   "Check scenario files without running them",
		Example: "  saltsim validate my-bug.yaml\n  saltsim validate ./scenarios",
		RunE: func(_ *cobra.Command, args []string) error {
			entries, err := selectOrAll(args)
			problems := []error{err}
			for _, entry := range entries {
				// A defect's or a control's settings can spoil a scenario that is sound without them.
				var spoilt error
				for _, p := range (&options{}).proofsOf(entry) {
					if _, err := entry.Source.Load(p.params); err != nil && spoilt == nil {
						spoilt = fmt.Errorf("%w (with the settings of %s)", err, p.name)
					}
				}
				if problems = append(problems, spoilt); spoilt == nil {
					fmt.Println(result.Plain(entry.Source.Path) + ": valid")
				}
			}
			return errors.Join(problems...)
		},
	}
}
