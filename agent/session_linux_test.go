package agent_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/agent/cursor"
	"github.com/paddock-run/paddock/internal/standin"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/sandbox"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "--print" {
		standin.Main(os.Args[1:])
		return
	}
	os.Exit(testenv.Main(m))
}

func start(t *testing.T, backend agent.Backend, spec agent.Spec) *agent.Session {
	t.Helper()
	spec.Bin, _ = os.Executable()
	spec.Policy.Workspace = cmp.Or(spec.Policy.Workspace, testenv.Dir(t))
	session, err := agent.Start(t.Context(), backend, spec)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestFieldsWithNoFlagAreNamedAndLeftOut(t *testing.T) {
	session := start(t, cursor.Backend{}, agent.Spec{
		Prompt: "report", Schema: []byte(`{"title":"marker"}`), Budget: agent.NewBudget(1), PermissionMode: "marker",
		AllowTools: []string{"marker"}, Settings: []byte(`"marker"`), Effort: "marker",
	})
	if err := session.Send("more"); !errors.Is(err, agent.ErrNoFollowUp) {
		t.Errorf("Send gave %v", err)
	}
	notice := slices.Collect(session.Events())[0]
	result := session.Wait()
	if !strings.HasSuffix(notice.Text, "schema, budget, permission mode, tool lists, settings, effort") ||
		result.Failure != nil || !strings.Contains(result.Text, "--force") || strings.Contains(result.Text, "marker") {
		t.Fatalf("%+v\n%+v", notice, result)
	}
}

func TestHooksThatCannotBeInstalledOnlyWarn(t *testing.T) {
	session := start(t, cursor.Backend{}, agent.Spec{Prompt: "report", HookRelay: []string{filepath.Join(t.TempDir(), "gone")}})
	notice := slices.Collect(session.Events())[0]
	if result := session.Wait(); !notice.Warning || !strings.Contains(notice.Text, "OFF") || !strings.Contains(result.Text, `"Home":{}`) {
		t.Fatalf("%+v\n%+v", notice, result)
	}
}

func TestCancelEndsARunThatNobodyReads(t *testing.T) {
	session := start(t, cursor.Backend{}, agent.Spec{Prompt: strings.Repeat("say more\n", 50_000) + "hang"})
	session.Cancel()
	if result := session.Wait(); result.Failure.Kind != agent.FailureCancelled {
		t.Fatalf("%+v", result)
	}
}

func TestAfterExitWaitsForTheWholeTree(t *testing.T) {
	workspace, calls := testenv.Dir(t), 0
	spec := agent.Spec{Prompt: "shell (while :; do echo >> log; done) >/dev/null 2>&1 & until test -s log; do :; done", AfterExit: func() {
		before, _ := os.ReadFile(filepath.Join(workspace, "log"))
		time.Sleep(100 * time.Millisecond)
		if after, _ := os.ReadFile(filepath.Join(workspace, "log")); len(before) == 0 || len(after) != len(before) {
			t.Errorf("the log went from %d bytes to %d", len(before), len(after))
		}
		calls++
	}}
	spec.Policy.Workspace = workspace
	if result := start(t, cursor.Backend{}, spec).Wait(); result.Failure != nil || calls != 1 {
		t.Fatalf("%d calls before %+v", calls, result)
	}
	spec.Prompt = "hang"
	session := start(t, cursor.Backend{}, spec)
	if session.Cancel(); session.Wait().Failure == nil || calls != 1 {
		t.Fatalf("%d calls after a cancel", calls)
	}
}

func TestALimitThatEndsTheAgentIsNamed(t *testing.T) {
	testenv.Need(t, "perl")
	spec := agent.Spec{Prompt: "gate perl -e 'vec($x, 400e6, 8) = 1'", Policy: sandbox.Policy{Workspace: testenv.Dir(t), MaxMemory: 200e6}}
	spec.Bin, _ = os.Executable()
	session, err := agent.Start(t.Context(), cursor.Backend{}, spec)
	if errors.Is(err, sandbox.ErrCannotLimit) && os.Geteuid() != 0 {
		t.Skipf("an ordinary user has a cgroup only if one was delegated: %v", err)
	} else if errors.Is(err, sandbox.ErrCannotLimit) {
		testenv.Lacks(t, "%v", err)
	} else if err != nil {
		t.Fatal(err)
	}
	result := session.Wait()
	if result.Failure == nil || !strings.Contains(result.Failure.Message, "--max-memory") {
		t.Fatalf("%+v\n%+v", result.Failure, result.Sandbox)
	}
}

// parrot is a backend with follow-ups, whose program is cat. Each line that comes back ends a turn.
type parrot struct {
	cursor.Backend
	input io.Writer
	// gate, if there is one, holds up every turn until it is closed.
	gate chan struct{}
}

func (parrot) Capabilities() agent.Capabilities {
	return agent.Capabilities{FollowUp: true, Schema: true}
}
func (parrot) Find(context.Context, agent.Spec) (string, error) {
	return "/bin/cat", nil
}
func (p parrot) Prepare(agent.Launch) (agent.Plan, error) { return agent.Plan{Parser: &p}, nil }
func (p *parrot) Begin(input io.Writer)                   { p.input = input }
func (*parrot) Flush() []agent.Event                      { return nil }
func (p *parrot) Say(text string) {
	go func() {
		if p.gate != nil {
			<-p.gate
		}
		fmt.Fprintln(p.input, text)
	}()
}

func (*parrot) Parse(line string) []agent.Event {
	return []agent.Event{{Type: agent.EventText, Text: line}, agent.Ended(agent.Result{Text: line, Usage: &agent.Usage{Output: 1e6}})}
}

func TestConversation(t *testing.T) {
	gate := make(chan struct{})
	session := start(t, parrot{gate: gate}, agent.Spec{Prompt: "one", Model: "gpt-5", Conversation: true})
	said, err := "", session.Send("two") // during the first turn
	close(gate)
	for event := range session.Events() {
		if event.Idle {
			break
		}
		said += event.Text
	}
	err = errors.Join(err, session.Send("three"))
	if result := session.Wait(); err != nil || said != "onetwo" || result.Text != "three" || *result.CostUSD != 30 || result.Failure != nil {
		t.Fatalf("%v, %q, %+v", err, said, result)
	}
	if err := session.Send("four"); !errors.Is(err, agent.ErrEnded) {
		t.Fatal(err)
	}
}

func TestAnswersAreHeldToTheSchema(t *testing.T) {
	schema := []byte(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`)
	for answer, valid := range map[string]bool{`{"n":1}`: true, `{"n":"1"}`: false, `{}`: false, `prose`: false} {
		result := start(t, parrot{}, agent.Spec{Prompt: answer, Schema: schema}).Wait()
		if (result.Failure == nil) != valid || (string(result.Structured) == answer) != valid {
			t.Errorf("%s gave %+v", answer, result)
		}
	}
	for _, bad := range []string{`{`, `{"$ref":"https://example.org/s"}`, `{"$schema":"http://json-schema.org/draft-04/schema#"}`} {
		if err := (agent.Spec{Prompt: "x", Schema: []byte(bad)}).Validate(parrot{}); err == nil {
			t.Errorf("%s was taken for a schema", bad)
		}
	}
}
