package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/proc"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/shell"
)

type execOptions struct {
	settings      config.Settings
	workdir, file string
	json          bool
}

func execCommand() *cobra.Command {
	var o execOptions
	command := &cobra.Command{
		Use:   "exec [flags] 'SHELL TEXT' | -- PROGRAM [ARG...]",
		Short: "Run a command in the sandbox",
		Long: `Run a command in the sandbox, and record it.

The command can write to the workspace and a private /tmp, read everything but
secrets, and reach no network. All that it starts ends with it.

The exit status is the command's own, 128+N for signal N, 124 for a timeout,
or 125 when paddock failed or refused.`,
		Example: `  paddock exec 'make test'
  paddock exec --timeout 5m --allow-host registry.npmjs.org -- npm install
  paddock exec --mode read-only --json 'git status --short'
  paddock exec --write ~/notes 'date >> ~/notes/log'`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("timeout") && o.settings.Timeout == 0 {
				o.settings.Timeout = noTimeout
			}
			c, err := o.command(args, command.ArgsLenAtDash())
			if err != nil {
				return err
			}
			return o.run(c)
		},
	}
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown && command.Flags().NArg() > 0 {
			return fmt.Errorf("%w: if it is the program's own, put -- before the program", err)
		}
		return err
	})
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.settings.Shell, "shell", "", "`SHELL` is bash, sh, pwsh or cmd (default: bash; on Windows pwsh, else cmd)")
	flags.StringVar(&o.workdir, "workdir", "", "the `DIR` to start in (default: this folder, if it is in the workspace)")
	flags.Var(durationValue(&o.settings.Timeout), "timeout", "end the command and all that it started after a `DURATION` such as 30s")
	flags.BoolVar(&o.json, "json", false, "print one JSON object with the output and the outcome, instead of streaming")
	flags.StringVar(&o.file, "file", "", "read the shell text from `FILE`, or - for standard input")
	addPolicyFlags(command, &o.settings.Policy)
	offer(command, "shell", string(shell.Bash), string(shell.Sh), string(shell.Pwsh), string(shell.Cmd))
	_ = command.MarkFlagDirname("workdir")
	return command
}

// noTimeout lets "--timeout 0" overrule the configuration file.
const noTimeout = 1<<63 - 1

func (o *execOptions) command(args []string, dash int) (c shell.Command, err error) {
	c.Shell, c.Timeout = shell.Dialect(o.settings.Shell), o.settings.Timeout
	switch {
	case o.file != "" && len(args) > 0:
		return c, errors.New("give a command or --file, not both")
	case o.file != "":
		c.Text, err = readScript(o.file)
	case len(args) == 0:
		return c, errors.New("no command: try paddock exec 'make test', or paddock exec -- make test")
	case dash == 0:
		c.Args = args
	case len(args) > 1:
		return c, fmt.Errorf("got %d arguments for one command: quote the shell text, or put -- before the program", len(args))
	default:
		c.Text = args[0]
	}
	if err != nil {
		return c, err
	}
	return c, c.Validate()
}

func (o *execOptions) run(c shell.Command) error {
	signals := catchSignals()
	session, err := run.Open(o.settings)
	if err != nil {
		return err
	}
	c.Workdir = session.Workdir(o.workdir)
	o.connect(&c)
	result, err := session.Run(signals.ready(), c)
	warning := session.Close()
	if o.json && err == nil {
		err = printResult(result)
	} else if !o.json {
		if result.TimedOut || result.Cancelled {
			hurry()
		}
		noteResult(result)
	}
	if warning != nil {
		notef("warning: %v", warning)
	}
	status := exitStatus(result.ExitCode)
	if result.TimedOut {
		status = statusTimeout
	}
	return signals.or(cmp.Or[error](err, status))
}

func (o *execOptions) connect(c *shell.Command) {
	if o.json {
		if !term.IsTerminal(int(os.Stdin.Fd())) && o.file != "-" {
			c.Stdin = os.Stdin
		}
		return
	}
	c.Stdin, c.Stdout, c.Stderr = os.Stdin, &proc.Outlet{File: os.Stdout}, &proc.Outlet{File: os.Stderr}
	c.Terminal = [3]*os.File{os.Stdin, os.Stdout, os.Stderr}
	c.MergeOutput = sameDestination(os.Stdout, os.Stderr)
	c.MaxSpill = -1 // the output has been passed on, and the record has it
}

// sameDestination reports whether order between the two matters, as after "2>&1".
func sameDestination(a, b *os.File) bool {
	first, errA := a.Stat()
	second, errB := b.Stat()
	return errA == nil && errB == nil && first.Mode()&^orderedKinds&fs.ModeType == 0 && os.SameFile(first, second)
}

// readScript exists because the kernel passes no argument above 128 KiB.
func readScript(name string) (string, error) {
	text, err := readText(name, shell.MaxText)
	// Editors on Windows add carriage returns, which a shell would take for parts of words.
	return strings.ReplaceAll(text, "\r\n", "\n"), err
}
