package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/paddock-run/paddock/internal/cgroup"
	"github.com/paddock-run/paddock/internal/doctor"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
)

// Each load ends by itself, and is harmless unconfined.
const (
	// sixtyChildren prints how many children it could have at one time, after trying to raise its limit.
	sixtyChildren = `ulimit -u unlimited 2>/dev/null; ulimit -u 1000 2>/dev/null
		exec perl -e 'pipe R, W; for (1..60) { $p = fork // last; if (!$p) { close W; <R>; exit } $n++ } print $n; sleep($ARGV[0] // 0); close W; 1 while wait > 0'`
	// lastingChildren keeps them for a second, since without a cgroup paddock only counts from time to time.
	lastingChildren = sixtyChildren + " 1"
	// fourHogs holds 120 MB at one time, and only 30 in any one process. It prints how many lived to the end.
	fourHogs = `exec perl -e 'pipe R, W; for (1..4) { pipe A, B; if (!fork) { close W; vec($x, 30e6, 8) = 1; close B; <R>; exit } close B; <A> }
		close W; $n += !$? while wait > 0; print $n + 0'`
	// breakOut tries to raise each limit, and to move to each cgroup above its own.
	breakOut = `for dir in $(cat groups); do while [ -e $dir/cgroup.procs ]; do
			[[ $dir = */paddock.limits.* ]] && for file in pids.max memory.max memory.memsw.limit_in_bytes memory.limit_in_bytes; do
				[ -e $dir/$file ] && echo $((${#file} == 8 ? 1000 : 1 << 30)) > $dir/$file && echo raised
			done
			echo $$ > $dir/cgroup.procs && echo moved; [[ $dir = */paddock.limits.* ]] || break; dir=${dir%/*}
		done; done 2>/dev/null
		`
)

// needLimit checks the refusal of a limit that this user cannot have here, and reports whether it can be had.
func (s site) needLimit(flag string) bool {
	s.t.Helper()
	testenv.Need(s.t, "perl")
	got := s.paddock("exec", flag, "touch ran")
	if got.status == 0 {
		return true
	}
	if got.status != 125 || s.exists("ran") || !strings.Contains(got.stderr, "cannot limit") || !strings.Contains(got.stderr, "systemd-run") {
		s.t.Fatalf("a refusal must run nothing, and give the remedy: %+v", got)
	}
	if os.Geteuid() == 0 {
		testenv.Lacks(s.t, "this test needs cgroups: %s", got.stderr)
	}
	return false
}

func hit(r result, name policy.LimitName) string {
	for _, l := range r.Sandbox.Limits {
		if l.Name == name && l.Hit == nil {
			return "unknown"
		} else if l.Name == name {
			return strconv.FormatBool(*l.Hit)
		}
	}
	return "unset"
}

func TestTheLimitOnProcessesCountsTheTree(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		if !s.needLimit("--max-procs=20") {
			if strings.Contains(t.Name(), "/namespaces") {
				testenv.Lacks(t, "with user namespaces, an ordinary user needs only Linux 5.14")
			}
			return
		}
		if r := s.result(sixtyChildren); r.Stdout.Text != "60" || r.Sandbox.Limits != nil {
			t.Fatalf("with no limit: %+v", r)
		}
		if r := s.result("--max-procs=20", lastingChildren); r.Stdout.Text != "19" || hit(r, policy.LimitProcs) != "true" {
			t.Fatalf("%+v", r)
		}
		if r := s.result("--max-procs=70", lastingChildren); r.Stdout.Text != "60" || hit(r, policy.LimitProcs) == "true" {
			t.Fatalf("within the limit: %+v", r)
		}
		s.expect("alone\n", "--max-procs=1", "--", "echo", "alone")
	})
}

func TestAUserNamespaceIsNoWayOutOfTheLimit(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "unshare")
	s := newSite(t, full)
	if s.needLimit("--max-procs=20") {
		s.expect("19", "--max-procs=20", "--", "unshare", "-U", "bash", "-c", sixtyChildren)
	}
}

func TestTheLimitOnMemoryCountsTheTree(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		if !s.needLimit("--max-memory=80MB") {
			return
		}
		if r := s.result("--max-memory=300MB", fourHogs); r.Stdout.Text != "4" || hit(r, policy.LimitMemory) != "false" {
			t.Fatalf("within the limit: %+v", r)
		}
		got := s.paddock("exec", "--max-memory=80MB", fourHogs)
		if got.status != 0 || got.stdout > "2" || !strings.Contains(got.stderr, "hit the limit of 80MB of memory") {
			t.Fatalf("%+v", got)
		}
		r := s.result("--max-memory=20MB", "--", "perl", "-e", "vec($x, 60e6, 8) = 1")
		if r.Signal != "SIGKILL" || hit(r, policy.LimitMemory) != "true" {
			t.Fatalf("%+v", r)
		}
		if stored := s.paddock("runs", "--json", r.ID); !strings.Contains(stored.stdout, `{"name":"max_memory","max":20000000,"hit":true}`) {
			t.Fatalf("the record says %+v", stored)
		}
		if r := s.result("--max-memory=80MB", "kill -KILL $$"); r.Signal != "SIGKILL" || hit(r, policy.LimitMemory) != "false" {
			t.Fatalf("a kill passed for the limit: %+v", r)
		}
	})
}

// startLimited starts a command that waits for the file "go", and returns the folders of its cgroups.
func (s site) startLimited(then string) (paddock *exec.Cmd, groups []string) {
	s.t.Helper()
	paddock = s.start(s.command("exec", "--max-procs=20", "--max-memory=80MB",
		"grep -o '/.*paddock.limits.*' /proc/self/cgroup > own; touch running; until [ -e go ]; do sleep 0.05; done\n"+then))
	s.awaitFile("running")
	points, _ := cgroup.MountPoints()
	for path := range strings.FieldsSeq(s.bare("cat own")) {
		for _, point := range points {
			if _, err := os.Stat(point + path); err == nil {
				groups = append(groups, point+path)
			}
		}
	}
	if err := os.WriteFile(filepath.Join(s.Workspace, "groups"), []byte(strings.Join(groups, " ")), 0o600); err != nil || groups == nil {
		s.t.Fatal("the command is in no cgroup of paddock's", err)
	}
	return paddock, groups
}

func allRemoved(groups []string) bool {
	for _, group := range groups {
		if _, err := os.Stat(filepath.Dir(group)); err == nil {
			return false
		}
	}
	return true
}

func TestACommandCannotChangeItsCgroup(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		if !s.needLimit("--max-memory=80MB") {
			return
		}
		paddock, groups := s.startLimited("exec > tried\n" + breakOut + "touch done; until [ -e end ]; do sleep 0.05; done")
		s.bare("touch go")
		s.awaitFile("done")
		if got := s.bare("cat tried"); got != "" {
			t.Errorf("the command %s", got)
		}
		// The same text works unconfined, on the command's own groups.
		own := strings.Replace(breakOut, "dir=${dir%/*}", "break", 1)
		if got := s.bare("set +e\n" + own + "true"); !strings.Contains(got, "raised") || !strings.Contains(got, "moved") {
			t.Errorf("unconfined, it only %q", got)
		}
		s.bare("touch end")
		if err := paddock.Wait(); err != nil || !allRemoved(groups) {
			t.Errorf("%v; are %v removed?", err, groups)
		}
		s.refuses("could change their cgroup", "--max-memory=80MB", "--write", filepath.Dir(filepath.Dir(groups[0])), "true")
	})
}

func childNamed(t *testing.T, parent int, name string) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if line, _ := os.ReadFile("/proc/" + child + "/cmdline"); strings.HasPrefix(string(line), name) {
				pid, _ := strconv.Atoi(child)
				pids = append(pids, pid)
			}
		}
	}
	if pids == nil {
		t.Fatalf("paddock has no %s", name)
	}
	return pids
}

func TestNoCgroupOutlivesAKill(t *testing.T) {
	for _, victims := range []string{"paddock", "holder", "holder paddock", "janitor paddock"} {
		t.Run(victims, func(t *testing.T) {
			onEach(t, []testenv.Machine{full, noNamespaces}, func(t *testing.T, s site) {
				if !s.needLimit("--max-memory=80MB") {
					return
				}
				paddock, groups := s.startLimited("setsid sleep 60 & sleep 0.2; touch spread; sleep 60")
				s.bare("touch go")
				s.awaitFile("spread")
				var pids []int
				for victim := range strings.FieldsSeq(victims) {
					if victim == "paddock" {
						pids = append(pids, paddock.Process.Pid)
					} else {
						pids = append(pids, childNamed(t, paddock.Process.Pid, "paddock-"+victim)...)
					}
				}
				for _, pid := range pids {
					_ = syscall.Kill(pid, syscall.SIGKILL)
				}
				_ = paddock.Wait()
				s.await("the cgroups to go", func() bool {
					if strings.Contains(victims, "janitor") { // then it falls to the next call
						s.expect("", "--max-procs=20", "--max-memory=80MB", "true")
					}
					return allRemoved(groups)
				})
			})
		})
	}
}

func TestLimitsThatCannotHoldAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	s.refuses("a command could lift the limit", "--mode=danger-full-access", "--max-procs=20", "true")
	s.refuses("bad number of processes", "--max-procs=0", "true")
	s.refuses("has no unit", "--max-memory=512", "true")
	s.bare(`mkdir -p ~/.config/paddock; echo 'max_procs = 20' > ~/.config/paddock/config.toml`)
	s.refuses("a command could lift the limit", "--mode=danger-full-access", "true")
	s.expect("", "--mode=danger-full-access", "--max-procs=none", "true")
	if s.needLimit("--max-procs=20") {
		s.expect("19", sixtyChildren)
	}
}

func TestDoctorSaysWhichLimitsCanBeHad(t *testing.T) {
	onEach(t, []testenv.Machine{full, noNamespaces}, func(t *testing.T, s site) {
		var report doctor.Report
		if got := s.paddock("doctor", "--json"); json.Unmarshal([]byte(got.stdout), &report) != nil || len(report.Limits) != 2 {
			t.Fatalf("%+v", got)
		}
		for i, value := range []string{"20", "80MB"} {
			limit, want := report.Limits[i], doctor.Missing
			if s.paddock("exec", limit.Flag, value, "true").status == 0 {
				want = doctor.Holds
			}
			if limit.Status != want || (limit.Reason == "") != (want == doctor.Holds) {
				t.Errorf("%+v, want %s", limit, want)
			}
		}
	})
}

func TestAnAgentRunsUnderTheLimits(t *testing.T) {
	s := newProject(t)
	if s.needLimit("--max-procs=200") {
		forks := strings.NewReplacer("\n", "; ", "1..60", "1..200").Replace(lastingChildren)
		if run := s.cursor("shell "+forks, "--max-procs=200").mustSucceed(t); len(run.Sandbox.LimitsHit()) != 1 {
			t.Fatal(run.stdout)
		}
	}
}
