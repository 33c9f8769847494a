package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/run"
)

const maxSchema = 100_000 // one backend takes it as an argument

type agentOptions struct {
	request run.AgentRequest
	schema  string
	maxCost float64
	json    bool
}

func agentCommand() *cobra.Command {
	var o agentOptions
	command := &cobra.Command{
		Use:   "agent " + strings.Join(run.BackendNames(), "|") + " [flags] PROMPT",
		Short: "Run a coding agent in the sandbox",
		Long: `Run a coding agent, headless, in the sandbox, and record it.

The agent works in a throwaway checkout, with your uncommitted changes in it.
Your files change only when you run "paddock apply". With --mode read-only it
reads the workspace itself and can write nothing. PROMPT "-" reads standard input.

Set its key first: CURSOR_API_KEY, ANTHROPIC_API_KEY for claude, OPENAI_API_KEY
for codex, or GEMINI_API_KEY for acp, which is Gemini CLI unless --bin names another.

The exit status is 0 if the result is ok, 1 if it is an error, 124 for a
timeout, or 125 when paddock failed or refused.`,
		Example: `  paddock agent cursor --model composer-2.5 'Make the tests pass'
  paddock agent claude --mode read-only --max-cost 0.50 'Review the last commit'
  paddock agent codex --resume 7f3k 'Now add a test for it'
  paddock agent acp --bin my-agent --arg=--acp - < task.md`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeBackend,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("max-cost") {
				o.request.Spec.Budget = agent.NewBudget(o.maxCost)
			}
			out := newEventPrinter(o.json)
			if err := o.read(command, args); err != nil {
				return out.finish(*agent.Ended(agent.Result{Failure: agent.Failf(agent.FailureConfig, "%v", err)}).Result, err, "")
			}
			return o.run(out)
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, badValue := errors.AsType[*pflag.InvalidValueError](err); badValue {
			return err
		}
		return fmt.Errorf("%w\nput -- before a prompt that starts with a dash", err)
	})
	o.addFlags(command)
	return command
}

func (o *agentOptions) addFlags(command *cobra.Command) {
	r, flags := &o.request, command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Spec.Model, "model", "", "the agent's own `ID` of a model")
	flags.BoolVar(&o.json, "json", false, "print one JSON event a line")
	flags.BoolVar(&r.InPlace, "in-place", false, "work in the workspace itself, not in a checkout")
	flags.StringVar(&r.Resume, "resume", "", "continue `RUN`, in its checkout")
	flags.Var(durationValue(&r.Spec.Timeout), "timeout", "end the run, retries and all, after a `DURATION` such as 20m")
	flags.IntVar(&r.Retries, "retries", 0, "try again up to `N` times after a rate limit or a network failure")
	flags.Float64Var(&o.maxCost, "max-cost", 0, "end the run once it has cost `USD` dollars")
	flags.Var(parsedValue(&o.schema, notEmpty), "schema", "the answer must match the JSON Schema in `FILE`")
	flags.StringVar(&r.Spec.Effort, "effort", "", "the agent's own `LEVEL` of reasoning, such as low or high")
	flags.StringVar(&r.Spec.System, "system", "", "add `TEXT` to the agent's instructions")
	flags.StringArrayVar(&r.Spec.AllowTools, "allow-tool", nil, "give the agent only the tools named, each by its `NAME`")
	flags.StringArrayVar(&r.Spec.DenyTools, "deny-tool", nil, "take the tool `NAME` away from the agent")
	flags.BoolVar(&r.Spec.AllowFetch, "allow-fetch", false, "let the model search and fetch the web from the provider's side")
	flags.BoolVar(&r.Hooks, "hooks", false, `show the agent's state in "paddock runs", through its hooks`)
	flags.StringVar(&r.Spec.Bin, "bin", "", "the `PATH` of the agent's program (default: look for it)")
	flags.StringArrayVar(&r.Spec.Args, "arg", nil, "pass `ARG` to the program of an acp agent")
	flags.StringVar(&r.Spec.Provider, "provider", "", "keep an acp agent's key outside, if its `API` is anthropic, openai or gemini")
	addPolicyFlags(command, &r.Spec.Policy)
	_ = command.RegisterFlagCompletionFunc("resume", func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return newestRuns(prefix, journal.Run.IsAgent)
	})
}

func (o *agentOptions) read(command *cobra.Command, args []string) (err error) {
	r := &o.request
	if len(args) < 2 {
		return fmt.Errorf("expected: %s", command.UseLine())
	}
	backend, err := run.Backend(args[0])
	if err != nil {
		return err
	}
	r.Backend, r.Spec.Prompt = backend.Name(), args[1]
	if len(args) > 2 {
		if command.ArgsLenAtDash() != 2 || !backend.Capabilities().Args {
			return fmt.Errorf("got %d arguments for one prompt: put it in quotes", len(args)-1)
		}
		r.Spec.Args = append(r.Spec.Args, args[2:]...)
	}
	if o.schema != "" {
		if r.Spec.Schema, err = readSchema(o.schema); err != nil {
			return fmt.Errorf("--schema: %w", err)
		}
	}
	if r.Spec.Prompt == "-" {
		r.Spec.Prompt, err = readText("-", agent.MaxPrompt)
	}
	return err
}

func readSchema(name string) (schema json.RawMessage, err error) {
	text, err := readText(name, maxSchema)
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s is empty", name)
	}
	err = json.Unmarshal([]byte(text), &schema)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s: line %d: not JSON: %w", name, 1+strings.Count(text[:syntax.Offset-1], "\n"), err)
	}
	return schema, err
}

func (o *agentOptions) run(out *eventPrinter) error {
	signals := catchSignals()
	ctx, cancel := context.WithCancel(signals.ctx)
	defer cancel()
	o.request.OnStart = func(string) { signals.ready() } // before anything is made
	o.request.OnEvent = func(event agent.Event) {
		// An agent must not go on spending for a reader that has gone.
		if out.print(event) != nil {
			cancel()
		}
	}
	out.view.Out, o.request.OnCancel = stdout, hurry
	result, err := run.Agent(ctx, o.request)
	if _, isFailure := errors.AsType[*agent.Failure](err); isFailure {
		err = nil
	}
	resumer := ""
	if backend, _ := run.Backend(o.request.Backend); backend.Capabilities().Resume {
		resumer = backend.Name()
	}
	signals.ready()
	return signals.or(out.finish(result, err, resumer))
}

func completeBackend(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return run.BackendNames(), cobra.ShellCompDirectiveNoFileComp
}
