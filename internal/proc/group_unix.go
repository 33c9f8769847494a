//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/holder"
)

// Group is a process tree on a system with no pid namespace, subreaper or
// parent-death signal. It is held only by its process group.
type Group struct {
	pid      int
	watchdog *exec.Cmd
	leash    io.WriteCloser
}

// watchdog reads the group's number, and ends the group if its input closes before a second line.
const watchdog = `read group && ! read released && { kill -s TERM -- "-$group"; /bin/sleep "$0"; kill -s KILL -- "-$group"; }`

// StartGroup starts a program in a session of its own, which ends if this process dies.
// The files in keep stay open until it has, even then.
func StartGroup(program string, args []string, attributes *syscall.ProcAttr, keep []*os.File) (*Group, error) {
	g := &Group{watchdog: exec.Command("/bin/sh", "-c", watchdog, fmt.Sprint(holder.Grace.Seconds()))}
	g.watchdog.Dir, g.watchdog.Env, g.watchdog.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	g.watchdog.ExtraFiles = keep
	var err error
	if g.leash, err = g.watchdog.StdinPipe(); err == nil {
		err = g.watchdog.Start()
	}
	if err != nil {
		return nil, errors.New("start the watchdog: " + err.Error()) // not to be taken for the program's own failure
	}
	attributes.Sys.Setsid = true
	if g.pid, err = syscall.ForkExec(program, args, attributes); err != nil {
		g.dismiss()
		return nil, err
	}
	_, _ = fmt.Fprintln(g.leash, g.pid)
	return g, nil
}

func (g *Group) dismiss() {
	_ = g.leash.Close()
	_ = g.watchdog.Wait()
}

// Wait returns when the group is dead, and ends it when ctx does, with stopGrace before SIGKILL.
// Processes that have left the group by then are ended too, as far as descendants still finds them.
func (g *Group) Wait(ctx context.Context, stopGrace time.Duration, descendants func(root int) []int) (status unix.WaitStatus, stopped bool) {
	exited := make(chan unix.WaitStatus, 1)
	go func() {
		var status unix.WaitStatus
		for _, err := unix.Wait4(g.pid, &status, 0, nil); errors.Is(err, unix.EINTR); {
			_, err = unix.Wait4(g.pid, &status, 0, nil)
		}
		exited <- status
	}()
	groups := []int{g.pid}
	patience, grace := holder.Linger, holder.LeftoverGrace
	select {
	case status = <-exited:
	case <-ctx.Done():
		stopped, patience, grace = true, 0, stopGrace
		for _, pid := range descendants(g.pid) {
			if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(groups, group) {
				groups = append(groups, group)
			}
		}
	}
	// On macOS a group of zombies answers EPERM, so any error means that it is gone.
	signal := func(signal syscall.Signal) {
		groups = slices.DeleteFunc(groups, func(group int) bool { return unix.Kill(-group, signal) != nil })
	}
	holder.End(patience, grace, func() bool { signal(0); return len(groups) == 0 }, signal)
	if stopped {
		select {
		case status = <-exited:
		case <-time.After(holder.KillWait):
			status = unix.WaitStatus(unix.SIGKILL)
		}
	}
	_, _ = fmt.Fprintln(g.leash)
	g.dismiss()
	return status, stopped
}
