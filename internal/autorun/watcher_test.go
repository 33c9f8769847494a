//go:build unix

package autorun

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

const plantHook = "cp $LAB/mark .git/hooks/pre-commit"

func TestHeldConfigKeepsTheUsersEntries(t *testing.T) {
	l := newLab(t, "git config credential.helper store; echo '# a note' >> .git/config")
	want := l.user("cat .git/config") + "\n[user]\n\tname = Me\n[alias]"
	l.command("git config user.name Me; git config alias.st '!x'; echo '[broken' >> .git/config", ".git/config")
	if got := l.user("cat .git/config; grep -q '!x' .git/config.paddock-held; git status -s"); got != want {
		t.Errorf("the config is now\n%s\nwant\n%s", got, want)
	}
}

func TestHoldingOverwritesNothing(t *testing.T) {
	l := newLab(t, "cd .git/hooks; echo mine > pre-commit.paddock-held; ln -s $LAB/absent pre-commit.paddock-held-2")
	l.command(plantHook, ".git/hooks/pre-commit")
	l.user("cd .git/hooks; grep -q mine pre-commit.paddock-held; cmp $LAB/mark pre-commit.paddock-held-3; test ! -e $LAB/absent")
}

func TestNothingOutsideIsTouchedOrCopied(t *testing.T) {
	l := newLab(t, "printf '[user]\nname = secret\n[alias]\na = !x\n' > ../secret")
	l.command("ln -sf $LAB/secret .git/config", ".git/config")
	l.user("test ! -e .git/config; grep -q alias ../secret")
}

func TestUnreadableFilesAreHeldWithoutWaiting(t *testing.T) {
	l := newLab(t, "")
	l.command("mkfifo .mcp.json; ln -s .claude .claude; rm .git/index; mkfifo .git/index; mkdir .git/modules; ln -s . .git/modules/a",
		".claude", ".mcp.json", ".git/index")
}

func TestWhatTheUserChangesBetweenCommandsStays(t *testing.T) {
	l := newLab(t, "mkdir -p a/b/c")
	l.command(plantHook, ".git/hooks/pre-commit")
	l.user("mv .git/hooks/pre-commit.paddock-held .git/hooks/pre-commit; git config alias.a '!x'; repo a/b/c/n; cd a/b/c/n; " + plantHook)
	l.command("git config user.name Me; git add a")
}

func TestAPlantThatWasOutOfSightIsHeldWhenItIsLinked(t *testing.T) {
	l := newLab(t, "mkdir -p a/b/c")
	l.command("repo a/b/c/n; git -C a/b/c/n config" + monitor)
	l.command("git add a", "a/b/c/n/.git/config")
}

func TestWorkdirAndNestedRepositoriesAreWatched(t *testing.T) {
	l := newLab(t, "mkdir -p a/b/c/d")
	w := Open(l.options())
	w.Begin(l.Path("ws/a/b/c/d"))
	l.Run("ws", "repo a/b/c")
	l.requireHeld(append(w.Check(), w.End()...))
	l.command("cd a/b/c; "+plantHook, "a/b/c/.git/hooks/pre-commit")
}

func TestOverlappingCommandDoesNotAdoptAPlant(t *testing.T) {
	for _, sameProcess := range []bool{true, false} {
		l := newLab(t, "")
		first := l.begin()
		l.Run("ws", plantHook)
		second := first
		if !sameProcess {
			second = Open(l.options())
		}
		second.Begin("")
		l.requireHeld(append(second.Check(), second.End()...), ".git/hooks/pre-commit")
		l.requireHeld(append(first.Check(), first.End()...))
	}
}

func TestParallelCommandsHoldAPlantOnce(t *testing.T) {
	l := newLab(t, "")
	planter := l.begin()
	l.Run("ws", plantHook)
	results := make([][]Held, 8)
	var group sync.WaitGroup
	for i := range results {
		w := []*Watcher{planter, Open(l.options())}[i%2]
		group.Go(func() {
			w.Begin("")
			results[i] = append(w.Check(), w.End()...)
		})
	}
	group.Wait()
	held := planter.End()
	for _, result := range results {
		held = append(held, result...)
	}
	l.requireHeld(held, ".git/hooks/pre-commit")
}

func TestRebaseWithExecFinishesInsideACommand(t *testing.T) {
	l := newLab(t, "git commit -q --allow-empty -m 2; mkfifo ../reached ../resume")
	w := l.begin()
	rebase := l.Command("ws", `git rebase -q -x 'echo > ../reached; cat ../resume' -x $LAB/mark HEAD~`)
	if err := rebase.Start(); err != nil {
		t.Fatal(err)
	}
	l.Run("", "cat reached")
	held := w.Check()
	w.Begin("")
	held = append(held, w.End()...)
	l.Run("", "echo > resume")
	if err := rebase.Wait(); err != nil || !l.marks("true") {
		t.Errorf("the rebase did not run its last step: %v", err)
	}
	l.requireHeld(append(append(held, w.Check()...), w.End()...))
}

func TestAnExemptionDoesNotCoverAnotherPaddocksCommands(t *testing.T) {
	l := newLab(t, "")
	plain := l.begin()
	l.exempt = []string{l.Path("ws/.git/hooks")}
	exempt := l.begin()
	l.Run("ws", plantHook)
	l.requireHeld(exempt.Check())
	l.exempt = nil
	l.command("true") // nor does it pass by way of one that came later
	l.exempt = exempt.reach.exempt
	l.requireHeld(append(plain.Check(), plain.End()...), ".git/hooks/pre-commit")

	alike := l.begin()
	l.Run("ws", plantHook)
	l.requireHeld(append(exempt.Check(), alike.Check()...))
	l.exempt = nil
	l.command("touch new") // that one was written while all had the exemption
	l.requireHeld(append(exempt.End(), alike.End()...))
	l.command("true")
}

func TestDamagedMemoryIsReplaced(t *testing.T) {
	l := newLab(t, "cp ../mark .git/hooks/pre-push")
	l.command("true")
	memory, err := os.ReadFile(l.Path("state/memory"))
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range []string{"", string(memory[:headerSize+50]), strings.Repeat("\xff", len(memory))} {
		l.Write("state/memory", damaged)
		l.command(plantHook, ".git/hooks/pre-commit")
	}
}

func TestLedgerStaysBounded(t *testing.T) {
	var l ledger
	hour := int64(time.Hour)
	l.add(span{1, 2})
	for i := range int64(10 * maxSpans) {
		l.add(span{hour + 10*i, hour + 10*i + 5})
	}
	for changed, want := range map[int64]bool{1: false, hour/2 + 1: true, hour + 1001: false, 2*hour + 1: true} {
		if got := l.isUsers(stamp{changed: changed}); got != want || len(l.spans) > maxSpans {
			t.Errorf("with %d spans, isUsers(%d) = %v", len(l.spans), changed, got)
		}
	}
}

func FuzzState(f *testing.F) {
	l := newLab(f, submodule)
	w := l.begin()
	w.End()
	var seed codec
	w.memory.state.code(&seed)
	f.Add(seed.data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var s state
		in, out := codec{data: data, reading: true}, codec{}
		if s.code(&in); in.broken {
			return
		}
		if s.code(&out); len(out.data) > len(data) {
			t.Errorf("%d bytes were read as a state of %d", len(data), len(out.data))
		}
	})
}

func TestOnlyChangesToWhatSettingsRunAreHeld(t *testing.T) {
	l := newLab(t, `mkdir .claude; echo '{"hooks":{"a":"b"}}' > .claude/settings.json`)
	l.command(`echo '{"model":"x", "hooks":{"a":"b"}}' > .claude/settings.json`)
	l.command(`echo '{"hooks":{"a":"c"}}' > .claude/settings.json`, ".claude/settings.json")
	l.command(`mkdir -p x/.cursor; echo '{"hooks":{"a":"b"}}' > x/.cursor/hooks.json; chmod 0 x/.cursor/hooks.json x/.cursor`, "x/.cursor/hooks.json")
	l.user("chmod 700 x/.cursor")
}
