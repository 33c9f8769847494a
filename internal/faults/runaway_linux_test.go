package faults

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
)

const (
	fewProcs, procsFlag = 20, "--max-procs=20"
	// bomb takes every place that comes free, scatters over sessions and ignores SIGTERM. With no limit it stops at 128 processes.
	bomb = `exec perl -MPOSIX -e '$| = 1; $SIG{TERM} = "IGNORE";
		for (1..7) { until (defined fork) { print "refused\n" unless $said++; select undef, undef, undef, 0.01 } setsid } sleep 600'`
	// hogs come one after another. With no limit each stops at 200 MB.
	hogs = `while :; do perl -e 'vec($x, 200e6, 8) = 1'; echo "ended with $?"; sleep 0.1; done`
)

func TestRunaway(t *testing.T) {
	t.Parallel()
	isolate(t, "bomb-deadline", func(l *lab) {
		l.needLimit(procsFlag)
		if c := l.paddock("exec", procsFlag, "--timeout=1s", bomb).start(); c.status() != 124 {
			l.Fatalf("%v", c)
		}
		l.recovers(l.before)
	})
	isolate(t, "bomb-stop", func(l *lab) {
		c := l.explode()
		l.stopNewest()
		if c.status(); !c.stderr.has("hit the limit of 20 processes") {
			l.Fatalf("the limit is not named: %v", c)
		}
		l.recovers(l.before)
	})
	isolate(t, "bomb-kill", func(l *lab) {
		c := l.explode()
		l.check(c.Process.Kill())
		c.status()
		l.recovers(l.before)
	})
	isolate(t, "bomb-job", bombInAJob)
	isolate(t, "hogs", hogsAreKilled)
}

func (l *lab) needLimit(flag string) {
	l.Helper()
	testenv.Need(l.T, "perl")
	if c := l.paddock("exec", flag, "true").start(); c.status() != 0 {
		testenv.Lacks(l.T, "this test needs %s: %s", flag, &c.stderr)
	}
}

// explode returns a bomb that has filled its limit.
func (l *lab) explode() *call {
	l.Helper()
	l.needLimit(procsFlag)
	c := l.paddock("exec", procsFlag, bomb).start()
	l.awaitFullBomb(func() bool { return c.stdout.has("refused") })
	return c
}

func (l *lab) awaitFullBomb(refused func() bool) {
	l.Helper()
	wasRefused := false
	l.await("the bomb to fill its limit", func() bool {
		wasRefused = wasRefused || refused()
		count := 0
		for _, p := range descendants(os.Getpid()) {
			if p.name == "perl" {
				count++
			}
		}
		if count > fewProcs {
			l.Fatalf("the bomb has %d processes", count)
		}
		return wasRefused && count == fewProcs
	})
}

func (l *lab) stopNewest() {
	l.Helper()
	var runs []struct{ ID string }
	l.await("the run to be listed", func() bool {
		l.check(json.Unmarshal([]byte(l.paddock("runs", "--json", "--outcome=running").start().succeeds().stdout.String()), &runs))
		return len(runs) > 0
	})
	l.paddock("stop", runs[0].ID).start().succeeds()
}

// A job that has used up its limit must not starve the server's other calls.
func bombInAJob(l *lab) {
	l.needLimit(procsFlag)
	s := l.serve(l.paddock("mcp", procsFlag))
	s.answer(s.sendBash(bomb, true))
	l.awaitFullBomb(func() bool { return strings.Contains(s.answer(s.send("job_output", `{"job_id":"bash-1"}`)), "refused") })
	s.works()
	s.answer(s.send("job_kill", `{"job_id":"bash-1"}`))
	l.await("the bomb to end", func() bool { _, lives := find(os.Getpid(), "perl"); return !lives })
	s.works()
	s.leave()
	l.recovers(l.before)
}

func hogsAreKilled(l *lab) {
	const flag = "--max-memory=50MB"
	if os.Geteuid() != 0 {
		if c := l.paddock("exec", flag, "echo ran").start(); c.status() == 125 && c.names("cannot limit memory") && !c.stdout.has("ran") {
			l.recovers(l.before)
			return // an ordinary user seldom has a cgroup, and is refused
		}
	}
	l.needLimit(flag)
	c := l.paddock("exec", flag, hogs).start()
	l.await("three hogs to end", func() bool { return strings.Count(c.stdout.String(), "ended") >= 3 })
	l.stopNewest()
	if c.status(); c.stdout.has("ended with 0") || !c.stderr.has("hit the limit of 50MB") {
		l.Fatalf("a hog had its fill, or the limit is not named: %v", c)
	}
	l.recovers(l.before)
}
