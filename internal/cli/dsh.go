package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/dsh"
	"github.com/paddock-run/paddock/internal/printable"
)

func dshCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "dsh",
		Short: "Add paddock's shell tools to DeepSeek Harness",
		Long: `Add paddock's shell tools to DeepSeek Harness, or take them out.

On Windows the plugin adds a cmd tool beside dsh's own pwsh. Elsewhere it
serves bash and pwsh. Each call is confined, bounded and recorded.`,
		Example:               "  paddock dsh install\n  paddock dsh install --profile headless\n  paddock dsh uninstall",
		DisableFlagsInUseLine: true,
		RunE:                  func(*cobra.Command, []string) error { return errors.New("expected: paddock dsh install|uninstall") },
	}
	command.AddCommand(
		profileCommand("install", "Add the plugin to a profile, or bring it up to date", installPlugin),
		profileCommand("uninstall", "Take the plugin out of a profile", uninstallPlugin),
		&cobra.Command{Use: "serve", Hidden: true, Args: cobra.NoArgs, RunE: servePlugin},
	)
	return command
}

func profileCommand(name, short string, run func(dsh.Profile) error) *cobra.Command {
	var home, profile string
	command := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if home == "" && command.Flags().Changed("home") {
				return errors.New("--home is empty: name a folder, or leave it out")
			}
			found, err := dsh.FindProfile(home, profile)
			if err != nil {
				return err
			}
			return run(found)
		},
	}
	command.Flags().StringVar(&profile, "profile", "web", "the `NAME` of dsh's profile")
	command.Flags().StringVar(&home, "home", "", "the `DIR` that is dsh's home (default: $DSH_HOME, else ~/.dsh)")
	return command
}

const restartDsh = "Restart dsh, and reload its page, for this to take effect."

func installPlugin(profile dsh.Profile) error {
	program, err := lastingProgram()
	if err != nil {
		return err
	}
	outcome, err := profile.Install(program)
	if err != nil {
		return err
	}
	done := "Installed"
	if !outcome.Changed {
		done = "Already installed"
	}
	fmt.Printf("%s in %s, to run %s.\n%s\n", done, printable.Line(profile.Dir), printable.Line(program), restartDsh)
	if outcome.Warning != "" {
		notef("%s", outcome.Warning)
	}
	return nil
}

func uninstallPlugin(profile dsh.Profile) error {
	changed, err := profile.Uninstall()
	switch {
	case err != nil:
		return err
	case changed:
		fmt.Printf("Removed from %s.\n%s\n", printable.Line(profile.Dir), restartDsh)
	default:
		fmt.Printf("Not installed in %s.\n", printable.Line(profile.Dir))
	}
	return nil
}

func servePlugin(*cobra.Command, []string) error {
	signals := catchSignals()
	return signals.or(dsh.Serve(signals.ready(), os.Stdin, os.Stdout, func(err error) { notef("%v", err) }))
}
