package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
)

// lastWords is shell text that says it is ready, and runs act some time after SIGTERM.
// It shuts its output, which dies with paddock, and holds a lock while it lives.
func (s site) lastWords(act string) string {
	testenv.Need(s.t, "flock")
	outside := filepath.Join(s.Root, "outside")
	return `exec >/dev/null 2>&1 9> ` + outside + `/alive; flock 9; trap 'told=1' TERM; : > ` + outside + `/ready; until [ "$told" ]; do sleep 0.02; done; sleep 0.5; ` +
		act + `; : > ` + outside + `/done; exit`
}

// dyingAgent writes a CLI that has a session. At first it runs lastWords, and when resumed it runs again.
func (s site) dyingAgent(act, again string) []string {
	bin := filepath.Join(s.Root, "cli")
	script := "#!/bin/bash\n" + `echo '{"type":"system","subtype":"init","session_id":"s-1"}'` +
		"\ncase $* in *--resume*) " + again + "; exit; esac\n" + s.lastWords(act)
	if err := os.WriteFile(bin, []byte(script), 0o755); err != nil {
		s.t.Fatal(err)
	}
	return []string{"agent", "claude", "--bin", bin, "--write=../outside", "--env=ANTHROPIC_API_KEY=dummy-key-0123456789", "hello"}
}

// killWhenReady returns the id of the latest run, whose processes are now in their time of grace.
func (s site) killWhenReady(isAgent bool, args ...string) string {
	cmd := s.start(s.command(args...))
	s.awaitFile("../outside/ready")
	id := s.latestRun()
	s.await("the session to be saved", func() bool {
		return !isAgent || s.exists("../home/.local/state/paddock/threads/"+id+"/thread.json")
	})
	_, _ = cmd.Process.Kill(), cmd.Wait()
	return id
}

// afterGrace runs paddock until it no longer says that a run is going on, as it may on a slow machine.
func (s site) afterGrace(args ...string) (got outcome) {
	s.await("the run to end", func() bool {
		got = s.paddock(args...)
		return !strings.Contains(got.stderr, "still running") && !strings.Contains(got.stderr, "not ended yet")
	})
	return got
}

// needLastWords skips a test on a machine so slow that the grace ran out.
func (s site) needLastWords() {
	s.bare("flock -w 60 ../outside/alive true")
	if !s.exists("../outside/done") {
		s.t.Skip("killed before its last words")
	}
}

func TestWhatAnAgentWritesAfterPaddockIsKilledCounts(t *testing.T) {
	for _, first := range []string{"diff", "prune"} {
		t.Run(first, func(t *testing.T) {
			onEach(t, []testenv.Machine{full, noNamespaces}, func(t *testing.T, s site) {
				s = asProject(s)
				id := s.killWhenReady(true, s.dyingAgent(`draft=$(mktemp) && echo work > $draft && cp $draft saved`, ":")...)
				if first == "prune" {
					s.paddock("prune", "--all")
				}
				got := s.afterGrace("diff", id)
				if s.needLastWords(); !strings.Contains(got.stdout, "+work") {
					t.Errorf("%+v", got)
				}
			})
		})
	}
}

func TestResumeWaitsForAKilledPaddocksAgent(t *testing.T) {
	for _, place := range []string{"--in-place", "--in-place=false"} {
		t.Run(place, func(t *testing.T) {
			s := newProject(t)
			args := append(s.dyingAgent("echo work > saved; echo turn > ~/saved", "cat saved ~/saved > "+s.Root+"/outside/seen"), place)
			s.afterGrace(append(args, "--resume", s.killWhenReady(true, args...))...)
			if s.needLastWords(); s.bare("cat ../outside/seen") != "work\nturn\n" {
				t.Error("the resumed agent ran beside the dying one")
			}
		})
	}
}

func TestPruneSparesTheHomeOfAKilledPaddocksAgent(t *testing.T) {
	s := newProject(t)
	s.killWhenReady(true, append(s.dyingAgent(`test -e ~/.claude.json || : > `+s.Root+`/outside/homeless`, ":"), "--in-place")...)
	s.paddock("prune", "--all")
	if s.needLastWords(); s.exists("../outside/homeless") {
		t.Error("the home went while the agent lived")
	}
}

func TestBatchWaitsForAKilledPaddocksCheck(t *testing.T) {
	s := newProject(t)
	args := []string{"batch", s.taskFile("t", cursorTask("shell echo new >> file")), "--write=../outside", "--check",
		"if test -e $OUTSIDE/ready; then ls . $OUTSIDE > $OUTSIDE/seen; exit; fi; " + s.lastWords("touch late")}
	s.killWhenReady(false, args...)
	s.afterGrace(args...)
	s.needLastWords()
	if seen := s.bare("cat ../outside/seen"); !strings.Contains(seen, "\ndone\n") || strings.Contains(seen, "\nlate\n") {
		t.Errorf("the second check saw:\n%s", seen)
	}
}

func TestAnAgentInheritsNoLock(t *testing.T) {
	onEach(t, []testenv.Machine{full, noNamespaces}, func(_ *testing.T, s site) {
		asProject(s).cursor(`gate for fd in /proc/$PPID/fd/* /proc/$$/fd/*; do test ! -d $fd && [[ $(readlink $fd) != *lock ]] || exit; done`).mustSucceed(s.t)
	})
}
