package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/run"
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
				spoilt := run.CheckProofs(entry)
				problems = append(problems, spoilt)
				if spoilt == nil {
					fmt.Println(result.Plain(entry.Source.Path) + ": valid")
				}
			}
			return errors.Join(problems...)
		},
	}
}
