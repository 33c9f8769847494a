package holder

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// command is a running process tree. Its fields are guarded by server.mu.
type command struct {
	lane, pid int
	mark      string
	began     time.Time
	// maxProcs is the limit that RLIMIT_NPROC keeps, if any, and full says that the tree was seen at it.
	maxProcs int
	full     bool

	status                  unix.WaitStatus
	exited, ending, stopped bool
	// failure is why the sandbox ended it.
	failure error
}

// adopt starts tracking a command. The caller holds s.mu, so Started precedes Exited.
func (s *server) adopt(c *command) {
	if len(s.running) == 0 {
		s.busySince = c.began
	}
	s.running[c.lane] = c
	s.trees.Add(1)
	s.startPulse()
	if c.maxProcs > 0 {
		go s.watchProcs(c)
	}
	s.reply(&Reply{Event: Started, Lane: c.lane, Number: c.pid})
	select {
	case s.forked <- struct{}{}:
	default:
	}
}

// reap waits for commands and for the orphans that fall to the holder.
func (s *server) reap() {
	for range s.forked {
		for {
			var status unix.WaitStatus
			pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
			if errors.Is(err, unix.ECHILD) {
				break
			}
			// A stop is reported only for a child that asked its parent to trace it.
			if err == nil && !status.Stopped() {
				s.reaped(pid, status)
			}
		}
	}
}

func (s *server) reaped(pid int, status unix.WaitStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.running {
		if c.pid != pid || c.exited {
			continue
		}
		c.status, c.exited = status, true
		if c.maxProcs > 0 {
			s.countProcs(c, 1) // a shell often gives up at the first fork that fails
		}
		switch {
		case c.ending:
		case s.gone(c):
			s.finish(c)
		default:
			c.ending = true
			go s.end(c, Linger, LeftoverGrace)
		}
	}
}

func (s *server) stop(lane int, grace time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.running[lane]; c != nil {
		s.beginStop(c, grace)
	}
}

func (s *server) beginStop(c *command, grace time.Duration) {
	if !c.ending {
		c.ending, c.stopped = true, true
		go s.end(c, 0, grace)
	}
}

// abort kills every command, since a guard that they run under cannot be kept.
func (s *server) abort(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.running {
		if c.failure = cause; !c.ending {
			c.ending = true
			go s.end(c, 0, 0)
		}
	}
}

// takeNoMore refuses the commands that have yet to start, and returns how many run.
func (s *server) takeNoMore() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	return len(s.running)
}

// stopAll ends every command.
func (s *server) stopAll() {
	s.mu.Lock()
	for _, c := range s.running {
		s.beginStop(c, Grace)
	}
	s.mu.Unlock()
	s.trees.Wait()
}

func (s *server) end(c *command, patience, grace time.Duration) {
	ended := End(patience, grace, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.gone(c)
	}, func(signal syscall.Signal) { s.signal(c, signal) })

	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.exited {
		c.status = unix.WaitStatus(unix.SIGKILL)
	}
	if !ended && len(s.running) == 1 {
		// The next command must not inherit the survivors. A pid namespace takes them with it.
		_ = unix.Shutdown(parentFD, unix.SHUT_RD)
	}
	s.finish(c)
}

func (s *server) gone(c *command) bool {
	if !c.exited {
		return false
	}
	if len(s.running) == 1 {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
		return errors.Is(err, unix.ECHILD)
	}
	return s.search(c, func(int) bool { return false })
}

// signal sends a signal once to every process of the tree. It goes by
// process group, which the kernel signals as a whole even while it forks. A
// command has a session of its own, so no group holds anyone else's process.
func (s *server) signal(c *command, signal unix.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := map[int]bool{}
	if !c.exited {
		groups[c.pid] = true
	}
	members, _ := s.members(c)
	for _, pid := range members {
		if group, err := unix.Getpgid(pid); err == nil && group > 1 {
			groups[group] = true
		}
	}
	for group := range groups {
		_ = unix.Kill(-group, signal)
	}
	if signal != unix.SIGKILL {
		return
	}
	// That was too slow for a process that keeps forking into a new group.
	s.search(c, func(pid int) bool {
		_ = unix.Kill(pid, signal) // a new thread of pid 1 may be among them, which the kernel shields
		return true
	})
}

func (s *server) finish(c *command) {
	delete(s.running, c.lane)
	s.lastEnd = time.Now()
	if c.failure != nil {
		s.fail(c.lane, c.failure)
	} else {
		s.reply(&Reply{Event: Exited, Lane: c.lane, Number: int(c.status), Stopped: c.stopped, Full: c.full})
	}
	s.trees.Done()
}
