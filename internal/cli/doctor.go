package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/paddock-run/paddock/internal/doctor"
	"github.com/paddock-run/paddock/internal/printable"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Try each guard on this machine, and say how to get what is missing",
		Long: `Try each guard on this machine, and say how to get what is missing.

It acts only on files and servers of its own. The exit status is 1 if commands
cannot be confined, the configuration is wrong, or a guard that should hold does not.`,
		Example: "  paddock doctor\n  paddock doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			report := doctor.Examine(command.Context())
			if asJSON {
				err = printJSON(report)
			} else {
				err = printDoctor(report)
			}
			if err == nil && !report.OK {
				return exitStatus(1)
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

// probeCommand is the half of doctor that runs in the sandbox.
func probeCommand() *cobra.Command {
	return &cobra.Command{
		Use: doctor.ProbeCommand, Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return doctor.Probe(args[0], args[1]) },
	}
}

func printDoctor(report doctor.Report) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "paddock %s: enforcement %s\n%s\n", version(), report.Enforcement, report.Mechanism)
	if len(report.Checks) > 0 {
		fmt.Fprintln(table, "\nGuards")
	}
	for _, check := range report.Checks {
		fmt.Fprintf(table, "  %s\t%s\n", check.Status, printable.Line(check.Name))
	}
	if len(report.Missing) > 0 {
		fmt.Fprintf(table, "\nResults will name as missing: %s\n", strings.Join(report.Missing, ", "))
	}
	if len(report.Limits) > 0 {
		fmt.Fprintln(table, "\nLimits")
	}
	for _, limit := range report.Limits {
		fmt.Fprintf(table, "  %s\t%s\n", limit.Status, limit.Flag)
	}
	for _, list := range []struct {
		title    string
		programs []doctor.Program
	}{{"Shells", report.Shells}, {"Agent CLIs", report.Agents}} {
		fmt.Fprintf(table, "\n%s\n", list.title)
		for _, program := range list.programs {
			fmt.Fprintf(table, "  %s\t%s\n", program.Name, printable.Line(cmp.Or(program.Path, "not found")))
		}
	}
	if exists(report.Config) {
		fmt.Fprintf(table, "\nConfiguration: %s\n", printable.Line(report.Config))
	} else if report.Config != "" {
		fmt.Fprintf(table, "\nConfiguration: none; it would be %s\n", printable.Line(report.Config))
	}
	_ = table.Flush()
	paragraphs := slices.Concat(report.Problems, report.Fixes)
	for _, limit := range report.Limits {
		if limit.Reason != "" {
			paragraphs = append(paragraphs, limit.Flag+" is refused: "+limit.Reason)
		}
	}
	for _, paragraph := range paragraphs {
		fmt.Fprintln(&text)
		for line := range strings.SplitSeq(paragraph, "\n") {
			fmt.Fprintln(&text, printable.Line(line))
		}
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}
