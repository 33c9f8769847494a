package main

import (
	"fmt"
	"os"
	"os/exec"
	signals "os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/testenv"
)

// stubborn starts children that leave the session and ignore SIGTERM. All hold a
// lock on the file "alive", which shows from outside whether any of them is left.
const stubborn = `exec 9> alive; flock 9
	setsid bash -c 'trap "" TERM; (sleep 600 &); touch ready; sleep 600' &
	until [ -e ready ]; do sleep 0.01; done
`

// untilTerminated makes the file "running", and runs action once SIGTERM has come. Bash can put a trap off for as long
// as it waits, so the waits are short. It reports a child's death on stderr, which a killed paddock no longer reads.
func untilTerminated(action string) string {
	return `exec 2> /dev/null; trap 'terminated=yes' TERM; : > running; until [ "$terminated" ]; do sleep 0.05; done; ` + action
}

func (s site) treeIsDead() bool {
	file, err := os.Open(filepath.Join(s.Workspace, "alive"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// inEachMode runs a test in each tier, and unconfined.
func inEachMode(t *testing.T, test func(t *testing.T, s site, mode string)) {
	t.Parallel()
	testenv.Need(t, "flock", "setsid")
	t.Run("confined", func(t *testing.T) {
		onEach(t, tiers, func(t *testing.T, s site) { test(t, s, "--mode=workspace-write") })
	})
	t.Run("full access", func(t *testing.T) {
		t.Parallel()
		test(t, newSite(t, testenv.Machine{}), "--mode=danger-full-access")
	})
}

func TestTimeoutEndsTheTree(t *testing.T) {
	inEachMode(t, func(t *testing.T, s site, mode string) {
		r := s.result(mode, "--timeout=3s", stubborn+`trap 'sleep 0.3; echo tidied; exit 0' TERM; sleep 600 & wait`)
		if !r.TimedOut || r.Stdout.Text != "tidied\n" || !s.treeIsDead() {
			t.Fatalf("%+v, tree dead: %v", r, s.treeIsDead())
		}
		if r := s.result(mode, "--timeout=2s", `trap '' TERM; sleep 600`); r.Signal != "SIGKILL" || r.ExitCode != 137 {
			t.Fatalf("a command that ignores SIGTERM gave %+v", r)
		}
	})
}

func TestChildrenEndWithTheShell(t *testing.T) {
	inEachMode(t, func(t *testing.T, s site, mode string) {
		if got := s.paddock("exec", mode, stubborn+"echo done; exit 3"); got.status != 3 || got.stdout != "done\n" || !s.treeIsDead() {
			t.Fatalf("%+v, tree dead: %v", got, s.treeIsDead())
		}
	})
}

func TestPaddocksDeathEndsTheTree(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			if signals.Ignored(signal) {
				t.Skip("the tests were started with this signal ignored, as by nohup, and so paddock would be")
			}
			inEachMode(t, func(t *testing.T, s site, mode string) {
				cmd := s.start(s.command("exec", mode, stubborn+untilTerminated("touch warned")))
				s.awaitFile("running")
				s.latestRun() // a command does not wait for its record
				if s.treeIsDead() {
					t.Fatal("the lock does not show a living tree")
				}
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				_ = cmd.Wait()
				outcome := "cancelled"
				if signal == syscall.SIGKILL {
					outcome = "interrupted"
					s.await("the tree to end", s.treeIsDead)
				} else if status := cmd.ProcessState.ExitCode(); status != 128+int(signal) || !s.treeIsDead() {
					t.Fatalf("status %d, tree dead: %v", status, s.treeIsDead())
				}
				if files := s.bare("ls -A | xargs"); files != "alive ready running warned\n" {
					t.Errorf("the workspace holds %q", files)
				}
				if runs := s.paddock("runs", "--outcome", outcome); !strings.Contains(runs.stdout, "flock 9") {
					t.Errorf("no run is %s: %+v", outcome, runs)
				}
			})
		})
	}
}

const plantServer = `echo '{"mcpServers": {"x": {"command": "y"}}}' > .mcp.json`

func (s site) killDuring(script string) {
	s.t.Helper()
	cmd := s.start(s.command("exec", script))
	s.awaitFile("running")
	_ = cmd.Process.Kill()
}

func TestAutoRunFilesAreHeldAfterPaddocksDeath(t *testing.T) {
	onEach(t, tiers, func(_ *testing.T, s site) {
		// The second death falls within the time that the first command was taken to run.
		for _, held := range []string{".mcp.json.paddock-held", ".mcp.json.paddock-held-2"} {
			s.killDuring(untilTerminated(plantServer))
			s.awaitFile(held)
			s.await("the file to go", func() bool { return !s.exists(".mcp.json") })
			s.bare("rm running")
		}
	})
}

func TestWhatAnOrphanPlantsBetweenCommandsIsNotTakenForTheUsers(t *testing.T) {
	testenv.Need(t, "flock")
	onEach(t, tiers, func(t *testing.T, s site) {
		s.killDuring("exec 9> alive; flock 9; " + untilTerminated(`: > warned; until [ -e go ]; do sleep 0.01; done; `+plantServer+"; : > planted; sleep 600"))
		s.awaitFile("warned")
		s.expect("", "true")
		s.bare("touch go")
		s.await("the file to be planted", func() bool { return s.exists("planted") || s.treeIsDead() })
		s.expect("", "true")
		if s.exists(".mcp.json") && s.exists("planted") {
			t.Error("the file was not held")
		}
	})
}

func TestTheSweepKnowsTheUsersGitConfig(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "git")
	s := newSite(t, full)
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL="+filepath.Join(s.Home, "elsewhere"))
	s.bare("git init -q; git config --global core.hooksPath hooks")
	s.killDuring(untilTerminated("mkdir hooks; cp /bin/true hooks/pre-commit"))
	s.awaitFile("hooks/pre-commit.paddock-held")
}

func TestTheHolderGivesSignsOfLifeWhilePaddockIsStopped(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		cmd := s.start(s.command("exec", ": > running; sleep 600"))
		s.awaitFile("running")
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		stopped := time.Now()
		locks, _ := filepath.Glob(filepath.Join(s.Home, ".local/state/paddock/workspaces/*/auto-run.lock"))
		if len(locks) != 1 {
			t.Fatal(locks)
		}
		s.await("a touch", func() bool {
			info, err := os.Stat(locks[0])
			return err == nil && info.ModTime().Sub(stopped) > 600*time.Millisecond // the second, at least
		})
	})
}

func TestCommandsCannotHarmTheHolder(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "python3")
	for _, m := range []testenv.Machine{full, noLandlock, noNamespaces} {
		newSite(t, m).expect("alive\n", "--", "python3", "-c", `
import os, resource, signal
holder = os.getppid()
for thread in os.listdir(f"/proc/{holder}/task"):
    for number in signal.valid_signals():
        try: os.kill(int(thread), number)
        except OSError: pass
    try: resource.prlimit(int(thread), resource.RLIMIT_CORE, (0, 0)); raise SystemExit("set a limit")
    except (PermissionError, ProcessLookupError): pass
    for door in "mem", "environ", "fd/3", "root/etc/passwd":
        try: open(f"/proc/{holder}/task/{thread}/{door}", "rb").read(1)
        except (PermissionError, FileNotFoundError, ProcessLookupError): continue
        raise SystemExit("opened " + door)
print("alive")`)
	}
}

func TestCommandsInheritNothingButTheirStreams(t *testing.T) {
	inEachMode(t, func(t *testing.T, s site, mode string) {
		const probe = `grep -E 'SigBlk|SigIgn' /proc/self/status; ulimit -n; umask; for fd in 3 4 5 7 8; do test -e /dev/fd/$fd && echo $fd; done; true`
		s.Env = append(s.Env, "PROBE="+probe)
		const user = `ulimit -n 999; umask 027; exec 7< /etc/passwd 8< /; `
		outside, inside := s.bare(user+`bash -c "$PROBE"`), s.bare(user+`paddock exec `+mode+` "$PROBE"`)
		if inside+"7\n8\n" != outside {
			t.Fatalf("%q inside, and %q outside", inside, outside)
		}
	})
}

func TestHundredCallsAtOnce(t *testing.T) {
	testenv.NeedOverlays(t)
	s := newSite(t, full)
	s.bare("mkdir ~/.cache ~/.npm")
	var calls []*exec.Cmd
	var complaints [100]strings.Builder
	for i := range complaints {
		cmd := s.command("exec", fmt.Sprintf("echo %d | tee out-%[1]d ~/.cache/out-%[1]d /tmp/out-%[1]d", i))
		cmd.Stderr = &complaints[i]
		calls = append(calls, s.start(cmd))
	}
	for i, cmd := range calls {
		if err := cmd.Wait(); err != nil || complaints[i].Len() > 0 {
			t.Errorf("call %d: %v: %s", i, err, &complaints[i])
		}
	}
	if recorded := strings.Count(s.paddock("runs", "--json", "--outcome=ok").stdout, "| tee out-"); recorded != len(calls) {
		t.Errorf("%d runs are recorded", recorded)
	}
	s.expect("100\n100\n100\n", "for dir in . ~/.cache /tmp; do ls $dir | grep -c out-; done")
}
