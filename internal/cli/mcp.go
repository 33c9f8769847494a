package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/paddock-run/paddock/internal/mcpserver"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/internal/tool"
	"github.com/paddock-run/paddock/policy"
)

const printConfigFlag = "print-config"

func mcpCommand() *cobra.Command {
	var settings tool.Settings
	var client string
	command := &cobra.Command{
		Use:   "mcp [flags]",
		Short: "Serve confined shell tools to an MCP client",
		Long: `Serve confined shell tools to an MCP client, on standard input and output.

The tools are bash, pwsh and cmd, where they exist, and job_output, job_list and
job_kill. The client starts this command: --print-config shows how to tell it to.`,
		Example: `  paddock mcp --print-config claude
  paddock mcp --print-config codex --allow-host proxy.golang.org`,
		Args:                  cobra.NoArgs,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed(printConfigFlag) {
				return printSetup(client, command.Flags(), settings)
			}
			return serveMCP(settings)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&client, printConfigFlag, "", "print the settings that make `CLIENT` use paddock with these flags: claude, codex, cursor or gemini")
	flags.Var(durationValue(&settings.Flags.Timeout), "timeout", "the `DURATION` of a call that sets none (default 2m, at most 10m)")
	flags.BoolVar(&settings.NoBackground, "no-background", false, "offer no background jobs")
	addPolicyFlags(command, &settings.Flags.Policy)
	offer(command, printConfigFlag, mcpserver.Clients()...)
	return command
}

func serveMCP(settings tool.Settings) error {
	signals := catchSignals() // a signal is how most clients say goodbye
	settings.Warn = func(err error) { notef("warning: %v", err) }
	box, err := tool.Open(settings)
	if err != nil {
		return err
	}
	defer box.Close()
	return mcpserver.Serve(signals.ctx, box, version(), os.Stdin, readyWriter{signals, os.Stdout})
}

func printSetup(client string, flags *pflag.FlagSet, settings tool.Settings) error {
	resolved, _, err := run.Resolve(settings.Flags)
	if err == nil {
		err = resolved.Policy.Validate()
	}
	if err != nil {
		return err
	}
	launch := mcpserver.Launch{Args: serverArgs(flags), Confined: resolved.Policy.Mode != policy.DangerFullAccess}
	launch.Pass = slices.DeleteFunc(resolved.Policy.Env, func(entry string) bool { return strings.Contains(entry, "=") })
	if launch.Command, err = lastingProgram(); err != nil {
		return err
	}
	setup, err := launch.Setup(client)
	if err != nil {
		return err
	}
	if _, err := fmt.Print(setup.Document); err != nil {
		return err
	}
	notef("%s", setup.Advice)
	return nil
}

// serverArgs repeats the flags that were given, with full paths, since the client starts paddock in another folder.
func serverArgs(flags *pflag.FlagSet) []string {
	args := []string{"mcp"}
	flags.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Name == "workspace" {
				value, _ = flagPath(value) // it has kept its text
			}
			if full, err := filepath.Abs(value); err == nil && slices.Contains([]string{"workspace", "write", "read", "hide"}, flag.Name) {
				value = full
			}
			switch {
			case flag.Name == printConfigFlag:
			case flag.NoOptDefVal != "":
				args = append(args, "--"+flag.Name+"="+value)
			default:
				args = append(args, "--"+flag.Name, value)
			}
		}
	})
	return args
}
