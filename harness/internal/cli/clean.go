package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/host/confine"
	"github.com/saltsim/saltsim/harness/internal/host/runtime"
)

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clean",
		Short:   "Remove saltsim's images, and what runs that were killed left behind",
		Long:    "Remove saltsim's images, and the containers, networks and folders of runs that were killed. Runs under way are spared.",
		Example: "  saltsim clean",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			folders, folderErr := confine.Sweep()
			others, dockerErr := cleanDocker(cmd.Context())
			for _, name := range append(folders, others...) {
				fmt.Println("removed", name)
			}
			err := errors.Join(folderErr, dockerErr)
			if err == nil && len(folders)+len(others) == 0 {
				fmt.Println("nothing to remove")
			}
			return broke(err)
		},
	}
}

func cleanDocker(ctx context.Context) ([]string, error) {
	docker, err := runtime.ConnectDocker(ctx, "")
	if err != nil {
		fmt.Println("no Docker engine answers")
		return nil, nil
	}
	removed, sweepErr := docker.Sweep(ctx)
	images, imageErr := docker.RemoveImages(ctx)
	return append(removed, images...), errors.Join(sweepErr, imageErr)
}
