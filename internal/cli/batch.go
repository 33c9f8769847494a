package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/batch"
	"github.com/paddock-run/paddock/internal/run"
)

func batchCommand() *cobra.Command {
	o := batch.Options{CheckTimeout: 30 * time.Minute}
	var maxCost float64
	var asJSON bool
	command := &cobra.Command{
		Use:   "batch [flags] FILE",
		Short: "Run many agent tasks, each in its own checkout",
		Long: `Run the agent tasks in a JSON Lines file, each in its own checkout.

Each line is one task:
  {"backend": "claude", "prompt": "Fix the tests", "max_cost": 2, "policy": {"hide": [".env"]}}

Started again, it skips what has finished. A file that lies in a workspace can
only narrow the policy. FILE "-" is standard input.

The exit status is 0 if every task is ok and passed its check, 1 if not, or 125
when paddock failed or refused.`,
		Example: `  paddock batch tasks.jsonl --jobs 4 --max-cost 5 --check 'go test ./...'
  paddock batch --backend codex --again tasks.jsonl`,
		DisableFlagsInUseLine: true,
		Args:                  oneArgument,
		RunE: func(command *cobra.Command, args []string) error {
			if o.File = args[0]; command.Flags().Changed("max-cost") {
				o.MaxCost = &maxCost
			}
			return runBatch(o, asJSON)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.IntVarP(&o.Jobs, "jobs", "j", 4, "run `N` tasks at once")
	flags.Float64Var(&maxCost, "max-cost", 0, "stop once all tasks together, earlier starts included, have cost `USD` dollars")
	flags.StringVar(&o.Check, "check", "", "run shell `TEXT`, such as the tests, confined in each checkout")
	flags.Var(durationValue(&o.CheckTimeout), "check-timeout", "fail a check after a `DURATION`, or 0 for never (default 30m)")
	flags.Var(durationValue(&o.Timeout), "timeout", "end each task after a `DURATION` such as 20m")
	flags.BoolVar(&o.Again, "again", false, "forget the earlier starts, and run every task")
	flags.BoolVar(&asJSON, "json", false, "end with one JSON object for each task, in place of the table")
	flags.StringVar(&o.Backend, "backend", "", "the `AGENT` for tasks that name none")
	flags.StringVar(&o.Model, "model", "", "the model's `ID` for tasks that name none")
	flags.StringVar(&o.Bin, "bin", "", "the `PATH` of the agent's program, for tasks that name none")
	flags.StringArrayVar(&o.Args, "arg", nil, "pass `ARG` to the program of an acp agent")
	flags.StringVar(&o.Provider, "provider", "", "the `API` of an acp agent's model: anthropic, openai or gemini")
	flags.BoolVar(&o.AllowFetch, "allow-fetch", false, "let the models search and fetch the web from the provider's side")
	addPolicyFlags(command, &o.Policy)
	offer(command, "backend", run.BackendNames()...)
	return command
}

func runBatch(o batch.Options, asJSON bool) error {
	text, err := readText(o.File, batch.MaxFileBytes)
	if err != nil {
		return err
	}
	tasks, err := batch.Parse(o.File, text)
	if err != nil {
		return err
	}
	signals := catchSignals()
	view := newBatchView()
	o.Note = view.note
	b, err := batch.Open(signals.ready(), tasks, o)
	if err != nil {
		return err
	}
	defer b.Close()
	for _, line := range b.Grants() {
		view.note(line)
	}
	watching, stopWatching := context.WithCancel(context.Background())
	cleared := view.watch(watching, b.Rows)
	err = b.Run(signals.ready(), view.moved)
	stopWatching()
	<-cleared

	rows := b.Rows()
	err = cmp.Or(err, printBatch(rows, asJSON))
	adviseOnBatch(b, rows)
	if err == nil && slices.ContainsFunc(rows, func(r batch.Row) bool { return !r.OK() }) {
		err = exitStatus(1)
	}
	return signals.or(err)
}

// taskJSON has null for what is not known, or has not happened.
type taskJSON struct {
	Line       int            `json:"line"`
	Name       string         `json:"name,omitempty"`
	Backend    string         `json:"backend"`
	Run        *string        `json:"run"`
	Outcome    string         `json:"outcome"`
	Finished   bool           `json:"finished"`
	Skipped    bool           `json:"skipped"`
	Failure    *agent.Failure `json:"failure"`
	Check      *checkJSON     `json:"check"`
	Changes    *agent.Changes `json:"changes"`
	DurationMS float64        `json:"duration_ms"`
	CostUSD    *float64       `json:"cost_usd"`
}

type checkJSON struct {
	Run     string `json:"run"`
	Passed  bool   `json:"passed"`
	Verdict string `json:"verdict"`
}

func printBatch(rows []batch.Row, asJSON bool) error {
	if !asJSON {
		_, err := fmt.Printf("%s\n%s\n", strings.Join(batch.Table(rows), "\n"), batch.Summary(rows))
		return err
	}
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	for _, r := range rows {
		task := taskJSON{Line: r.Line, Name: r.Name, Backend: r.Backend, Outcome: r.Outcome(), Finished: r.Finished, Skipped: r.Phase == batch.Earlier,
			Failure: r.Failure, Changes: r.Changes, DurationMS: float64(r.Time().Microseconds()) / 1000, CostUSD: r.Cost}
		if r.Run != "" {
			task.Run = &r.Run
		}
		if c := r.Checked; c != nil {
			task.Check = &checkJSON{c.Run, c.Passed, c.Verdict}
		}
		if err := out.Encode(task); err != nil {
			return err
		}
	}
	return nil
}

// adviseOnBatch gives the causes behind the table, and what to do next.
func adviseOnBatch(b *batch.Batch, rows []batch.Row) {
	var skipped, open int
	changed := false
	for _, r := range rows {
		if r.Failure != nil && r.Failure.Kind != agent.FailureCancelled {
			notef("line %d: %s", r.Line, r.Failure.Message)
		} else if r.Checked != nil && !r.Checked.Passed {
			notef("line %d: for the check's output, run paddock logs %s", r.Line, r.Checked.Run)
		}
		if r.Phase == batch.Earlier {
			skipped++
		} else if !r.Finished {
			open++
		}
		changed = changed || r.Changes != nil && r.Changes.Files > 0
	}
	if skipped > 0 {
		notef("skipped %d that had finished before; --again runs them all", skipped)
	}
	if spent := b.Exhausted(); open > 0 && spent != nil {
		notef("%d not finished: the batch has %s; to go on, raise --max-cost", open, spent.Message)
	} else if open > 0 {
		notef("%d not finished: run the same command to go on", open)
	}
	if changed {
		notef("see a task's work with paddock diff RUN, and take it with paddock apply RUN")
	}
}
