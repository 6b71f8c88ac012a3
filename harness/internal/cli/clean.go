package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/runtime"
)

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clean",
		Short:   "Remove saltsim's images, and what runs that were killed left in Docker",
		Long:    "Remove saltsim's images, and the containers and networks of runs that were killed. Runs under way are spared.",
		Example: "  saltsim clean",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			docker, err := runtime.ConnectDocker(cmd.Context(), "")
			if err != nil {
				fmt.Println("no Docker engine answers, and processes leave nothing to remove")
				return nil
			}
			removed, sweepErr := docker.Sweep(cmd.Context())
			images, imageErr := docker.RemoveImages(cmd.Context())
			for _, name := range append(removed, images...) {
				fmt.Println("removed", name)
			}
			if err = errors.Join(sweepErr, imageErr); err == nil && len(removed)+len(images) == 0 {
				fmt.Println("nothing to remove")
			}
			return broke(err)
		},
	}
}
