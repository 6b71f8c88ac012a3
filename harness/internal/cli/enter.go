package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
)

func enterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "enter FOLDER COMMAND...",
		Short: "Run a command on a host of a site that repro --keep holds",
		Long: "Run a command on the host with that folder, as confined as the site, and exit with its code.\n" +
			"`saltsim repro --keep` prints the folders. The command gets no input.",
		Example: "  saltsim enter /tmp/saltsim-k3vq7xa/2 cat /etc/motd",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			signal.Reset(os.Interrupt, syscall.SIGTERM) // The command ends when this process does.
			code, err := agent.Enter(args[0], args[1:], os.Stdout, os.Stderr)
			if err != nil || code == 0 {
				return err
			}
			return exitError{code: code}
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}
