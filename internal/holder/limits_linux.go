package holder

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Limits must bind a command from its first instruction, and never the holder.
// Go runs no code of ours between fork and exec, so the command starts traced:
// the kernel stops it at the exec, and the holder binds it and lets it go.

func (l *launch) limited() bool { return len(l.doors) > 0 || l.MaxProcs > 0 }

func (l *launch) attributes() *syscall.SysProcAttr {
	sys := &syscall.SysProcAttr{Setsid: true, Setctty: l.Terminal, Ptrace: l.limited()}
	if l.MaxProcs > 0 {
		// RLIMIT_NPROC counts a user's tasks in one user namespace and all beneath it, which is then just this tree.
		sys.Cloneflags = unix.CLONE_NEWUSER
	}
	return sys
}

// bind runs on the thread that forked the command. If it fails, the command is dead and has done nothing.
func (l *launch) bind(pid int) error {
	var err error
	Await(time.Minute, func() bool {
		_, err = unix.PtraceGetEventMsg(pid) // it fails until the command has stopped
		return err == nil || hasExited(pid)
	})
	for _, door := range l.doors {
		if err == nil {
			_, err = unix.Write(door, []byte(strconv.Itoa(pid)))
		}
	}
	if err == nil && l.MaxProcs > 0 {
		result := make(chan error)
		go func() { result <- errors.Join(mapIdentity(pid), lowerProcs(pid, uint64(l.MaxProcs))) }() // this thread's confinement forbids both
		err = <-result
	}
	if err == nil {
		err = unix.PtraceDetach(pid)
	}
	if err != nil {
		discard(pid)
	}
	return failure("apply the limits", err)
}

func hasExited(pid int) bool {
	var info unix.Siginfo
	const trapped = 4 // CLD_TRAPPED, which a tracer is told unasked
	err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return err != nil || info.Signo != 0 && info.Code != trapped
}

func lowerProcs(pid int, most uint64) error {
	var was unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_NPROC, nil, &was); err != nil {
		return err
	}
	return unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: min(most, was.Cur), Max: min(most, was.Max)}, nil)
}

// watchProcs counts a tree's tasks from time to time, since the kernel keeps no record of forks that RLIMIT_NPROC refused.
func (s *server) watchProcs(c *command) {
	var tookBefore time.Duration
	for pause, watching := time.Millisecond, true; watching; {
		time.Sleep(pause)
		s.mu.Lock()
		began := time.Now()
		if watching = s.running[c.lane] == c && !c.full; watching {
			s.countProcs(c, 0)
		}
		s.mu.Unlock()
		// Counting gets a twentieth of the time. One slow count may only mean that the holder was kept waiting.
		took := time.Since(began)
		pause, tookBefore = max(min(2*pause, 50*time.Millisecond), 20*min(took, tookBefore)), took
	}
}

// countProcs notes whether the tree is at its limit, with some tasks that have just gone. The caller holds s.mu.
func (s *server) countProcs(c *command, tasks int) {
	members, _ := s.members(c)
	for _, pid := range members {
		if threads, err := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task"); err == nil {
			tasks += len(threads)
		}
	}
	c.full = c.full || tasks >= c.maxProcs
}
