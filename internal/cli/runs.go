package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/internal/units"
)

const tableRows = 30

type runsOptions struct {
	workspace, outcome, since string
	limit                     uint
	json, summary             bool
}

func runsCommand() *cobra.Command {
	var o runsOptions
	command := &cobra.Command{
		Use:   "runs [flags] [RUN]",
		Short: "List recorded runs, newest first",
		Example: `  paddock runs
  paddock runs --workspace . --outcome failed --since 2h
  paddock runs --json 7f3k
  paddock runs --summary --since 7d`,
		DisableFlagsInUseLine: true,
		Args:                  cobra.MaximumNArgs(1),
		ValidArgsFunction:     completeRun(anyRun),
		RunE: func(command *cobra.Command, args []string) error {
			if o.limit == 0 && command.Flags().Changed("limit") {
				o.limit = math.MaxUint
			}
			return o.list(args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&o.workspace, "workspace", "", "only runs in the workspace `DIR`")
	flags.StringVar(&o.outcome, "outcome", "", "only runs with this `OUTCOME`: "+strings.Join(journal.Outcomes(), ", "))
	flags.StringVar(&o.since, "since", "", "only runs younger than an `AGE` such as 2h or 7d")
	flags.UintVar(&o.limit, "limit", 0, "list at most `N` runs, or 0 for all (default: "+strconv.Itoa(tableRows)+", or all with --json)")
	flags.BoolVar(&o.json, "json", false, "print a JSON array, with all that is known of each run")
	flags.BoolVar(&o.summary, "summary", false, "print sums instead: runs and cost by day and by model, and what was refused most")
	command.MarkFlagsMutuallyExclusive("summary", "limit")
	offer(command, "outcome", journal.Outcomes()...)
	_ = command.MarkFlagDirname("workspace")
	return command
}

func openRecord() (*journal.Reader, error) {
	stateDir, err := places.StateDir()
	if err != nil {
		return nil, err
	}
	return journal.OpenReader(stateDir)
}

func (o *runsOptions) filter(args []string) (filter journal.Filter, err error) {
	filter.Brief = !o.json
	if len(args) > 0 {
		filter.IDPrefix = args[0]
	}
	if o.workspace != "" {
		filter.Workspace = realpath.Of(o.workspace)
		if root, ok := git.WorkTree(filter.Workspace); ok && !scratch.WasUsed(filter.Workspace) && scratch.WasUsed(root) {
			filter.Workspace = root
		}
	}
	if o.outcome != "" {
		if filter.Outcome, err = journal.ParseOutcome(o.outcome); err != nil {
			return filter, err
		}
	}
	if o.since != "" {
		age, err := units.ParseAge(o.since)
		if err != nil {
			return filter, fmt.Errorf("--since: %w", err)
		}
		filter.Since = time.Now().Add(-age)
	}
	return filter, nil
}

func (o *runsOptions) list(args []string) error {
	filter, err := o.filter(args)
	if err != nil {
		return err
	}
	record, err := openRecord()
	if err != nil {
		return err
	}
	defer record.Close()
	if o.summary {
		return printSummary(record, filter, o.json)
	}
	out := bufio.NewWriter(os.Stdout)
	printRuns, limit := printRunsTable, cmp.Or(o.limit, tableRows)
	if o.json {
		printRuns, limit = printRunsJSON, cmp.Or(o.limit, math.MaxUint)
	}
	var found uint // one more than the limit, if more exist
	err = printRuns(out, func(yield func(journal.Run, error) bool) {
		for run, err := range record.Runs(filter) {
			if found++; found > limit || !yield(run, err) {
				return
			}
		}
	})
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	switch {
	case found > limit:
		notef("showing the newest %d; --limit shows more", limit)
	case found > 0 || o.json:
	case filter == journal.Filter{Brief: true}:
		notef("no runs to list; paddock exec 'echo hello' makes one")
	default:
		notef("no runs match")
	}
	return nil
}

func printRunsTable(out *bufio.Writer, runs iter.Seq2[journal.Run, error]) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	heading := "ID\tSTARTED\tTOOK\tOUTCOME\tWORKSPACE\tCOMMAND\n"
	for run, err := range runs {
		if err != nil {
			return err
		}
		fmt.Fprint(table, heading)
		heading = ""
		outcome, what := run.Verdict(), run.Summary
		if run.Outcome == journal.Running && run.Status != "" {
			outcome += ", " + run.Status
		}
		if run.IsAgent() {
			what = agentLabel(run) + what
		}
		if denials := len(run.Sandbox.Denials); denials > 0 {
			outcome += fmt.Sprintf(", %d denied", denials)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", run.ID, run.Started.Format(time.DateTime), run.Took(), printable.Line(outcome),
			printable.Line(filepath.Base(run.Policy.Workspace)), printable.Line(what))
	}
	return table.Flush()
}

// agentLabel goes before a prompt, as in "[claude $0.42] ".
func agentLabel(run journal.Run) string {
	label := "[" + run.Start.Agent.Backend
	if cost := run.AgentResult().CostUSD; cost != nil {
		label += " " + journal.Dollars(cost)
	} else if run.Outcome != journal.Running {
		label += ", cost unknown"
	}
	return label + "] "
}
