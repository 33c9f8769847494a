package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/scratch"
)

// cell is one holder, with what lives and dies with it.
type cell struct {
	*client
	lease *scratch.Lease
	// roots are the folders that it mounted. If one is replaced, the mount is gone.
	roots     map[string]os.FileInfo
	listeners closers
	skipped   []string
	sockets   []spareSocket

	// The rest is guarded by holders.mu.
	guarded guardState
	lanes   map[int]*lane
	idle    []*lane
}

func (c *cell) busy() int { return len(c.lanes) - len(c.idle) }

// namespaceError means that this machine gives no namespaces that work.
type namespaceError struct{ err error }

func (e *namespaceError) Error() string { return "user namespaces are refused: " + e.err.Error() }

func (e *holders) cloneFlags() uintptr {
	switch {
	case !e.tier.Namespaces:
		return 0
	case e.tier.HostNetwork:
		return holder.Namespaces &^ unix.CLONE_NEWNET
	}
	return holder.Namespaces
}

// openCell starts a holder, and works out its setup while it starts.
func (e *holders) openCell(first bool) (*cell, error) {
	c := &cell{lanes: map[int]*lane{}}
	setup := e.tier
	var planErr error
	var planning sync.WaitGroup
	planning.Go(func() {
		if first {
			planErr = e.sandbox.furnish(layout.Means{View: setup.Namespaces, Hides: true, Freezes: setup.Namespaces})
		}
		if planErr == nil && setup.Namespaces {
			planErr = e.planMounts(c, &setup)
		}
	})
	var err error
	c.client, err = spawn(e.cloneFlags())
	planning.Wait()
	if err = cmp.Or(e.spawnError(err), planErr); err == nil {
		err = e.setUp(c, setup)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// spawnError keeps a shortage from being taken for a machine that lacks namespaces.
func (e *holders) spawnError(err error) error {
	switch {
	case err == nil:
		return nil
	case e.tier.Namespaces && !holder.IsShortage(err):
		return &namespaceError{err}
	}
	return fmt.Errorf("start the sandbox's helper process: %w", err)
}

func (e *holders) setUp(c *cell, setup holder.Setup) error {
	locks, err := e.sandbox.takeLifeLocks()
	if err != nil {
		return err
	}
	defer locks.close()
	var kept []int
	for _, lock := range locks {
		kept = append(kept, int(lock.Fd()))
	}
	if c.lease != nil {
		for _, lock := range c.lease.Locks {
			kept = append(kept, int(lock.Fd()))
		}
	}
	setup.Will, setup.Presence = e.sandbox.will()
	setup.Sockets = e.firstSockets()
	request := holder.Request{Op: holder.OpSetup, Setup: setup}
	if setup.Namespaces {
		if request.Start.Grants, err = e.grants(); err != nil {
			return err
		}
	}
	_ = c.conn.Send(&request, kept...) // a holder that is gone gives no answer

	// The holder takes a while over its mounts. This much can be done meanwhile.
	if setup.Namespaces {
		e.sandbox.guards.peek()
		_ = e.guard(c)
	}
	ready, err := c.nextAnswer()
	if ready.Fault == holder.FaultNamespaces && !holder.IsShortage(unix.Errno(ready.Number)) {
		return &namespaceError{err}
	} else if err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	if c.lease != nil {
		c.lease.Tidy()
	}
	c.skipped = append(c.skipped, ready.Skipped...)
	for i, fd := range ready.fds {
		c.sockets = append(c.sockets, spareSocket{setup.Sockets[i], fd})
	}
	return nil
}

func (c *cell) close() {
	c.listeners.close()
	for _, socket := range c.sockets {
		_ = unix.Close(socket.fd)
	}
	c.sockets = nil
	if c.client != nil {
		c.client.close()
	}
	for _, l := range c.idle {
		l.listeners.close()
	}
	if c.lease != nil {
		c.lease.Close()
	}
}

// outdated reports whether a folder that the holder mounted has been replaced, as a new clone replaces a workspace.
func (c *cell) outdated() bool {
	for path, was := range c.roots {
		if now, err := os.Lstat(path); err != nil || !os.SameFile(was, now) {
			return true
		}
	}
	return false
}
