//go:build unix

package checkout

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/paddock-run/paddock/internal/scratch"
)

// occupy locks a checkout's scratch folder, as a sandbox that is open there does.
func (l *lab) occupy(id string) {
	f, r, err := l.store.load(id)
	l.must(err)
	lent, err := scratch.Locate(f.workspace(r))
	l.must(errors.Join(err, os.MkdirAll(lent.Path, 0o700)))
	dir, err := os.Open(lent.Path)
	l.must(err)
	l.Cleanup(func() { _ = dir.Close() })
	l.must(syscall.Flock(int(dir.Fd()), syscall.LOCK_SH))
}

func TestASandboxInTheCheckoutBlocksOnlyWorkThatIsNotCollected(t *testing.T) {
	l := newLab(t, `repo ws`)
	pending := l.run(`touch new`)
	l.must(l.create("killed").Close())
	l.occupy(pending.ID)
	l.occupy("killed")
	found := make(chan error)
	go func() {
		_, err := l.store.Find(t.Context(), "killed")
		found <- err
	}()
	l.must(pending.Discard(t.Context()))
	if err := <-found; !errors.Is(err, errOccupied) {
		t.Error(err)
	}
}
