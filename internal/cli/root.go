// Package cli is the command line: it translates flags, calls down and renders the result.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/early"
	"github.com/paddock-run/paddock/internal/printable"
)

const (
	statusTimeout = 124
	statusFailure = 125
)

// exitStatus ends paddock with a status and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	defer early.Cancel()
	root := rootFor(args)
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	notef("%v", plainly(err))
	return statusFailure
}

func rootCommand() *cobra.Command {
	root := bareRoot()
	root.AddCommand(
		execCommand(), explainCommand(), doctorCommand(), grantsCommand(), probeCommand(), versionCommand(),
		agentCommand(), batchCommand(), replayCommand(), hookStatusCommand(), diffCommand(), applyCommand(), discardCommand(),
		mcpCommand(), dshCommand(), runsCommand(), logsCommand(), stopCommand(), pruneCommand(), uiCommand(),
	)
	refineDefaults(root)
	return root
}

// refineDefaults adds --version, and makes a mistyped command or shell one line and a failure.
func refineDefaults(root *cobra.Command) {
	root.Flags().Bool("version", false, "print paddock's version")
	root.Args, root.SuggestionsMinimumDistance = noSuchCommand, 2
	root.RunE = func(command *cobra.Command, _ []string) error {
		if command.Flags().Changed("version") {
			_, err := fmt.Print(versionLine())
			return err
		}
		return command.Help()
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command == root {
			return cmp.Or(noSuchCommand(root, root.Flags().Args()), err)
		}
		return err
	})
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error {
		return errors.New("expected: paddock completion bash|zsh|fish|powershell")
	}
}

func noSuchCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if meant := root.SuggestionsFor(args[0]); len(meant) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %q?", args[0], meant[0])
	}
	return fmt.Errorf(`unknown command %q: "paddock help" lists them`, args[0])
}

// rootFor spares the commands that programs wait for the building of every other.
func rootFor(args []string) *cobra.Command {
	alone := map[string]func() *cobra.Command{"exec": execCommand, "agent": agentCommand, "mcp": mcpCommand}
	if len(args) == 0 || alone[args[0]] == nil {
		return rootCommand()
	}
	root := bareRoot()
	root.AddCommand(alone[args[0]]())
	return root
}

func bareRoot() *cobra.Command {
	return &cobra.Command{
		Use:   "paddock",
		Short: "Run commands and coding agents confined, bounded and recorded",
		Long: `paddock runs commands and coding agents confined, bounded and recorded.

A command can write to its workspace, read everything but your secrets, and
reach only the hosts that you allow. All that it starts ends with it.`,
		Example: `  paddock exec 'make test'
  paddock agent claude 'Make the tests pass'
  paddock runs
  paddock doctor`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
}

// oneArgument says what is expected, where cobra would only count.
func oneArgument(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected: %s", command.UseLine())
	}
	return nil
}

// notef prints a message of paddock's own on standard error. Later lines are indented under the first.
func notef(format string, args ...any) {
	prefix := "paddock: "
	for line := range strings.SplitSeq(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintln(stderr, prefix+printable.Line(line))
		prefix = "         "
	}
}
