package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const paddockName = "paddock"

// attempt is a call that has started, and the stretch of it in which the kill falls.
type attempt struct {
	*call
	// begun is nil for the call's start, and over is nil for its end.
	begun, over func() bool
	// verify is called after the kill, if there was one.
	verify func()
}

// Each kind has fifty kills in the long form.
func TestKill(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		during  string
		start   func(l *lab) attempt
		victims []string
	}{
		{"exec", duringExec(), []string{paddockName, holderName}},
		{"unconfined-exec", duringExec("--mode=danger-full-access"), []string{paddockName, holderName}},
		{"lesser-exec", duringExec(), []string{paddockName, holderName}},
		{"limited-exec", duringExec(procsFlag), []string{paddockName, holderName}},
		{"jobs", duringJobs, []string{paddockName, holderName}},
		{"lesser-jobs", duringJobs, []string{paddockName}},
		{"agent", duringAgent, []string{paddockName, holderName, agentName}},
		{"lesser-agent", duringAgent, []string{paddockName, agentName}},
		{"checkout", duringCheckout, []string{paddockName}},
		{"freeze", duringFreeze, []string{paddockName}},
		{"apply", duringApply, []string{paddockName}},
		{"renames", duringRenames, []string{paddockName}},
		{"undo", duringUndo, []string{paddockName}},
		{"discard", duringDiscard, []string{paddockName}},
	} {
		for _, victim := range c.victims {
			isolate(t, victim+"-in-"+c.during, func(l *lab) {
				if strings.HasPrefix(c.during, "lesser-") {
					l.withoutNamespaces()
				} else if strings.HasPrefix(c.during, "limited-") {
					l.needLimit(procsFlag)
				}
				l.killRepeatedly(victim, c.start)
			})
		}
	}
}

// killRepeatedly counts only kills that hit a living process. A round that
// outruns its kill measures the stretch, from which the next moments are drawn.
func (l *lab) killRepeatedly(victim string, start func(*lab) attempt) {
	kills, want, round := 0, rounds(2, 50), 0
	var stretch time.Duration
	for ; kills < want; round++ {
		if round > 10*want+20 {
			l.Fatalf("only %d kills hit in %d rounds", kills, round)
		}
		delay := patience
		if round > 0 {
			delay = time.Duration(l.random.Float64() * 1.2 * float64(stretch))
		}
		l.fault = fmt.Sprintf("round %d: SIGKILL to %s after %v of about %v", round, victim, delay, stretch)
		a := start(l)
		target := func() (process, bool) {
			if victim == paddockName {
				return process{pid: a.Process.Pid, parent: os.Getpid()}, nameOf(a.Process.Pid) == paddockName
			}
			return find(a.Process.Pid, victim)
		}
		isOver := func() bool { return a.ended() || a.over != nil && a.over() }
		l.await("the stretch to begin", func() bool {
			_, lives := target()
			return a.ended() || lives && (a.begun == nil || a.begun())
		})
		began := time.Now()
		l.await("the moment", func() bool {
			_, lives := target()
			return !lives || isOver() || time.Since(began) >= delay
		})
		if p, lives := target(); lives && !isOver() && p.kill() {
			kills++
			stretch += stretch / 20 // or one quick round would keep the kills from the end
		} else {
			stretch = time.Since(began)
		}
		a.verify()
	}
	l.Logf("%d kills in %d rounds", kills, round)
}

func duringExec(flags ...string) func(*lab) attempt {
	return func(l *lab) attempt {
		c := l.paddock(append(append([]string{"exec"}, flags...), stray+" seq 20000; sleep 0.02; echo whole")...).start()
		return attempt{call: c, verify: func() {
			// A failure of the holder is paddock's, and must not pass for the command's success or failure.
			switch status := c.status(); {
			case status == -1, status == 0 && c.stdout.has("20000\nwhole\n"), status == 125 && c.stderr.has("paddock: "):
			default:
				l.Fatalf("an untrue outcome: %v", c)
			}
			l.recovers(l.before)
		}}
	}
}

func duringJobs(l *lab) attempt {
	s := l.serve(l.paddock("mcp"))
	s.sendBash(stray+" while :; do seq 2000; sleep 0.01; done", true)
	s.sendBash("sleep 600", true)
	last := s.sendBash(stray+" sleep 0.05", false)
	return attempt{call: s.call, over: func() bool { return s.stdout.has(last) }, verify: func() {
		if s.answer(last); nameOf(s.Process.Pid) != "" {
			s.works()
			s.leave()
		} else if s.status() != -1 {
			l.Fatalf("the server left: %v", s)
		}
		l.recovers(l.before)
	}}
}

func duringAgent(l *lab) attempt {
	earlier := l.newestAgentRun()
	c := l.agent("gate sleep 0.03").start()
	return attempt{call: c, verify: func() {
		if status := c.status(); status != -1 && (c.result().Status == "ok") != (status == 0) || status == 0 && !c.stdout.has(worked) {
			l.Fatalf("an untrue outcome: %v", c)
		}
		l.recovers(l.before)
		if run := l.newestAgentRun(); c.stdout.has(worked) {
			l.applies(run)
		} else if run != earlier {
			for _, verb := range []string{"diff", "discard"} {
				if next := l.paddock(verb, run).start(); next.status() != 0 && !next.names("has no checkout") {
					l.Fatalf("%v", next)
				}
			}
		}
	}}
}

// more returns a test of whether more files match than do now.
func (l *lab) more(pattern string) func() bool {
	count := func() int {
		matches, _ := filepath.Glob(filepath.Join(l.state, pattern))
		return len(matches)
	}
	earlier := count()
	return func() bool { return count() > earlier }
}

func duringCheckout(l *lab) attempt {
	begun, over := l.more("work/[a-z0-9]*"), l.more("work/*/work.json")
	a := duringAgent(l)
	a.begun, a.over = begun, over
	return a
}

func duringFreeze(l *lab) attempt {
	a := duringAgent(l)
	a.begun = func() bool { return a.stdout.has(worked) }
	return a
}

func duringApply(l *lab) attempt {
	run := l.pendingWork()
	c := l.paddock("apply", run).start()
	return attempt{call: c, verify: func() { l.verifyApply(c, run) }}
}

func (l *lab) verifyApply(c *call, run string) {
	l.Helper()
	status := c.status()
	if l.recovers(l.before, l.after) == 1 {
		l.restore()
	} else if status == 0 {
		l.Fatalf("it succeeded and applied nothing: %v", c)
	} else {
		l.applies(run)
	}
}

// duringRenames aims at the few milliseconds in which the user's files move.
func duringRenames(l *lab) attempt {
	a := duringApply(l)
	a.begun = func() bool { return exists(l.state + "/work/apply.steps") }
	a.over = func() bool { return !a.begun() }
	return a
}

// duringUndo kills the call that clears up after an apply that was itself killed half way.
func duringUndo(l *lab) attempt {
	run := l.pendingWork()
	apply := l.paddock("apply", run).start()
	l.await("a file to move", func() bool { return apply.ended() || !exists(l.workspace+"/old/20") })
	_ = apply.Process.Kill()
	apply.status()
	c := l.paddock("diff", "--stat", run).start()
	return attempt{call: c, over: func() bool { return !exists(l.state + "/work/apply.json") }, verify: func() {
		c.status()
		l.verifyApply(apply, run)
	}}
}

func duringDiscard(l *lab) attempt {
	run := l.pendingWork()
	c := l.paddock("discard", run).start()
	return attempt{call: c, verify: func() {
		status := c.status()
		l.recovers(l.before)
		// The work is all there, or all gone.
		if apply := l.paddock("apply", run).start(); apply.status() == 0 && status != 0 {
			l.holds(l.after)
			l.restore()
		} else if l.holds(l.before); !apply.names("was discarded") {
			l.Fatalf("after %v\ncame %v", c, apply)
		}
	}}
}
