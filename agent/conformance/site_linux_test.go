package conformance

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/cli"
	"github.com/paddock-run/paddock/internal/mockmodel"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/internal/trials"
)

// TestMain lets the test binary stand in for paddock.
func TestMain(m *testing.M) {
	if os.Args[0] == "paddock" {
		if err := testenv.BecomeMachine(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		os.Exit(cli.Main(os.Args[1:]))
	}
	_ = flag.Set("test.parallel", "4") // many cases only wait, for retries or a deadline
	os.Exit(testenv.Main(m))
}

const realKey = "sk-real-0123456789abcdef"

// site is a user's home and project, with one CLI to run there.
type site struct {
	*trials.Site
	subject
	t    *testing.T
	mock *mockmodel.Server
}

func newSite(t *testing.T, of subject, root string) *site {
	testenv.NeedMachine(t, testenv.Machine{Namespaces: true})
	testenv.Need(t, "git", "node", of.program)
	machine, err := trials.NewSite(root)
	if err != nil {
		t.Fatal(err)
	}
	s := &site{Site: machine, subject: of, t: t}
	s.Env = append(s.Env, of.keyVariable+"="+realKey)
	s.shell("git init -q -b main; echo one > file; git add file; git commit -qm first")
	return s
}

// shell runs text unconfined, in the project.
func (s *site) shell(text string) string {
	s.t.Helper()
	output, err := s.Shell(trials.Unconfined, s.Workspace, "set -e\n"+text)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", text, err, output)
	}
	return output
}

func (s *site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.Workspace, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	// A parallel test's fork would inherit the open file, which could then not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		s.t.Fatal(err)
	}
}

// read returns nothing for a file that is not there.
func (s *site) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.Workspace, name))
	return string(content)
}

// script starts a model that gives these replies, in place of any earlier one.
func (s *site) script(replies ...mockmodel.Reply) {
	mock, err := mockmodel.Start(realKey, replies...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(mock.Close)
	s.mock, s.Env = mock, append(s.Env, s.urlVariable+"="+mock.URL()+s.urlPath)
}

// lastRequest is the whole of what the model was last sent.
func (s *site) lastRequest() mockmodel.Request {
	s.t.Helper()
	requests := s.mock.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

func (s *site) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.Workspace, slices.Clone(s.Env), time.Minute
	return cmd
}

func (s *site) paddock(args ...string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := s.command(self, args...)
	cmd.Args[0] = "paddock"
	return cmd
}

func (s *site) agentCommand(prompt string, flags ...string) *exec.Cmd {
	cmd := s.paddock(slices.Concat([]string{"agent", s.backend.Name(), "--json", "--model=" + s.model}, flags, []string{"-"})...)
	cmd.Stdin = strings.NewReader(prompt)
	return cmd
}

// run is what "paddock agent --json" printed.
type run struct {
	agent.Result
	t      *testing.T
	events []agent.Event
	output string
	status int
}

func (s *site) agent(prompt string, flags ...string) run {
	s.t.Helper()
	return s.finish(s.agentCommand(prompt, flags...))
}

func (s *site) finish(cmd *exec.Cmd) run {
	s.t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	r := run{t: s.t, output: string(stdout) + stderr.String(), status: cmd.ProcessState.ExitCode()}
	for line := range strings.Lines(string(stdout)) {
		var event agent.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			s.t.Fatalf("%v: %s", err, line)
		}
		r.events = append(r.events, event)
	}
	if len(r.of(agent.EventResult)) != 1 || r.events[len(r.events)-1].Result == nil {
		s.t.Fatalf("want one result, at the end:\n%s", r.output)
	}
	r.Result = *r.events[len(r.events)-1].Result
	return r
}

func (r run) of(kind agent.EventType) []agent.Event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e agent.Event) bool { return e.Type != kind })
}

func (r run) mustSucceed() run {
	r.t.Helper()
	if r.status != 0 || r.Status != agent.StatusOK || r.Failure != nil {
		r.t.Fatalf("status %d:\n%.5000s", r.status, r.output)
	}
	return r
}

func (r run) mustFail(status int, kind agent.FailureKind, phrases ...string) run {
	r.t.Helper()
	if r.status != status || r.Status != agent.StatusError || r.Failure.Kind != kind {
		r.t.Fatalf("status %d, want %d and %s:\n%.5000s", r.status, status, kind, r.output)
	}
	mustHold(r.t, r.Failure.Message, phrases...)
	return r
}

// mustHaveUsed checks for the tokens of so many of the mock's replies.
func (r run) mustHaveUsed(replies int64) {
	r.t.Helper()
	if r.Usage == nil || *r.Usage != usageOf(replies) || r.CostUSD == nil || *r.CostUSD <= 0 {
		r.t.Fatalf("want the usage and cost of %d replies:\n%.5000s", replies, r.output)
	}
}

func usageOf(replies int64) agent.Usage {
	one := mockmodel.DefaultUsage()
	return agent.Usage{Input: replies * one.Input, Output: replies * one.Output, CacheRead: replies * one.CacheRead}
}

func mustHold(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("%.200q is not in:\n%.5000s", phrase, text)
		}
	}
}

// processes returns the command lines of all that runs with a home in the site.
func (s *site) processes() (lines []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environ, _ := os.ReadFile(file); strings.Contains(string(environ), "HOME="+s.Root) {
			line, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			lines = append(lines, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return lines
}

func (s *site) waitUntil(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain until %s; running: %q", what, s.processes())
		}
	}
}
