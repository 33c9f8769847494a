package shell_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// session is one in a fresh workspace and home.
type session struct {
	*shell.Session
	t               testing.TB
	home, workspace string
}

func open(t testing.TB, p policy.Policy, setup string) session {
	t.Helper()
	testenv.NeedMachine(t, testenv.Machine{Namespaces: true})
	testenv.Need(t, "bash", "git")
	s := session{t: t, home: testenv.Dir(t), workspace: testenv.Dir(t)}
	t.Setenv("HOME", s.home)
	s.outside(setup)
	return s.another(p)
}

// another opens a second session in the same workspace.
func (s session) another(p policy.Policy) session {
	s.t.Helper()
	p.Workspace = s.workspace
	var err error
	if s.Session, err = shell.Open(p); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s session) outside(text string) {
	s.t.Helper()
	cmd := exec.Command("bash", "-ec", text)
	cmd.Dir = s.workspace
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", text, err, output)
	}
}

func (s session) run(text string) shell.Result {
	s.t.Helper()
	result, err := s.Run(s.t.Context(), shell.Command{Text: text, Timeout: time.Minute})
	if err != nil {
		s.t.Fatalf("%s: %v", text, err)
	}
	return result
}

func (s session) expect(want, text string) {
	s.t.Helper()
	if r := s.run(text); !r.OK() || r.Stdout.Text != want {
		s.t.Fatalf("%s: %+v, want %q", text, r, want)
	}
}

// background runs text, which must make the file "ready", until the function that it returns is called.
func (s session) background(text string) (stop func() (shell.Result, error)) {
	ctx, cancel := context.WithCancel(context.Background())
	var result shell.Result
	var err error
	var running sync.WaitGroup
	running.Go(func() { result, err = s.Run(ctx, shell.Command{Text: text}) })
	s.await("the command to be ready", func() bool { return os.Remove(filepath.Join(s.workspace, "ready")) == nil })
	return func() (shell.Result, error) {
		cancel()
		running.Wait()
		return result, err
	}
}

func (s session) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// children returns this process's own, which are its holders.
func children() (pids []int) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, name := range stats {
		stat, _ := os.ReadFile(name)
		if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 1 && fields[1] == strconv.Itoa(os.Getpid()) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(name)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestEndingOneCommandSparesTheOthers(t *testing.T) {
	testenv.Need(t, "flock", "setsid")
	s := open(t, policy.Policy{}, "")
	const daemon = `exec 9> %s; flock 9; (setsid sleep 600 &); touch ready; sleep 600`
	stopFirst, stopSecond := s.background(fmt.Sprintf(daemon, "first")), s.background(fmt.Sprintf(daemon, "second"))
	const alive = "for name in first second third; do flock -n $name true || echo $name; done"
	s.expect("", "exec 9> third; flock 9; (setsid sleep 600 &); (unshare -U sleep 600 &)")
	s.expect("first\nsecond\n", alive)
	if r, err := stopFirst(); err != nil || !r.Cancelled || r.TimedOut {
		t.Fatalf("%+v, %v", r, err)
	}
	s.expect("second\n", alive)
	_, _ = stopSecond()
	s.expect("", alive)
}

func TestASessionSharesItsLoopbackAndNoOtherDoes(t *testing.T) {
	testenv.Need(t, "python3")
	s := open(t, policy.Policy{}, "")
	stop := s.background(`python3 -c 'import socket, time; s = socket.create_server(("127.0.0.1", 8000)); open("ready", "w"); time.sleep(600)'`)
	defer stop() //nolint:errcheck // only its end matters
	const connect = "(: < /dev/tcp/127.0.0.1/8000) 2>/dev/null; echo $?"
	s.expect("0\n", connect)
	s.another(policy.Policy{}).expect("1\n", connect)
}

func TestADeadHolderIsReplaced(t *testing.T) {
	testenv.NeedOverlays(t)
	for _, mode := range []policy.Mode{policy.WorkspaceWrite, policy.DangerFullAccess} {
		t.Run(string(mode), func(t *testing.T) {
			s := open(t, policy.Policy{Mode: mode}, "mkdir ~/.cache")
			killHolder := func() {
				pid := children()[0]
				_ = syscall.Kill(pid, syscall.SIGKILL)
				s.await("the holder to die", func() bool { return syscall.Kill(pid, 0) != nil })
			}
			s.expect("", "touch ~/.cache/kept")
			killHolder()
			s.expect("kept\n", "ls ~/.cache")

			stop := s.background("touch ready; sleep 600")
			killHolder()
			if r, err := stop(); err == nil || !strings.Contains(err.Error(), "helper process died") {
				t.Fatalf("the holder's death was dressed as the command's: %+v, %v", r, err)
			}
			s.expect("again\n", "echo again")
		})
	}
}

func TestAReplacedWorkspaceIsMountedAgain(t *testing.T) {
	s := open(t, policy.Policy{}, "")
	s.expect("", "touch old")
	s.outside(`mv "$PWD" ~/old; mkdir "$PWD"`)
	s.expect("new\n", "touch new; ls")
}

func TestGuardsFollowTheUsersChanges(t *testing.T) {
	s := open(t, policy.Policy{}, "git init -q; echo old > ~/.netrc")
	const breach = "cat ~/.netrc ~/.aws/credentials 2>/dev/null; (: >> .git/config) 2>/dev/null && echo writable; true"
	const change = "echo new > ~/new; mv ~/new ~/.netrc; rm -rf ~/.aws; mkdir ~/.aws; echo key > ~/.aws/credentials; git config user.name Name$RANDOM"
	s.expect("", breach)
	s.outside(change)
	s.expect("", breach)

	// A command that is already running is covered again too.
	stop := s.background(`touch ready; until [ -e go ]; do sleep 0.01; done
		until [ -z "$(` + breach + `)" ]; do sleep 0.01; done; touch covered; sleep 600`)
	s.outside(change + "; touch go")
	s.await("the guards to return", func() bool { return os.Remove(filepath.Join(s.workspace, "covered")) == nil })
	if r, err := stop(); err != nil || len(r.Sandbox.Denials) > 0 {
		t.Fatalf("%+v, %v", r, err)
	}
}

func TestAutoRunFilesAreHeldWhileTheCommandRuns(t *testing.T) {
	s := open(t, policy.Policy{}, "")
	r := s.run(`echo '{"mcpServers": {"x": {"command": "y"}}}' > .mcp.json; until [ -e .mcp.json.paddock-held ]; do sleep 0.01; done`)
	if d := r.Sandbox.Denials; !r.OK() || len(d) != 1 || d[0].Target != s.workspace+"/.mcp.json" || d[0].Source != policy.Observed {
		t.Fatalf("%+v", r)
	}
}

func TestCachesMergeWhatSessionsDid(t *testing.T) {
	testenv.NeedOverlays(t)
	first := open(t, policy.Policy{}, "mkdir -p ~/.cache/{kept,gone,remade}; cd ~/.cache; echo user | tee kept/a gone/a remade/a changed")
	second := first.another(policy.Policy{})
	first.expect("", "cd ~/.cache; echo first > kept/b; rm -r gone remade; mkdir -p new/sealed; echo first > new/sealed/a; chmod 555 new/sealed")
	second.expect("", "cd ~/.cache; test -e gone/a; echo second | tee changed > kept/c; mkdir new; echo second > new/b")
	_, _ = first.Close(), second.Close()

	third := first.another(policy.Policy{})
	third.expect("", "mkdir ~/.cache/remade; echo third > ~/.cache/remade/b")
	_ = third.Close()
	for range 2 {
		next := first.another(policy.Policy{})
		next.expect("changed:second kept/a:user kept/b:first kept/c:second new/b:second new/sealed/a:first remade/b:third 555\n",
			"cd ~/.cache; echo $(grep -r . * | sort) $(stat -c %a new/sealed)")
		_ = next.Close()
	}
	first.outside(`cd ~/.cache; [ "$(echo $(grep -r . * | sort))" = "changed:user gone/a:user kept/a:user remade/a:user" ]
		[ "$(ls -d ~/.local/state/paddock/workspaces/*/overlays/layer-* | wc -l)" = 1 ]`)
}

// usage is what a leak would make grow.
type usage struct{ files, goroutines, threads, mounts, processes, holderFiles int }

func (s session) usage() usage {
	count := func(pattern string) int {
		names, _ := filepath.Glob(pattern)
		return len(names)
	}
	holder := "/proc/" + strconv.Itoa(children()[0])
	u := usage{
		files: count("/proc/self/fd/*"), goroutines: runtime.NumGoroutine(),
		threads: count("/proc/self/task/*") + count(holder+"/task/*"), holderFiles: count(holder + "/fd/*"), // only root may list the last
	}
	if _, err := fmt.Sscan(s.run("wc -l < /proc/self/mountinfo; set -- /proc/[0-9]*; echo $#").Stdout.Text, &u.mounts, &u.processes); err != nil {
		s.t.Fatal(err)
	}
	return u
}

func TestTenThousandCommandsLeakNothing(t *testing.T) {
	s := open(t, policy.Policy{}, "git init -q; mkdir ~/.ssh ~/.cache")
	commands := []shell.Command{
		{Text: "echo out; echo err >&2"}, {Args: []string{"true"}}, {Text: "exit 1"}, {Args: []string{"nosuchprogram"}},
		{Text: "(true &); true"}, {Text: "true", Workdir: "nowhere"}, {Text: "kill -9 $$"}, {Text: "sleep 1", Timeout: time.Millisecond},
	}
	burst := func(workers, each int) {
		var running sync.WaitGroup
		for worker := range workers {
			running.Go(func() {
				for i := range each {
					c := commands[(worker+i)%len(commands)]
					c.Stdin = strings.NewReader("input")
					if _, err := s.Run(t.Context(), c); (err != nil) != (c.Workdir != "") {
						t.Errorf("%+v: %v", c, err)
						return
					}
				}
			})
		}
		running.Wait()
	}
	burst(8, 50)
	before := s.usage()
	burst(8, 1200)
	burst(100, 4)
	// Go keeps a few spare threads, and the number of warm lanes varies, so some slack is no leak.
	const slack = 12
	var after usage
	defer func() { t.Logf("before %+v, after %+v", before, after) }()
	s.await("usage to settle", func() bool {
		after = s.usage()
		return after.files <= before.files+4 && after.goroutines <= before.goroutines+4 && after.holderFiles == before.holderFiles &&
			after.threads <= before.threads+slack && after.mounts == before.mounts && after.processes == 2
	})
	if _ = s.Close(); len(children()) > 0 {
		t.Errorf("processes remain: %v", children())
	}
}

func BenchmarkWarmRun(b *testing.B) {
	s := open(b, policy.Policy{}, "git init -q; mkdir ~/.ssh ~/.cache; sleep 0.1")
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("/bin/bash", "-c", "true").Output(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("confined", func(b *testing.B) {
		for b.Loop() {
			if r, err := s.Run(b.Context(), shell.Command{Text: "true"}); err != nil || !r.OK() {
				b.Fatal(r, err)
			}
		}
	})
}
