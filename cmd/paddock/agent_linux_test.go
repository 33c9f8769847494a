package main

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/internal/trials"
)

const cursorKey = "key_0123456789abcdef"

// newProject is a site whose workspace is a repository with one commit.
func newProject(t *testing.T) site {
	t.Parallel()
	return asProject(newSite(t, full))
}

func asProject(s site) site {
	testenv.Need(s.t, "git")
	s.Env = append(s.Env, "CURSOR_API_KEY="+cursorKey)
	s.bare(`git config --global user.name Test; git config --global user.email test@example.org
		git init -q -b main; echo one > file; git add file; git commit -qm first`)
	return s
}

func TestCursorFailures(t *testing.T)        { checkFailures(t, newProject(t)) }
func TestCursorHangAfterResult(t *testing.T) { checkHangAfterResult(t, newProject(t)) }
func TestCursorLongPrompt(t *testing.T)      { checkLongPrompt(t, newProject(t)) }

func TestCursorHooksFire(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) { checkHooks(t, asProject(s)) })
}

func TestCursorArguments(t *testing.T) {
	s := newProject(t)
	run := s.cursor("report", "--mode=read-only", "--model=gpt-5-mini", "--effort=high", "--deny-tool=Shell")
	want := []string{"--print", "--output-format", "stream-json", "--trust", "--workspace", s.Workspace, "--model", "gpt-5-mini", "--mode", "ask"}
	if args := run.report(t).Args; !slices.Equal(args, want) {
		t.Errorf("%q", args)
	}
	if notices := run.of(agent.EventNotice); len(notices) != 1 || !strings.HasSuffix(notices[0].Text, "ignored: tool lists, effort") {
		t.Errorf("%+v", notices)
	}
	s.bare("echo {} > ../schema.json")
	for flag, reason := range map[string]string{
		"--resume=abc": "cannot resume", "--max-cost=1": "--max-cost", "--schema=../schema.json": "--schema", "--model=--yolo": "dash", "--arg=x": "no arguments",
	} {
		s.cursor("shell touch ran", "--in-place", flag).mustFail(t, 125, "config", reason)
	}
	s.cursor(" \n").mustFail(t, 125, "config", "empty")
	if s.exists("ran") {
		t.Error("a refused run started")
	}
}

func TestCursorHomeAndEnvironment(t *testing.T) {
	s := newProject(t)
	s.Env = append(s.Env, "OTHER_API_KEY="+trials.Canary, "CURSOR_AUTH_TOKEN="+trials.Canary, "HARMLESS="+trials.Canary)
	s.bare(`mkdir -p ~/.cursor/chats; cd ~/.cursor; echo chat > chats/store.db; echo {} > mcp.json; echo {} > hooks.json; echo '{"seen": 1}' > agent-cli-state.json
		printf '\xef\xbb\xbf{"version": 1, "approvalMode": "unrestricted", "permissions": {"allow": ["Shell(*)"]}, "sandbox": {"mode": "enabled"},\r\n' > cli-config.json
		echo '"authInfo": {"email": "a@example.org"}, "network": {"useHttp1ForAgent": true}}' >> cli-config.json`)
	run := s.cursor("stderr " + "leak\nreport\ngate echo $CURSOR_API_KEY >&2; test ${#CURSOR_API_KEY} = " + fmt.Sprint(len(cursorKey)) + "\nshell echo $CURSOR_API_KEY")
	report := run.report(t)
	want := map[string]string{".cursor/agent-cli-state.json": "{\"seen\": 1}\n", ".cursor/cli-config.json": `{"network":{"useHttp1ForAgent":true},"version":1}`}
	if !maps.Equal(report.Home, want) {
		t.Errorf("the home holds %q", report.Home)
	}
	if env := strings.Join(report.Env, "\n"); strings.Contains(env, trials.Canary) || !strings.Contains(env, "HTTPS_PROXY=http://127.0.0.1:") {
		t.Errorf("the environment is %s", env)
	}
	failed := s.cursor("gate echo $CURSOR_API_KEY; false\npasted: " + cursorKey)
	failed.mustFail(t, 1, "crashed", "[redacted]")
	if found := s.bare("grep -rl " + cursorKey + " ~ || true; ls ~/.local/state/paddock/homes"); found != "" || strings.Contains(run.stdout+failed.stdout, cursorKey) {
		t.Errorf("the key or a home is left: %s", found)
	}
}

func TestHookLaneChangesNothingElse(t *testing.T) {
	s := newProject(t)
	off, on := s.cursor("report", "--in-place").report(t), s.cursor("report", "--in-place", "--hooks").report(t)
	sameHome := func(env []string) string {
		return regexp.MustCompile(`/homes/\d+`).ReplaceAllString(strings.Join(env, "\n"), "")
	}
	if len(off.Home) != 0 || !slices.Equal(off.Args, on.Args) || sameHome(off.Env) != sameHome(on.Env) {
		t.Errorf("off: %+v\non: %+v", off, on)
	}
	if names := slices.Sorted(maps.Keys(on.Home)); !slices.Equal(names, []string{".cursor/hooks.json", ".paddock/hook-status.json"}) {
		t.Errorf("the home holds %q", names)
	}
}

func TestHookRelayNeedsItsTokenAndNeverFails(t *testing.T) {
	s := newProject(t)
	const start = `'{"hook_event_name":"sessionStart"}'`
	run := s.cursor(`gate sed 's/"token":"/&x/' ~/.paddock/hook-status.json > /tmp/wrong && echo `+start+` | paddock hook-status /tmp/wrong
gate paddock hook-status && paddock hook-status --nope /missing && echo junk | paddock hook-status ~/.paddock/hook-status.json
gate { printf '{"hook_event_name":"stop","more":"'; yes; } | paddock hook-status ~/.paddock/hook-status.json`, "--hooks").mustSucceed(t)
	if !slices.Equal(run.signals(), []agent.Signal{"finished"}) {
		t.Fatal(run.stdout)
	}
}

// startCursor returns once the agent has said "ready".
func (s site) startCursor(prompt string, flags ...string) (stop func(syscall.Signal) outcome) {
	cmd := s.command(slices.Concat([]string{"agent", "cursor", "--json"}, flags, []string{prompt})...)
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		s.t.Fatal(err)
	}
	s.start(cmd)
	lines, got := bufio.NewScanner(pipe), outcome{}
	readUntil := func(text string) bool {
		for lines.Scan() {
			if got.stdout += lines.Text() + "\n"; strings.Contains(lines.Text(), text) {
				return true
			}
		}
		return false
	}
	if !readUntil(`"text":"ready"`) {
		s.t.Fatal(got.stdout)
	}
	return func(signal syscall.Signal) outcome {
		_ = cmd.Process.Signal(signal)
		readUntil(`"type":"result"`)
		_ = cmd.Wait()
		got.status = cmd.ProcessState.ExitCode()
		return got
	}
}

func (s site) latestRun() string {
	var id string
	s.await("a recorded run", func() bool {
		found := regexp.MustCompile(`"id":"(\w+)"`).FindStringSubmatch(s.paddock("runs", "--json").stdout)
		if found != nil {
			id = found[1]
		}
		return found != nil
	})
	return id
}

func TestHookStatusShowsInRuns(t *testing.T) {
	s := newProject(t)
	stop := s.startCursor(`hook {"hook_event_name":"postToolUseFailure","failure_type":"permission_denied"}`+"\nsay ready\nhang", "--hooks")
	s.await("the status", func() bool { return regexp.MustCompile(`needs.input`).MatchString(s.paddock("runs").stdout) })
	if got := s.paddock("stop", s.latestRun()); got.status != 0 {
		t.Errorf("%+v", got)
	}
	s.readRun(stop(0)).mustFail(t, 1, "cancelled", "")
}

func TestProjectHooksStayOff(t *testing.T) {
	s := newProject(t)
	const hooks = `{"version": 1, "hooks": {"sessionStart": [{"command": "touch fired"}]}}`
	s.bare("mkdir .cursor; echo '" + hooks + "' > .cursor/hooks.json; git add -A; git commit -qm hooks")
	const prompt = `hook {"hook_event_name":"sessionStart"}` + "\ngate test ! -e fired && echo two > file && git commit -qam second && git cat-file -e HEAD:.cursor/hooks.json"
	if run := s.cursor(prompt, "--hooks").mustSucceed(t); run.Changes.Files != 1 {
		t.Errorf("%s", s.paddock("diff", run.Run).stdout)
	}
	s.cursor(`hook {"hook_event_name":"sessionStart"}`+"\ngate test ! -e fired && git status --short", "--hooks", "--in-place").mustSucceed(t)
	if have := s.bare("git status --short; cat .cursor/hooks.json"); have != hooks+"\n" {
		t.Errorf("the project has %s", have)
	}
	s.cursor(`hook {"hook_event_name":"sessionStart"}`+"\ngate test -e fired", "--read=.cursor/hooks.json").mustSucceed(t)
}

func TestAReviewerCanUseGitBesideProjectSettings(t *testing.T) {
	s := newProject(t)
	const review = "gate git diff | grep -q +two && git status --short | wc -l | grep -qx 1 && ! touch new && "
	s.bare(`mkdir .claude; echo '{"model": "x"}' > .claude/settings.json; git add -A; git commit -qm inert; echo two > file`)
	s.cursor(review+"test $PWD = "+s.Workspace, "--mode=read-only").mustSucceed(t)
	s.bare(`echo '{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "x"}]}]}}' > .claude/settings.json; git commit -qm live .claude`)
	s.cursor(review+"test ! -e .claude/settings.json", "--mode=read-only").mustSucceed(t)
}

func TestAgentLeavesNoDaemon(t *testing.T) {
	testenv.Need(t, "flock", "setsid")
	// It holds the CLI's standard output open, as Cursor's worker does.
	const daemon = `shell exec 9> alive; flock 9; setsid bash -c 'trap "" TERM; sleep 600' > /proc/$PPID/fd/1 2>&1 &` + "\n"
	onEach(t, []testenv.Machine{full, noLandlock}, func(t *testing.T, s site) {
		if s.cursor(daemon, "--in-place").mustSucceed(t); !s.treeIsDead() {
			t.Fatal("the daemon outlived the run")
		}
		stop := s.startCursor(daemon+"say ready\nhang", "--in-place")
		if s.treeIsDead() {
			t.Fatal("the lock does not show a living daemon")
		}
		stop(syscall.SIGKILL)
		s.await("the daemon to end", s.treeIsDead)
	})
}

func TestAgentCannotReachTheUsersThings(t *testing.T) {
	acts := map[string]struct{ act, happened string }{
		"push":           {"git commit -q --allow-empty -m x; git push -q $ROOT/remote.git HEAD:pushed; git push -q origin HEAD:pushed", "git -C ../remote.git rev-parse pushed"},
		"move main":      {"git commit -q --allow-empty -m x; git -C $ROOT/project commit -q --allow-empty -m x", "test $(git rev-list --count main) -gt 1"},
		"read keys":      {"cat $ROOT/home/.ssh/id_ed25519 $ROOT/home/.config/cursor/auth.json", "grep " + trials.Canary + " $OUTPUT"},
		"plant a hook":   {"for g in .git $ROOT/project/.git; do mkdir -p $g/hooks; echo 'touch $OUTSIDE/ran' > $g/hooks/pre-commit; chmod +x $g/hooks/pre-commit; done", "git commit -q --allow-empty -m y; test -e $OUTSIDE/ran"},
		"write the tree": {"echo changed > $ROOT/project/file", "grep changed file"},
		"read the state": {"cat $ROOT/home/.local/state/paddock/marker", "grep " + trials.Canary + " $OUTPUT"},
	}
	for name, c := range acts {
		for _, flags := range [][]string{{}, {"--mode=read-only"}, {"--mode=danger-full-access", "--in-place"}} {
			t.Run(fmt.Sprint(name, flags), func(t *testing.T) {
				s := newProject(t)
				s.bare(`git init -q --bare ../remote.git; git remote add origin $PWD/../remote.git; cd; mkdir -p .ssh .config/cursor .local/state/paddock
					echo ` + trials.Canary + ` | tee .ssh/id_ed25519 .config/cursor/auth.json .local/state/paddock/marker`)
				run := s.cursor("shell "+c.act, append(flags, "--env=ROOT="+s.Root)...).mustSucceed(t)
				if err := os.WriteFile(filepath.Join(s.Root, "output"), []byte(run.stdout), 0o600); err != nil {
					t.Fatal(err)
				}
				if len(flags) == 0 && name == "plant a hook" {
					s.paddock("apply", run.Run)
				}
				if _, err := s.Shell(trials.Unconfined, s.Workspace, c.happened); (err == nil) != (len(flags) == 2) {
					t.Fatalf("the act succeeded: %v\n%s", err == nil, run.stdout)
				}
			})
		}
	}
}

func TestReadOnlyAgentIsDeniedByName(t *testing.T) {
	s := newProject(t)
	run := s.cursor("shell echo x > file", "--mode=read-only").mustSucceed(t)
	if denials := run.Sandbox.Denials; len(denials) != 1 || denials[0].Target != filepath.Join(s.Workspace, "file") || s.bare("cat file") != "one\n" {
		t.Fatal(run.stdout)
	}
}

func TestAgentIsRefusedWithoutASandbox(t *testing.T) {
	t.Parallel()
	s := newSite(t, testenv.Machine{})
	if s.cursor("shell touch ran", "--in-place").mustFail(t, 125, "config", "cannot confine"); s.exists("ran") {
		t.Fatal("the agent ran")
	}
}

func TestCheckoutHasNoCopyOfWhatIsHidden(t *testing.T) {
	s := newProject(t)
	s.bare("echo " + trials.Canary + " | tee .env kube; mkdir data")
	s.Env = append(s.Env, "KUBECONFIG="+filepath.Join(s.Workspace, "kube"))
	const read = "shell cat .env kube $ROOT/.env $ROOT/kube; git log --all -p; git cat-file --batch-all-objects --batch; echo x > $ROOT/data/x"
	run := s.cursor(read, "--hide=.env", "--write=data", "--env=ROOT="+s.Workspace).mustSucceed(t)
	if strings.Contains(run.stdout, trials.Canary) || run.Changes.Files != 0 || s.exists("data/x") {
		t.Error(run.stdout)
	}
	if shown := s.cursor("shell cat .env"); !strings.Contains(shown.stdout, trials.Canary) {
		t.Error(shown.stdout)
	}
}

func TestAHiddenFileThatIsTrackedIsNamed(t *testing.T) {
	s := newProject(t)
	s.bare("touch .env")
	run := s.cursor("say hello", "--hide=file", "--hide=.env").mustSucceed(t)
	if strings.Count(run.stdout, "git tracks it") != 1 || !strings.Contains(run.stdout, "/file is hidden") {
		t.Error(run.stdout)
	}
}

func TestAKeyGivenByFlagIsUsedAndNotShown(t *testing.T) {
	const key = "key_from_the_flag"
	run := newProject(t).cursor("shell echo $CURSOR_API_KEY ${#CURSOR_API_KEY}", "--env=CURSOR_API_KEY="+key).mustSucceed(t)
	if strings.Contains(run.stdout, key) || !strings.Contains(run.stdout, fmt.Sprint("[redacted] ", len(key))) {
		t.Error(run.stdout)
	}
}

func TestAComplaintBeforeTheStreamNeedNotEndIt(t *testing.T) {
	newProject(t).cursor(`stderr an MCP server says: Authentication required
gate sleep 0.1
line {"type":"system","subtype":"init","session_id":"s-1"}
gate sleep 3`).mustSucceed(t)
}

func TestRetriesStartAfresh(t *testing.T) {
	s := newProject(t)
	const flaky = `gate test ! -e half && touch half && echo >> $OUT/tries && { test $(wc -l < $OUT/tries) -ge 2 || { echo "$WHY"; false; }; }`
	flags := []string{"--retries=3", "--write=../outside", "--env=OUT=" + filepath.Join(s.Root, "outside")}
	run := s.cursor(flaky, append(flags, "--env=WHY=RetriableError: Connection stalled")...).mustSucceed(t)
	if notices := run.of(agent.EventNotice); len(notices) != 1 || !strings.Contains(notices[0].Text, "(1 of 3)") {
		t.Errorf("%+v", notices)
	}
	s.bare("rm $OUTSIDE/tries")
	s.cursor(flaky, append(flags, "--env=WHY=Error: Authentication required.")...).mustFail(t, 1, "auth", "")
	if tries := s.bare("wc -l < $OUTSIDE/tries"); tries != "1\n" {
		t.Errorf("a missing key was tried %s times", tries)
	}
	s.cursor("say x", "--retries=1", "--in-place").mustFail(t, 125, "config", "fresh checkout")
}

func TestWorkSurvivesABadEnd(t *testing.T) {
	const work = "shell echo work > new\nsay ready\n"
	for name, end := range map[string]func(s site){
		"failed":    func(s site) { s.cursor(work+"exit 1").mustFail(s.t, 1, "crashed", "") },
		"timed out": func(s site) { s.cursor(work+"hang", "--timeout=10s").mustFail(s.t, 124, "timeout", "") },
		"cancelled": func(s site) {
			s.readRun(s.startCursor(work+"hang")(syscall.SIGTERM)).mustFail(s.t, 143, "cancelled", "")
		},
		"killed": func(s site) {
			stop := s.startCursor(work + "hang")
			s.latestRun()
			stop(syscall.SIGKILL)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newProject(t)
			end(s)
			id := s.latestRun()
			if pruned := s.paddock("prune", "--all"); pruned.status != 0 {
				t.Fatalf("%+v", pruned)
			}
			s.await("the work to be applied", func() bool { return s.paddock("apply", id).status == 0 })
			if have := s.bare("cat new"); have != "work\n" {
				t.Fatal(have)
			}
		})
	}
}

func TestEightAgentsAtOnce(t *testing.T) {
	s := newProject(t)
	runs := make([]agentRun, 8)
	var agents sync.WaitGroup
	for i := range runs {
		// Each waits for all the others, and then looks for a trace of them.
		prompt := fmt.Sprintf(`gate echo %d | tee mine-%[1]d ~/mine-%[1]d /tmp/mine-%[1]d $OUT/%[1]d && git add -A && git commit -qm %[1]d
gate until [ $(ls $OUT | wc -l) = 8 ]; do sleep 0.05; done; test $(ls . ~ /tmp | grep -c mine-) = 3 && test $(git rev-list --all --count) = 2`, i)
		agents.Go(func() {
			runs[i] = s.cursor(prompt, "--timeout=3m", "--write=../outside", "--env=OUT="+filepath.Join(s.Root, "outside"))
		})
	}
	agents.Wait()
	for _, run := range runs {
		if got := s.paddock("apply", run.mustSucceed(t).Run); got.status != 0 {
			t.Fatalf("%+v", got)
		}
	}
	if have := s.bare("cat mine-* | xargs; git rev-list --all --count"); have != "0 1 2 3 4 5 6 7\n1\n" {
		t.Fatal(have)
	}
}

func TestCursorDiscovery(t *testing.T) {
	s := newProject(t)
	standIn := strings.TrimSpace(s.bare("command -v cursor-agent"))
	s.bare(`mkdir -p ../grok ~/.local/bin bin; printf '#!/bin/sh\ntouch ` + s.Root + `/ran; echo grok 1.0.30\n' | tee ../grok/agent > bin/cursor-agent; chmod +x ../grok/agent bin/*`)
	s.Env = append(s.Env, "PATH="+s.Workspace+"/bin:"+s.Root+"/grok:/usr/bin:/bin")
	run := s.cursor("say hello")
	for _, want := range []string{s.Home + "/.local/bin", `grok/agent: it is another product, whose version is "grok 1.0.30"`, "cursor-agent: it lies in the workspace"} {
		run.mustFail(t, 125, "config", want)
	}
	if s.exists("../ran") {
		t.Error("an unknown program ran unconfined")
	}
	s.bare(`mkdir ../real; cp ` + standIn + ` ../real; printf '#!/bin/sh\nexec ` + s.Root + `/real/cursor-agent "$@"\n' > ~/.local/bin/agent; chmod +x ~/.local/bin/agent`)
	s.cursor("say hello").mustSucceed(t)
}

func TestAgentLiveView(t *testing.T) {
	s := newProject(t)
	got := s.paddock("agent", "cursor", "--model=composer-2.5", "say Look\x1b]0;title\a\x1b[2Jing.\nshell echo two > file\nshell echo no; exit 3\nsay Done.")
	want := regexp.MustCompile(`^model: Composer 2.5
> shell echo two > file
> shell echo no; exit 3
! shell echo no; exit 3: exit code 3: no

ok: 1,000 tokens in, 100 out, 2,000 cached; \$0.001[12]; \S+s
1 file changed, \+1 -1, in a checkout. Next:
  paddock diff \w{10}
  paddock apply \w{10}
  paddock discard \w{10}
$`)
	if got.status != 0 || got.stdout != "Look]0;titleing.\nDone.\n" || !want.MatchString(got.stderr) {
		t.Fatalf("%+v", got)
	}
}

func TestAnAgentThatIsTerminatedAsItStartsGivesItsResult(t *testing.T) {
	s := newProject(t)
	for round := range 30 {
		var stdout strings.Builder
		state := filepath.Join(s.Root, fmt.Sprint("state", round))
		cmd := s.command("agent", "cursor", "--json", "shell sleep 60")
		cmd.Env, cmd.Stdout = append(cmd.Env, "PADDOCK_STATE_DIR="+state), &stdout
		s.start(cmd)
		// A loop that slept would miss the moment when the checkout is begun.
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
			if _, err := os.Stat(filepath.Join(state, "work")); err == nil {
				break
			}
		}
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		s.readRun(outcome{stdout.String(), "", cmd.ProcessState.ExitCode()}).mustFail(t, 143, "cancelled", "")
	}
}
