package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/paddock-run/paddock/policy"
)

// MaxPrompt is the longest prompt or message, in bytes.
const MaxPrompt = 16 << 20

var (
	// ErrNoResume means that the backend cannot continue an earlier session.
	ErrNoResume = errors.New("cannot resume a run")
	// ErrNoFollowUp means that the backend takes one prompt and no further message.
	ErrNoFollowUp = errors.New("takes no follow-up message")
	// ErrEnded means that a message came after the run had ended.
	ErrEnded = errors.New("the run has ended")
)

// Spec is what to run. Only Prompt must be set.
type Spec struct {
	Prompt string
	// Policy confines the agent and all that it starts. Its mode also tells the agent whether to write.
	Policy policy.Policy
	// Model is the agent's own id for a model. If empty, the agent chooses.
	Model string
	// System is added to the agent's instructions.
	System string
	// Timeout, if above zero, ends the run with [FailureTimeout].
	Timeout time.Duration

	// Bin names the agent's program, which is otherwise looked for. Args are for a backend that runs any program.
	Bin  string
	Args []string
	// Provider, for such a backend, is "anthropic", "openai" or "gemini": the API that the broker stands in for.
	Provider string

	// Home is a folder that keeps the agent's files for a later Resume. If empty, one is made and removed.
	Home string
	// Resume is the [Result.Session] of an earlier run, which had the same Home and workspace.
	Resume string
	// Conversation keeps the agent waiting for [Session.Send] after each turn, until [Session.Wait].
	Conversation bool

	// A backend whose [Capabilities] lack one of these leaves it out, and a warning names it.

	// Schema is a JSON Schema that the answer must match.
	Schema json.RawMessage
	// Budget ends the run with [FailureBudget] once it is spent. Runs may share one.
	Budget                *Budget
	Effort                string
	AllowTools, DenyTools []string
	PermissionMode        string
	// Settings is JSON in the agent's own format.
	Settings json.RawMessage
	// HookRelay, if set, turns hook events on. It is a program that calls [RelayHook] with one more argument.
	HookRelay []string

	// AllowFetch lets the model use tools that reach the web from the provider's side.
	AllowFetch bool
	// Prices adds to the built-in table, and overrules it.
	Prices Prices
	// ID becomes [Result.Run].
	ID string
	// Stderr, if not nil, gets the agent's standard error, less its key.
	Stderr io.Writer
	// AfterExit, if not nil, is called when the agent has left by itself and all that it started is dead.
	// It runs while the sandbox is taken down, and the result waits for it. An agent that is stopped gets no call.
	AfterExit func()
}

// Capabilities says which fields of a [Spec] a backend honours.
type Capabilities struct {
	FollowUp, Resume, Schema, Budget, Effort, ToolLists, PermissionMode, Settings, Hooks, Args bool
}

// Unsupported names the optional fields that are set and that the backend leaves out.
func (spec Spec) Unsupported(can Capabilities) (names []string) {
	for _, field := range []struct {
		name     string
		set, can bool
	}{
		{"schema", len(spec.Schema) > 0, can.Schema},
		{"budget", spec.Budget != nil, can.Budget},
		{"permission mode", spec.PermissionMode != "", can.PermissionMode},
		{"tool lists", len(spec.AllowTools)+len(spec.DenyTools) > 0, can.ToolLists},
		{"settings", len(spec.Settings) > 0, can.Settings},
		{"effort", spec.Effort != "", can.Effort},
		{"hooks", len(spec.HookRelay) > 0, can.Hooks},
	} {
		if field.set && !field.can {
			names = append(names, field.name)
		}
	}
	return names
}

// Validate reports what [Start] would refuse of the spec itself.
func (spec Spec) Validate(backend Backend) error {
	can := backend.Capabilities()
	switch {
	case spec.Resume != "" && !can.Resume:
		return fmt.Errorf("%s %w", backend.Name(), ErrNoResume)
	case spec.Conversation && !can.FollowUp:
		return fmt.Errorf("%s %w", backend.Name(), ErrNoFollowUp)
	case spec.Resume != "" && spec.Home == "":
		return errors.New("to resume a session, give the Home that it had")
	case len(spec.Args) > 0 && !can.Args:
		return fmt.Errorf("%s takes no arguments of its own", backend.Name())
	case spec.Provider != "" && !can.Args:
		return fmt.Errorf("%s has one provider, and takes no other", backend.Name())
	case spec.Timeout < 0:
		return fmt.Errorf("the timeout %v is negative", spec.Timeout)
	}
	// These become arguments, where a dash would make a flag of them.
	for _, word := range []string{spec.Model, spec.Effort, spec.Resume, spec.PermissionMode} {
		if strings.HasPrefix(word, "-") || strings.ContainsFunc(word, func(r rune) bool { return r <= ' ' }) {
			return fmt.Errorf("%q is no id of a model, effort, session or mode: it starts with a dash or has a space", word)
		}
	}
	if spec.Budget != nil && can.Budget {
		if err := spec.Budget.check(spec.Model, spec.Prices); err != nil {
			return err
		}
	}
	if len(spec.Schema) > 0 && can.Schema {
		if _, err := compileSchema(spec.Schema); err != nil {
			return err
		}
	}
	return errors.Join(checkMessage(spec.Prompt), spec.Policy.Validate())
}

func checkMessage(text string) error {
	switch {
	case len(text) > MaxPrompt:
		return fmt.Errorf("the prompt is longer than the limit of %d MiB", MaxPrompt>>20)
	case strings.TrimSpace(text) == "":
		return errors.New("the prompt is empty")
	}
	return nil
}
