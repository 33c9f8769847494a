package cli

import (
	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/printable"
)

// completeRun offers, as a command's only argument, the newest ids of the runs that fit.
func completeRun(fits func(journal.Run) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return newestRuns(prefix, fits)
	}
}

func newestRuns(prefix string, fits func(journal.Run) bool) (ids []string, _ cobra.ShellCompDirective) {
	if record, err := openRecord(); err == nil {
		defer record.Close()
		for run, err := range record.Runs(journal.Filter{IDPrefix: prefix, Brief: true}) {
			if err != nil || len(ids) == tableRows {
				break
			}
			if fits(run) {
				ids = append(ids, cobra.CompletionWithDesc(run.ID, printable.Line(run.Summary)))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func anyRun(journal.Run) bool { return true }

func isLive(run journal.Run) bool { return run.Outcome == journal.Running }

func isPending(run journal.Run) bool {
	stateDir, err := places.StateDir()
	return err == nil && run.IsAgent() && checkout.Store(stateDir).Pending(run.ID)
}
