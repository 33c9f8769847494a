package cgroup

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/paddock-run/paddock/internal/holder"
)

// janitorName is the argv[0] that makes a process a janitor.
const janitorName = "paddock-janitor"

// A janitor waits for its parent to die, lets the holders end their commands, and removes the base.
// No holder can: it may be dead too, and in namespaces it sees cgroups read-only.
func init() {
	if len(os.Args) != 2 || os.Args[0] != janitorName || !strings.HasPrefix(filepath.Base(os.Args[1]), basePrefix) {
		return
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	clearBase(os.Args[1], holder.StopWait)
	os.Exit(0)
}

type janitor struct{ cmd *exec.Cmd }

func startJanitor(base string) (*janitor, error) {
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{janitorName, base}, Dir: "/", Env: []string{"GOMAXPROCS=1"},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	_, err := cmd.StdinPipe() // cmd keeps it open until Wait
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the process that removes paddock's cgroups: %w", err)
	}
	return &janitor{cmd}, nil
}

func (j *janitor) dismiss() {
	_ = j.cmd.Process.Kill()
	_ = j.cmd.Wait()
}
