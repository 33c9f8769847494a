//go:build unix

package autorun

import (
	"math"
	"os"
	"testing"
	"time"
)

// expireLease leaves the ledger as a paddock does that was stopped long ago.
func (w *Watcher) expireLease() {
	w.memory.lock()
	w.memory.ledger.latest().end = time.Now().UnixNano()
	w.memory.unlock()
	_ = os.Chtimes(PresenceFile(w.memory.path), time.Time{}, time.Unix(0, 0))
	tick()
}

func TestAfterPaddockIsKilled(t *testing.T) {
	const users = "cp ../mark .git/hooks/pre-push"
	killed := func(t *testing.T) (*lab, time.Time) {
		l := newLab(t, users)
		time.Sleep(2 * maxClockLag)
		since := time.Now()
		w := l.begin()
		l.Run("ws", plantHook+"; repo n; cd n; "+plantHook)
		w.memory.close()
		return l, since
	}
	want := []string{".git/hooks/pre-commit", "n/.git/hooks/pre-commit"}
	t.Run("sweep", func(t *testing.T) {
		l, since := killed(t)
		l.requireHeld(Sweep(l.options(), since, time.Now(), nil), want...)
	})
	t.Run("sweep without memory", func(t *testing.T) {
		l, since := killed(t)
		l.requireHeld(Sweep(Options{Workspace: l.Path("ws")}, since, time.Now(), nil), want...)
	})
	t.Run("a late sweep leaves the user their time", func(t *testing.T) {
		l := newLab(t, "")
		ran := time.Now()
		l.user("repo node_modules/users; cp ../mark node_modules/users/.git/hooks/pre-push") // where no scout looks
		other := l.begin()
		defer other.End()
		Sweep(l.options(), ran, ran, nil)
		other.Begin(l.Path("ws/node_modules/users"))
		l.requireHeld(append(other.Check(), other.End()...))
	})
	t.Run("sweep of what was checked", func(t *testing.T) {
		l := newLab(t, "")
		w := l.begin()
		ran := time.Now()
		w.End()
		before, _ := lstat(l.options().MemoryFile)
		tick()
		Sweep(l.options(), ran, ran, nil)
		if after, _ := lstat(l.options().MemoryFile); after != before {
			t.Error("it wrote to the state folder")
		}
	})
	t.Run("sweep within the lease of one killed before", func(t *testing.T) {
		l, _ := killed(t)
		l.command("true", want...)
		since, w := time.Now(), l.begin()
		w.memory.ledger.spans[0].end = math.MaxInt64 // however slow the machine is
		w.memory.unlock()
		l.Run("ws", plantHook)
		w.memory.close()
		l.requireHeld(Sweep(l.options(), since, time.Now(), nil), want[0])
	})
	t.Run("commands that outlast their lease", func(t *testing.T) {
		l := newLab(t, "")
		stopped := l.begin()
		defer stopped.End()
		stopped.expireLease()
		l.Run("ws", "repo n; cd n; "+plantHook)
		l.command("true", want[1])
	})
	t.Run("a holder's touch stretches the lease", func(t *testing.T) {
		l := newLab(t, "")
		stopped := l.begin()
		stopped.expireLease()
		l.Run("ws", plantHook+"; touch "+PresenceFile(l.options().MemoryFile))
		stopped.memory.close()
		l.command("true", want[0])
	})
	t.Run("the user's time begins at the sweep", func(t *testing.T) {
		l, since := killed(t)
		l.Run("", "touch "+PresenceFile(l.options().MemoryFile))
		l.requireHeld(Sweep(l.options(), since, time.Now(), nil), want...)
		l.user(plantHook + "; repo m; cd m; " + plantHook)
		l.command("true")
		l.command("true")
	})
	t.Run("what a sweep cannot see is judged by the next paddock", func(t *testing.T) {
		l := newLab(t, "git config --global core.hooksPath hooks")
		since, w := time.Now(), l.begin()
		l.Run("ws", "mkdir hooks; cp ../mark hooks/pre-commit")
		w.memory.close()
		blind := l.options()
		blind.Home = ""
		l.requireHeld(Sweep(blind, since, time.Now(), nil))
		l.command("true", "hooks/pre-commit")
	})
	t.Run("next command", func(t *testing.T) {
		l, _ := killed(t)
		l.command("true", want...)
	})
}
