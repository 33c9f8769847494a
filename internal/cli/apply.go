package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/run"
)

const statusConflict = 1

func applyCommand() *cobra.Command {
	var options checkout.ApplyOptions
	command := &cobra.Command{
		Use:   "apply [flags] RUN",
		Short: "Bring an agent's changes into your files",
		Long: `Bring an agent's changes into your files, merged with what you did meanwhile.

Your index and branches stay as they are. If there is a conflict, nothing is
changed and the exit status is 1. Files that programs run without asking, such
as hooks and MCP settings, are held back until you pass --auto-run.`,
		Example:               "  paddock apply 7f3k\n  paddock apply --auto-run 7f3k",
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		ValidArgsFunction:     completeRun(isPending),
		RunE: func(command *cobra.Command, args []string) error {
			work, err := run.FindWork(args[0])
			if err != nil {
				return err
			}
			if work.State == checkout.None && work.Workspace != "" {
				notef("run %s changed nothing", work.ID)
				noteLeftOutOf(work)
				return nil
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			outcome, err := work.Apply(ctx, options)
			if _, ok := errors.AsType[*checkout.ConflictError](err); ok {
				notef("%v\n%s", err, run.ConflictAdvice(work))
				return exitStatus(statusConflict)
			} else if err != nil {
				return err
			}
			_, err = fmt.Printf("applied %s to %s\n", countOfFiles(outcome.Applied), printable.Line(work.Workspace))
			noteRest(work, outcome)
			return err
		},
	}
	command.Flags().BoolVar(&options.AutoRun, "auto-run", false, "also apply the files that programs run without asking")
	return command
}

func noteRest(work *run.Work, outcome checkout.Outcome) {
	noteLeftOutOf(work)
	for _, path := range outcome.HeldBack {
		notef("held back: %s (an auto-run file)", printable.Line(path))
	}
	if len(outcome.HeldBack) > 0 {
		notef("read what is held back with \"paddock diff %s\", and take it with \"paddock apply --auto-run %[1]s\"", work.ID)
	}
	if work.State == checkout.Pending {
		notef("the checkout stays in %s until \"paddock discard %s\"", work.Path, work.ID)
	}
}

func discardCommand() *cobra.Command {
	return &cobra.Command{
		Use:                   "discard RUN",
		Short:                 "Drop an agent's changes and its checkout",
		Example:               "  paddock discard 7f3k",
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		ValidArgsFunction:     completeRun(isPending),
		RunE: func(command *cobra.Command, args []string) error {
			id, err := run.DiscardWork(command.Context(), args[0])
			if errors.Is(err, checkout.ErrNotPending) && !errors.Is(err, checkout.ErrNoCheckout) {
				notef("%v", err)
				return nil
			} else if err == nil {
				_, err = fmt.Printf("discarded the work of run %s\n", id)
			}
			return err
		},
	}
}
