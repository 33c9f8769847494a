package journal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// roles are what the test binary can be in place of the tests. Each gets a state folder.
var roles = map[string]func(dir string) error{
	"idle": func(string) error { return nil },
	// one-shot is a paddock exec whose command outlasts the opening of the database.
	"one-shot": func(dir string) error {
		j := Open(dir, Limits{})
		r := j.Begin(typicalStart)
		for !r.saved.Load() && j.Err() == nil {
			time.Sleep(4 * time.Millisecond)
		}
		r.Finish(End{Outcome: OK})
		return j.Close()
	},
	// echo records its input as a run's output.
	"echo": func(dir string) error {
		j := Open(dir, forever)
		r := j.Begin(Start{Command: "echo"})
		r.OnStop(func() { r.Finish(End{Outcome: Cancelled}) })
		if _, err := io.Copy(r.Stdout(), os.Stdin); err != nil {
			return err
		}
		r.Finish(End{Outcome: OK})
		return j.Close()
	},
}

func TestMain(m *testing.M) {
	role, ok := roles[os.Getenv("JOURNAL_TEST_ROLE")]
	if !ok {
		os.Exit(m.Run())
	}
	if err := role(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func process(t testing.TB, role, dir string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), "JOURNAL_TEST_ROLE="+role), os.Stderr
	return cmd
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestAHundredProcessesStartARecordAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "state")
	var all []*exec.Cmd
	for i := range 100 {
		cmd := process(t, "echo", dir)
		cmd.Stdin = strings.NewReader(strings.Repeat("x", i*200))
		must(t, cmd.Start())
		all = append(all, cmd)
	}
	for _, cmd := range all {
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
	}
	runs := list(t, dir, Filter{Outcome: OK})
	if len(runs) != len(all) {
		t.Fatalf("%d runs were recorded", len(runs))
	}
	for _, run := range runs {
		if got := replay(t, dir, run.ID); int64(got.stdout.Len()) != run.StdoutBytes {
			t.Errorf("%d of %d bytes", got.stdout.Len(), run.StdoutBytes)
		}
	}
}

func TestAKilledOwnersRunIsInterruptedAndKeepsItsOutput(t *testing.T) {
	dir := t.TempDir()
	cmd := process(t, "echo", dir)
	input, err := cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	await(t, "the run to show", func() bool { return commands(t, dir, Filter{Outcome: Running}) == "echo" })

	record, run := reader(t, dir), list(t, dir, Filter{})[0]
	seen, follower := io.Pipe()
	go func() {
		var err error
		run, err = record.Replay(t.Context(), run, Playback{Stdout: follower, Follow: true})
		_ = follower.CloseWithError(err)
	}()
	_, _ = io.WriteString(input, "so far\n")
	followed := bufio.NewReader(seen)
	if line, err := followed.ReadString('\n'); line != "so far\n" {
		t.Fatalf("%q, %v", line, err)
	}
	must(t, cmd.Process.Kill())
	if rest, err := io.ReadAll(followed); len(rest) > 0 || err != nil || run.Outcome != Interrupted {
		t.Fatalf("the follower ended with %q, %v, %s", rest, err, run.Outcome)
	}
	if commands(t, dir, Filter{Outcome: Interrupted}) != "echo" || commands(t, dir, Filter{Outcome: Running}) != "" {
		t.Error("the filter does not see the run as interrupted")
	}
	if got := replay(t, dir, run.ID); !bytes.Equal(got.stdout.Bytes(), []byte("so far\n")) {
		t.Errorf("%q", &got.stdout)
	}
}

func TestASleepingJournalRecordsWithoutBeingWoken(t *testing.T) {
	dir := t.TempDir()
	j := OpenAsleep(dir, Limits{})
	j.Begin(Start{Command: "running"})
	await(t, "the row", func() bool { return commands(t, dir, Filter{}) == "running" })
	brief := OpenAsleep(dir, Limits{})
	brief.Begin(Start{Command: "brief"}).Finish(End{Outcome: OK})
	if err := errors.Join(brief.Close(), j.Close()); err != nil || commands(t, dir, Filter{}) != "brief running" {
		t.Fatal(err, commands(t, dir, Filter{}))
	}
}
