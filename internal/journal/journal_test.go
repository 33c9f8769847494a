package journal

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/paddock-run/paddock/policy"
)

// record runs a whole process's life: one run, which prints output.
func record(dir string, limits Limits, command, output string) (id string, err error) {
	j := Open(dir, limits)
	r := j.Begin(Start{Command: command})
	_, _ = io.WriteString(r.Stdout(), output)
	r.Finish(End{Outcome: OK})
	return r.ID(), j.Close()
}

func mustRecord(t *testing.T, dir string, limits Limits, command, output string) string {
	t.Helper()
	id, err := record(dir, limits, command, output)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func reader(t *testing.T, dir string) *Reader {
	t.Helper()
	r, err := OpenReader(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func list(t *testing.T, dir string, filter Filter) (runs []Run) {
	t.Helper()
	for run, err := range reader(t, dir).Runs(filter) {
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, run)
	}
	return runs
}

func commands(t *testing.T, dir string, filter Filter) string {
	t.Helper()
	var all []string
	for _, run := range list(t, dir, filter) {
		all = append(all, run.Command)
	}
	return strings.Join(all, " ")
}

func execute(t *testing.T, dir, statements string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "journal.db"))
	if err == nil {
		_, err = db.Exec("PRAGMA busy_timeout = 60000; " + statements) // an open journal may be pruning
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestARunIsStoredWholeButForVariablesValues(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a state #1 %41")
	start := Start{
		ID: NewID(), Command: strings.Repeat("\xff界'\"", 200_000), Args: []string{"a", "", "\xfe"}, Shell: "sh", Workdir: "/w/\xff",
		Policy: policy.Policy{Mode: policy.ReadOnly, Workspace: "/w", Env: []string{"A=hush", "B"}},
	}
	end := End{Outcome: Failed, ExitCode: 137, Signal: "SIGKILL", Duration: time.Second, Sandbox: policy.Report{Denials: []policy.Denial{{Target: "/x", Hint: "why"}}}}
	j := Open(dir, Limits{})
	j.Begin(start).Finish(end)
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	start.Policy.Env = []string{"A", "B"}
	if got := list(t, dir, Filter{})[0]; !cmp.Equal(got.Start, start) || !cmp.Equal(got.End, end) {
		t.Fatalf("%.500v", got)
	}
}

func TestFiltersAndPrefixes(t *testing.T) {
	dir := t.TempDir()
	j := Open(dir, Limits{})
	for range 300 { // more than a page, and than there are first letters
		j.Begin(Start{Command: "old", Policy: policy.Policy{Workspace: "/a"}}).Finish(End{Outcome: OK})
	}
	time.Sleep(20 * time.Millisecond)
	since := time.Now()
	failed := j.Begin(Start{Command: "failed", Policy: policy.Policy{Workspace: "/b"}})
	failed.Finish(End{Outcome: Failed})
	j.Begin(Start{Command: "unfinished"})
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	for want, filter := range map[string]Filter{
		"unfinished failed": {Since: since}, "unfinished": {Outcome: Interrupted}, "": {Outcome: Running},
		"failed": {Workspace: "/b"}, strings.TrimSpace(strings.Repeat("old ", 300)): {Outcome: OK},
	} {
		if got := commands(t, dir, filter); got != want {
			t.Errorf("%+v gave %.100q", filter, got)
		}
	}
	if run, err := reader(t, dir).Find(strings.ToUpper(failed.ID()[:8])); err != nil || run.ID != failed.ID() {
		t.Error(run, err)
	}
	if _, err := reader(t, dir).Find("%"); !errors.Is(err, ErrNoRun) {
		t.Error(err)
	}
	if _, err := reader(t, dir).Find(failed.ID()[:1]); err == nil && len(list(t, dir, Filter{IDPrefix: failed.ID()[:1]})) > 1 {
		t.Error("an ambiguous prefix was accepted")
	}
}

func TestAFollowerSeesAllOutputInOrder(t *testing.T) {
	dir := t.TempDir()
	mustRecord(t, dir, Limits{}, "makes the schema", "")
	j := Open(dir, Limits{})
	defer j.Close()
	r := j.Begin(Start{})
	for len(list(t, dir, Filter{Outcome: Running})) == 0 {
		time.Sleep(time.Millisecond)
	}
	seen, follower := io.Pipe()
	record := reader(t, dir)
	go func() {
		run, err := record.Find(r.ID())
		if err == nil {
			_, err = record.Replay(t.Context(), run, Playback{Stdout: follower, Stderr: follower, Follow: true})
		}
		_ = follower.CloseWithError(err)
	}()
	for i, text := range []string{"out", "err", strings.Repeat("long", 50_000), "err"} {
		_, _ = io.WriteString([]io.Writer{r.Stdout(), r.Stderr()}[i%2], text)
		got := make([]byte, len(text))
		if _, err := io.ReadFull(seen, got); err != nil || string(got) != text {
			t.Fatalf("%.20q, %v", got, err)
		}
	}
	_, _ = io.WriteString(r.Stdout(), "last")
	r.Finish(End{Outcome: OK})
	if rest, err := io.ReadAll(seen); string(rest) != "last" || err != nil {
		t.Fatalf("%q, %v", rest, err)
	}
}

func TestEvictionByAgeAndSizeSparesWhatRuns(t *testing.T) {
	dir := t.TempDir()
	live := Open(dir, Limits{})
	defer live.Close()
	live.Begin(Start{Command: "running"})
	for len(list(t, dir, Filter{})) == 0 {
		time.Sleep(time.Millisecond)
	}
	big, limits := strings.Repeat("x", 400_000), Limits{MaxBytes: 1 << 20}
	for _, name := range []string{"a", "b", "c", "d"} {
		mustRecord(t, dir, limits, name, big)
	}
	if files, _ := os.ReadDir(filepath.Join(dir, "output")); commands(t, dir, Filter{}) != "d c running" || len(files) != 2 {
		t.Fatalf("by size: %s, with %d files", commands(t, dir, Filter{}), len(files))
	}
	const month = "(31 * 86400 * 1000000000)"
	execute(t, dir, "UPDATE runs SET started = started - "+month+" WHERE command IN ('c', 'running'); UPDATE upkeep SET pruned = pruned - "+month)
	mustRecord(t, dir, Limits{}, "e", "")
	if got := commands(t, dir, Filter{}); got != "e d running" {
		t.Fatalf("by age: %s", got)
	}
	if pruned, err := Prune(dir, Limits{MaxAge: -1}); err != nil || pruned.Runs != 2 || commands(t, dir, Filter{}) != "running" {
		t.Fatalf("%+v, %v", pruned, err)
	}
}

func TestADatabaseThatCannotBeUsedIsLeftAlone(t *testing.T) {
	for cause, spoil := range map[string]func(*testing.T, string){
		"newer paddock": func(t *testing.T, dir string) { _ = execute(t, dir, "PRAGMA user_version = 3").Close() },
		"corrupt": func(t *testing.T, dir string) {
			_ = execute(t, dir, "PRAGMA wal_checkpoint(TRUNCATE)").Close()
			_ = os.WriteFile(filepath.Join(dir, "journal.db"), bytes.Repeat([]byte("junk"), 2000), 0o600)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			dir := t.TempDir()
			mustRecord(t, dir, Limits{}, "first", "")
			spoil(t, dir)
			before, _ := os.ReadFile(filepath.Join(dir, "journal.db"))
			_, writeErr := record(dir, Limits{}, "second", strings.Repeat("x", 100_000))
			_, readErr := OpenReader(dir)
			_, pruneErr := Prune(dir, Limits{MaxAge: -1})
			for _, err := range []error{writeErr, readErr, pruneErr} {
				if err == nil || !strings.Contains(err.Error(), cause) {
					t.Errorf("got %v", err)
				}
			}
			after, _ := os.ReadFile(filepath.Join(dir, "journal.db"))
			if files, _ := os.ReadDir(filepath.Join(dir, "output")); !bytes.Equal(before, after) || len(files) > 0 || sizeOf(folder(dir).wal()) > 0 {
				t.Error("the state folder was changed")
			}
		})
	}
}

func TestALockedDatabaseCostsOneRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mustRecord(t, dir, Limits{}, "first", "")
	db := execute(t, dir, "BEGIN IMMEDIATE")
	if _, err := record(dir, Limits{}, "lost", ""); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Fatal(err)
	}
	_ = db.Close()
	if mustRecord(t, dir, Limits{}, "next", ""); commands(t, dir, Filter{}) != "next first" {
		t.Fatal(commands(t, dir, Filter{}))
	}
}

func TestTheWALOutlastsAProcessAndStaysSmall(t *testing.T) {
	dir := t.TempDir()
	kept := 0
	for range 60 {
		mustRecord(t, dir, Limits{}, "true", "")
		if size := sizeOf(folder(dir).wal()); size > maxWALBytes {
			t.Fatalf("the WAL has %d bytes", size)
		} else if size > 0 {
			kept++
		}
	}
	if kept < 50 {
		t.Fatal("closing checkpoints the WAL, which costs every call two syncs")
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	_, err := Prune(dir, Limits{})
	if _, statErr := os.Stat(dir); err != nil || len(list(t, dir, Filter{})) > 0 || statErr == nil {
		t.Fatal(err, statErr)
	}
}
