package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/run"
)

func diffCommand() *cobra.Command {
	var stat bool
	command := &cobra.Command{
		Use:   "diff [flags] RUN",
		Short: "Show what an agent changed in its checkout",
		Long: `Show what an agent changed in its checkout, without your own uncommitted work.

A terminal gets control characters spelled out. A pipe or a file gets the exact
patch, binary files included, which git apply takes.`,
		Example:               "  paddock diff 7f3k\n  paddock diff --stat 7f3k\n  paddock diff 7f3k > work.patch",
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		ValidArgsFunction:     completeRun(isPending),
		RunE: func(command *cobra.Command, args []string) error {
			work, err := run.FindWork(args[0])
			switch {
			case err != nil:
				return err
			case work.State == checkout.Running:
				return fmt.Errorf("run %s: %w", work.ID, checkout.ErrRunning)
			case work.State == checkout.Discarded:
				return fmt.Errorf("run %s: its work was discarded", work.ID)
			case work.Workspace == "":
				return fmt.Errorf("run %s: %w", work.ID, checkout.ErrNoCheckout)
			case work.State == checkout.None:
				notef("run %s changed nothing", work.ID)
			case stat:
				err = printStat(work)
			case term.IsTerminal(int(os.Stdout.Fd())):
				err = showPatch(command.Context(), work)
			default:
				err = work.Patch(command.Context(), os.Stdout, checkout.PatchOptions{Binary: true})
			}
			if work.State == checkout.Applied {
				notef("this work was applied")
			}
			noteAutoRunOf(work)
			noteLeftOutOf(work)
			return err
		},
	}
	command.Flags().BoolVar(&stat, "stat", false, "list the files, with the lines added and removed")
	return command
}

func noteAutoRunOf(work *run.Work) {
	if work.State != checkout.Pending {
		return
	}
	for _, path := range slices.Sorted(maps.Keys(work.AutoRunFiles())) {
		notef("auto-run file: %s (paddock apply holds it back; git apply does not)", printable.Line(path))
	}
}

func noteLeftOutOf(work *run.Work) {
	for _, left := range work.LeftOut {
		notef("left out: %s (%s)", printable.Line(left.Path), left.Why)
	}
}

func countOfFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

func printStat(work *run.Work) error {
	out := bufio.NewWriter(os.Stdout)
	for _, file := range work.Files {
		name, size := printable.Line(file.Path), fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Kind == checkout.Renamed {
			name = printable.Line(file.OldPath) + " => " + name
		}
		if file.Binary {
			size = "binary"
		}
		if file.Applied && work.State == checkout.Pending {
			name += " (applied)"
		}
		fmt.Fprintf(out, "%-8s  %-11s  %s\n", file.Kind, size, name)
	}
	stat := work.Stat()
	fmt.Fprintf(out, "%s changed, +%d -%d\n", countOfFiles(stat.Files), stat.Added, stat.Removed)
	return out.Flush()
}

// showPatch spells out every control but the tab: a carriage return or a colour could hide a line from whoever reviews it.
func showPatch(ctx context.Context, work *run.Work) error {
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(work.Patch(ctx, writer, checkout.PatchOptions{})) }()
	lines, out := bufio.NewReader(reader), bufio.NewWriter(os.Stdout)
	defer out.Flush()
	coloured := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "" && os.Getenv("TERM") != "dumb"
	for {
		line, err := lines.ReadString('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = printable.Line(cell)
		}
		shown := strings.Join(cells, "\t")
		if i := strings.IndexByte("+-@d", line[0]); i >= 0 && coloured {
			shown = "\x1b[" + [...]string{"32", "31", "36", "1"}[i] + "m" + shown + "\x1b[m"
		}
		if _, err := fmt.Fprintln(out, shown); err != nil {
			return err
		}
	}
}
