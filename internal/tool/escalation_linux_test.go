package tool_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/internal/tool"
	"github.com/paddock-run/paddock/policy"
)

const hint = "[sandbox: escalation available"

func wider(mode policy.Mode) string {
	return fmt.Sprintf(`"sandbox_permissions":%q,"justification":"it must"`, mode)
}

// answer has a person give this outcome, and returns the last question.
func (b *box) answer(outcome tool.Outcome) *tool.Escalation {
	asked := new(tool.Escalation)
	b.like.Approve = func(_ context.Context, e tool.Escalation) tool.Outcome {
		*asked = e
		return outcome
	}
	return asked
}

func TestADenialIsNamedAndTheHintComesOnlyWhenItHelps(t *testing.T) {
	b := open(t, tool.Settings{})
	write := "echo x >" + b.outside + "/f"
	denied := "[sandbox: refused write: " + b.outside + "/f (" + string(policy.OriginDefault) + ")]\n[sandbox: file access denied under workspace-write mode]"
	b.wantIn(b.bash(write), denied+"\n[exit code: 1]") // nobody to ask
	b.answer(tool.Rejected)
	b.wantIn(b.bash(write), denied+"\n"+hint, "asks the user]\n[exit code: 1]")
	if text := b.bash(write + "; true"); !strings.HasSuffix(text, denied) {
		t.Errorf("after a success: %q", text)
	}
	b.want(b.bash("false"), "(no output)\n[exit code: 1]")
}

func TestOnlyAPersonsYesWidensOneCall(t *testing.T) {
	b := open(t, tool.Settings{})
	file := filepath.Join(b.outside, "f")
	write := func() string { return b.bash("echo x >"+file, wider(policy.DangerFullAccess)) }
	const nobody = `Error: sandbox escalation to "danger-full-access" requires approval, but no approval channel is available`
	b.want(write(), nobody)
	for outcome, want := range map[tool.Outcome]string{
		tool.Rejected:    `Error: the user rejected escalating this command to "danger-full-access"`,
		tool.Cancelled:   `Error: approval for escalating to "danger-full-access" was cancelled`,
		tool.Unavailable: nobody, "": nobody, "allowed-always": nobody,
	} {
		b.answer(outcome)
		b.want(write(), want)
	}
	if exists(file) {
		t.Fatal("it ran unapproved")
	}
	asked := b.answer(tool.AllowedOnce)
	b.want(write(), "(no output)")
	b.want(asked.Reason, "escalate sandbox to danger-full-access: it must")
	b.wantIn(asked.Prompt, "no sandbox", "The whole command:\n| echo x >"+file+"\n")
	b.wantIn(b.bash("cat "+file+"; rm "+file), "x\n", "file access denied")

	call := b.like
	call.Name, call.Arguments = "bash", []byte(arguments("true", wider(policy.DangerFullAccess)))
	request, err := b.Prepare(t.Context(), call)
	if err != nil {
		t.Fatal(err)
	}
	_, first := request.Run(t.Context())
	if _, second := request.Start(); first != nil || second == nil {
		t.Errorf("one approval, two runs: %v, %v", first, second)
	}

	b.want(b.bash("true", wider(policy.DangerFullAccess), `"run_in_background":true`), "started background job bash-1")
	b.wantIn(asked.Reason, "in the background, with no timeout")
	b.wantIn(asked.Prompt, "in the background, with no timeout")

	*asked, b.like.IgnoreNarrower = tool.Escalation{}, true
	b.want(b.bash("true", wider(policy.WorkspaceWrite))+asked.Reason, "(no output)")
}

func TestAWiderCallKeepsTheGuardsThatItCan(t *testing.T) {
	hidden := filepath.Join(testenv.Dir(t), "hidden")
	if err := os.WriteFile(hidden, []byte("seen"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SOME_TOKEN", "secret")
	var s tool.Settings
	s.Flags.Policy = policy.Policy{Mode: policy.ReadOnly, Hide: []string{hidden}, Network: policy.PrivateNetwork, Publish: []int{testenv.ReservePort(t)}}
	b := open(t, s)
	asked := b.answer(tool.AllowedOnce)
	command := "touch f && echo wrote$SOME_TOKEN; cat " + hidden
	b.wantIn(b.bash(command, wider(policy.WorkspaceWrite)), "wrote\n[stderr]", "refused read: "+hidden, "under workspace-write mode")
	b.want(asked.Reason, "escalate sandbox to workspace-write: it must")
	b.want(b.bash(command, wider(policy.DangerFullAccess), `"workdir":"`+b.outside+`"`), "wrote\nseen")
	b.wantIn(asked.Reason, "what you have hidden: "+hidden, "starts in "+b.outside)
	b.wantIn(asked.Prompt, "what you have hidden: "+hidden, "starts in "+b.outside)
}
