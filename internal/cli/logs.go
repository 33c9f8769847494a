package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/printable"
)

func logsCommand() *cobra.Command {
	var follow, asJSON bool
	command := &cobra.Command{
		Use:   "logs [flags] RUN",
		Short: "Print a run's output",
		Long: `Print a run's output, each stream to the same stream as it came on.

RUN is an id, or enough of its start to be unique. A terminal gets the text and
its colours, and no other control codes; a pipe or a file gets every byte.
An agent's run is shown as "paddock agent" showed it.`,
		Example:               "  paddock logs 7f3k\n  paddock logs --follow 7f3k",
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		ValidArgsFunction:     completeRun(anyRun),
		RunE: func(command *cobra.Command, args []string) error {
			record, err := openRecord()
			if err != nil {
				return err
			}
			defer record.Close()
			run, err := record.Find(args[0])
			if err != nil {
				return err
			}
			to := journal.Playback{Stdout: harmless(os.Stdout), Stderr: harmless(os.Stderr), OnGap: noteGap, Follow: follow}
			switch {
			case run.IsAgent():
				events := &eventLines{printer: newEventPrinter(asJSON)}
				to.Stdout, to.OnGap = events, events.skip
			case asJSON:
				return fmt.Errorf(`--json prints an agent's events, and run %s is a command: see "paddock runs --json %[1]s"`, run.ID)
			}
			run, err = record.Replay(command.Context(), run, to)
			if run.Outcome == journal.Interrupted {
				notef("the run was interrupted, so its last output may be missing")
			} else if run.Error != "" {
				notef("paddock failed in this run: %s", run.Error)
			}
			return err
		},
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends")
	command.Flags().BoolVar(&asJSON, "json", false, "print an agent's events, one JSON object a line")
	return command
}

func harmless(file *os.File) io.Writer {
	if term.IsTerminal(int(file.Fd())) {
		return &printable.Writer{To: file}
	}
	return file
}

func noteGap(gap journal.Gap) { notef("%v", gap) }

// eventLines prints the events in an agent's recorded output.
type eventLines struct {
	printer *eventPrinter
	line    []byte
}

func (e *eventLines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if e.line = append(e.line, piece...); !bytes.HasSuffix(piece, []byte("\n")) {
			break
		}
		// The rest of a line that the record's cap has cut is no event.
		if event := (agent.Event{}); event.UnmarshalJSON(e.line) == nil {
			if err := e.printer.print(event); err != nil {
				return 0, err
			}
		}
		e.line = e.line[:0]
	}
	return len(p), nil
}

func (e *eventLines) skip(gap journal.Gap) {
	if noteGap(gap); gap.Stream == journal.Stdout {
		e.line = nil
	}
}
