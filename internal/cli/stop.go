package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/run"
)

func stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop RUN",
		Short: "Stop a live run, whichever paddock process owns it",
		Long: `Stop a live run, whichever paddock process owns it, and wait until it has ended.

The run ends as if its caller had cancelled it, with all that it started. Other
runs of the same session go on. RUN is an id, or enough of its start to be unique.`,
		Example:               "  paddock runs --outcome running\n  paddock stop 7f3k",
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		ValidArgsFunction:     completeRun(isLive),
		RunE: func(command *cobra.Command, args []string) error {
			stopped, err := run.Stop(command.Context(), args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Printf("run %s has ended: %s\n", stopped.ID, stopped.Outcome)
			return err
		},
	}
}
