package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

func TestASubfoldersSectionStopsCommandsOnlyIfItWouldRestrictThem(t *testing.T) {
	workspace := realpath.Of(t.TempDir())
	part, path := filepath.Join(workspace, "part"), filepath.Join(t.TempDir(), "config.toml")
	for _, c := range []struct {
		top, section string
		flags        policy.Policy
		refused      bool
	}{
		{section: `hide = ["key"]`, refused: true},
		{top: `hide = ["key"]`, section: `timeout = "1m"`},
		{section: `mode = "read-only"`, refused: true},
		{section: `mode = "read-only"`, flags: policy.Policy{Mode: policy.ReadOnly}},
		{top: `mode = "read-only"`, section: `mode = "read-only"`},
		{section: `mode = "workspace-write"`},
		{top: `mode = "read-only"`, section: `mode = "workspace-write"`},
		{top: `mode = "danger-full-access"`, section: `mode = "workspace-write"`, refused: true},
		{top: `network = "host"`, section: `network = "private"`, refused: true},
		{section: `network = "host"`},
		{section: `max_procs = 50`, refused: true},
		{top: `max_procs = 50`, section: `max_procs = 500`},
		{top: `max_memory = "2GiB"`, section: `max_memory = "1GiB"`, refused: true},
		{top: `max_memory = "none"`, section: `max_memory = "1GiB"`, refused: true},
		{top: `max_memory = "2GiB"`, section: `max_memory = "none"`},
	} {
		if err := os.WriteFile(path, fmt.Appendf(nil, "%s\n[workspace.'%s']\n%s\n", c.top, part, c.section), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := file.GuardInside(workspace, part, Settings{Policy: c.flags}); (err != nil) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
		if err := file.GuardInside(workspace, workspace, Settings{}); err != nil {
			t.Errorf("%+v, from the top: %v", c, err)
		}
	}
}
