//go:build unix

package proc

import (
	"bufio"
	"context"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/paddock-run/paddock/internal/testenv"
)

// startTree runs shell text, and returns its first line and the rest of its output, which ends only when the whole tree has.
func startTree(t *testing.T, text string, keep ...*os.File) (g *Group, line string, rest io.Reader) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	defer w.Close()
	g, err = StartGroup("/bin/sh", []string{"sh", "-c", text}, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{r.Fd(), w.Fd(), w.Fd()}, Sys: &syscall.SysProcAttr{},
	}, keep)
	if err != nil {
		t.Fatal(err)
	}
	output := bufio.NewReader(r)
	line, _ = output.ReadString('\n')
	return g, strings.TrimSpace(line), output
}

func TestAGroupEndsWithItsLeader(t *testing.T) {
	t.Parallel()
	g, _, rest := startTree(t, "trap '' TERM; sleep 900 & echo up; exit 3")
	if status, stopped := g.Wait(t.Context(), time.Minute, nil); status.ExitStatus() != 3 || stopped {
		t.Fatal(status, stopped)
	}
	_, _ = io.ReadAll(rest)
}

func TestACancelAlsoEndsWhatLeftTheGroup(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	g, line, rest := startTree(t, `python3 -uc 'import os, time; os.setsid(); print(os.getpid()); time.sleep(900)' & wait`)
	stray, _ := strconv.Atoi(line)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status, stopped := g.Wait(ctx, time.Minute, func(int) []int { return []int{stray} }); status.Signal() != syscall.SIGTERM || !stopped {
		t.Fatal(status, stopped)
	}
	_, _ = io.ReadAll(rest)
}

func TestTheWatchdogEndsAGroupWhoseOwnerIsGone(t *testing.T) {
	t.Parallel()
	g, _, rest := startTree(t, "trap 'echo warned' TERM; echo up; while :; do sleep 1; done 2>/dev/null")
	g.dismiss() // as the owner's death would
	if output, _ := io.ReadAll(rest); string(output) != "warned\n" {
		t.Fatalf("%q", output)
	}
}

func TestTheWatchdogKeepsFilesOpenUntilTheGroupHasEnded(t *testing.T) {
	t.Parallel()
	closed, kept, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	g, _, _ := startTree(t, "trap '' TERM; if [ -e /dev/fd/3 ]; then exit; fi; echo up; exec sleep 900", kept)
	_, _ = kept.Close(), g.leash.Close()
	_, _ = io.ReadAll(closed)
	_ = syscall.Kill(g.pid, syscall.SIGUSR1) // too late, if the watchdog has done its work
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(g.pid, &status, 0, nil); err != nil || status.Signal() != syscall.SIGKILL {
		t.Error(status, err)
	}
	g.dismiss()
}
