// Package doctor tries each guard for real, and says how to get those that the machine lacks.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/sandbox"
	"github.com/paddock-run/paddock/shell"
)

// Report is all that was found.
type Report struct {
	// OK says that commands can be confined, and that nothing is amiss but what Missing names.
	OK          bool               `json:"ok"`
	Enforcement policy.Enforcement `json:"enforcement"`
	Mechanism   string             `json:"mechanism"`
	Config      string             `json:"config"` // where the file is looked for
	Missing     []string           `json:"missing"`
	Checks      []Check            `json:"checks"`
	Limits      []Limit            `json:"limits"`
	Shells      []Program          `json:"shells"`
	Agents      []Program          `json:"agents"`
	Problems    []string           `json:"problems"`
	Fixes       []string           `json:"fixes"`
}

// Status is what came of trying a guard.
type Status string

// The statuses.
const (
	Holds   Status = "ok"
	Missing Status = "missing" // as results say
	Broken  Status = "FAILED"  // though results do not say so
)

// Check is one guard.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
}

// Program is one that was looked for on PATH. Its Path is empty if it was not found.
type Program struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// Examine looks the machine over. It runs none of the programs that it finds.
func Examine(ctx context.Context) Report {
	report := Report{
		Enforcement: policy.None, Missing: []string{}, Checks: []Check{}, Limits: []Limit{}, Problems: []string{},
		Shells: findShells(), Agents: find("cursor-agent", "claude", "codex", "gemini"),
	}
	report.Config, _ = places.ConfigFile()
	configFixes, err := checkConfig()
	if err != nil {
		report.Problems = append(report.Problems, "The configuration is wrong: "+err.Error())
	}
	if err := tryGuards(ctx, &report); errors.Is(err, sandbox.ErrCannotConfine) {
		cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), sandbox.ErrCannotConfine.Error()+": "), "\n")
		report.Problems = append(report.Problems, "Commands cannot be confined here, so only --mode danger-full-access runs them: "+cause+".")
	} else if err != nil {
		report.Problems = append(report.Problems, "The guards could not be tried: "+err.Error())
	}
	report.Mechanism, report.Fixes = diagnose(report)
	report.Fixes = append(report.Fixes, configFixes...)
	report.OK = len(report.Problems) == 0 && !slices.ContainsFunc(report.Checks, func(c Check) bool { return c.Status == Broken })
	return report
}

// checkConfig also tries the settings of the workspace that the user is in, whose paths may have gone.
func checkConfig() (fixes []string, err error) {
	file, err := run.LoadConfig()
	if err != nil {
		return nil, err
	}
	workspace, err := layout.FindWorkspace("")
	if err != nil {
		return nil, nil //nolint:nilerr // a folder that is no workspace is not the file's fault
	}
	settings, err := run.ResolveIn(file, config.Settings{})
	if err != nil {
		return nil, err
	}
	for _, name := range file.Inside(workspace, realpath.Of(".")) {
		fixes = append(fixes, fmt.Sprintf("The section [workspace.%q] does not apply here, since the workspace is all of %s.\n"+
			"Name that folder in the section, or pass --workspace.", name, workspace))
	}
	if _, err = layout.New(settings.Policy); err != nil {
		return fixes, fmt.Errorf("in %s: %w", workspace, err)
	}
	return fixes, nil
}

// findShells names the programs that commands would get, with the configured paths.
func findShells() (programs []Program) {
	settings, _, _ := run.Resolve(config.Settings{})
	workspace, _ := layout.FindWorkspace("")
	for _, dialect := range []shell.Dialect{shell.Bash, shell.Sh, shell.Pwsh, shell.Cmd} {
		path, _ := settings.Dialects().Find(dialect, policy.Policy{Workspace: workspace, Write: settings.Policy.Write})
		programs = append(programs, Program{string(dialect), path})
	}
	return programs
}

func find(names ...string) (programs []Program) {
	for _, name := range names {
		path, _ := exec.LookPath(name)
		programs = append(programs, Program{name, path})
	}
	return programs
}
