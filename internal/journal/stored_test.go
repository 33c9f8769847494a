package journal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/paddock-run/paddock/policy"
)

func TestEachSchemaHasAStoredRecord(t *testing.T) {
	for version := 1; version <= schemaVersion; version++ {
		if _, err := os.Stat(fmt.Sprintf("testdata/version%d/journal.db", version)); err != nil {
			t.Errorf("check in a small state folder that this version wrote, and a test that reads it: %v", err)
		}
	}
}

func TestVersion2OpensWhole(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/version2")))
	type seen struct {
		Summary, Verdict string
		Asked            *AgentStart
		Result           AgentEnd
		Limits           []policy.Limit
	}
	check := func() {
		t.Helper()
		for _, c := range []struct {
			id, stdoutEnd string
			want          seen
		}{
			{"m60sbr5dm5", "hello\noops\n", seen{Summary: "echo hello; echo oops >&2", Verdict: "ok"}},
			{"9rjdyzgp6q", "2499\n2500\n", seen{Summary: "seq 2500", Verdict: "ok"}},
			{"bnjj0mrnhw", "", seen{Summary: "perl -e 'vec($x, 60e6, 8) = 1'", Verdict: "failed SIGKILL", Limits: []policy.Limit{
				{Name: policy.LimitProcs, Max: 9, Hit: new(false)}, {Name: policy.LimitMemory, Max: 20e6, Hit: new(true)},
			}}},
			{"vr79djx0zh", `"removed":0}}` + "\n", seen{
				Summary: "Say done", Verdict: "ok", Asked: &AgentStart{Backend: "cursor", Model: "composer-2.5"},
				Result: AgentEnd{Model: "composer-2.5", Usage: &Usage{Input: 1000, Output: 200, CacheRead: 30, CacheWrite: 4}},
			}},
			{"yzj6599g8h", `"removed":0}}` + "\n", seen{
				Summary: "Fail", Verdict: "failed crashed", Asked: &AgentStart{Backend: "cursor"}, Result: AgentEnd{FailureKind: "crashed"},
			}},
		} {
			run, err := reader(t, dir).Find(c.id)
			must(t, err)
			output := replay(t, dir, c.id)
			got := seen{run.Summary, run.Verdict(), run.Start.Agent, run.AgentResult(), run.Sandbox.Limits}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s: %s", c.id, diff)
			}
			if stdout := output.stdout.String(); int64(len(stdout)) != run.StdoutBytes || !strings.HasSuffix(stdout, c.stdoutEnd) {
				t.Errorf("%s: its output is %.200q", c.id, stdout)
			}
		}
	}
	check()
	if pruned, err := Prune(dir, forever); err != nil || pruned.Runs > 0 {
		t.Fatal(pruned, err)
	}
	check()
}
