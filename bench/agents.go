//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/agent/acp"
	"github.com/paddock-run/paddock/agent/claude"
	"github.com/paddock-run/paddock/agent/codex"
	"github.com/paddock-run/paddock/internal/mockmodel"
	"github.com/paddock-run/paddock/internal/trials"
	"github.com/paddock-run/paddock/policy"
)

const agentKey = "bench-0123456789abcdef"

// agents times one shell command and an answer, from a model that takes no time, so that all of paddock's cost shows.
func (b *bench) agents() error {
	mock, err := mockmodel.Serve(agentKey, func(request mockmodel.Request) mockmodel.Reply {
		if len(request.ToolOutputs) == 0 {
			return mockmodel.Reply{Shell: "echo more >> file1"}
		}
		return mockmodel.Reply{Text: "done"}
	})
	if err != nil {
		return err
	}
	defer mock.Close()
	for _, c := range []struct {
		backend agent.Backend
		model   string
		// A run varies by about as much as paddock adds, so the quick CLIs need many.
		rounds int
	}{{claude.Backend{}, "claude-sonnet-4-6", b.rounds / 2}, {codex.Backend{}, "gpt-5.5", b.rounds / 2}, {acp.Backend{}, "gemini-2.5-pro", b.rounds / 10}} {
		site, err := b.site(`git init -q; for i in $(seq 100); do seq 100 > file$i; done; git add .; git commit -qm first`)
		if err != nil {
			return err
		}
		spec := agent.Spec{Prompt: "work", Model: c.model, Policy: policy.Policy{Workspace: site.Workspace}}
		bare := &entrant{name: "bare", run: func() error { return runBare(c.backend, spec, site, mock.URL()) }}
		entrants := []*entrant{
			bare,
			{name: "paddock agent --in-place", run: b.confinedAgent(site, mock.URL(), c.backend.Name(), "--model="+c.model, "--in-place")},
			{name: "paddock agent, with its checkout", run: b.confinedAgent(site, mock.URL(), c.backend.Name(), "--model="+c.model)},
		}
		if err := race(1, max(3, c.rounds), entrants); err != nil {
			return err
		}
		printTimes("One turn of "+c.backend.Name()+" with one command, in a project of 100 files", bare, entrants)
	}
	return nil
}

func (b *bench) confinedAgent(site *trials.Site, url string, args ...string) func() error {
	return func() error {
		cmd := runner{argv: slices.Concat([]string{b.paddock.argv[0], "agent", "--json"}, args)}.command(site, "work")
		cmd.Env = append(slices.Clip(cmd.Env), "ANTHROPIC_BASE_URL="+url, "OPENAI_BASE_URL="+url, "GOOGLE_GEMINI_BASE_URL="+url,
			"ANTHROPIC_API_KEY="+agentKey, "OPENAI_API_KEY="+agentKey, "GEMINI_API_KEY="+agentKey)
		output, err := cmd.Output()
		var last agent.Event
		_ = json.Unmarshal(output[bytes.LastIndexByte(bytes.TrimSpace(output), '\n')+1:], &last)
		if err != nil || last.Result == nil || last.Result.Text != "done" {
			return fmt.Errorf("%w: %s", errors.Join(errors.New("no answer"), err), output)
		}
		return nil
	}
}

// runBare starts the CLI as paddock would, also in a fresh home, but with no sandbox, broker, checkout or record.
func runBare(backend agent.Backend, spec agent.Spec, site *trials.Site, url string) error {
	program, err := backend.Find(context.Background(), spec)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(site.Root, "home")
	if err != nil {
		return err
	}
	home, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer home.Close()
	plan, err := backend.Prepare(agent.Launch{Spec: spec, Program: program, Home: home, BaseURL: url, Token: agentKey})
	if err != nil {
		return err
	}
	cmd := exec.Command(program, plan.Args...)
	set := slices.DeleteFunc(plan.Env, func(entry string) bool { return !strings.Contains(entry, "=") })
	cmd.Dir, cmd.Env = site.Workspace, slices.Concat(site.Env, set, []string{"HOME=" + dir})
	input, errIn := cmd.StdinPipe()
	output, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return err
	}
	if dialogue, ok := plan.Parser.(agent.Dialogue); ok {
		dialogue.Begin(input)
		dialogue.Say(spec.Prompt)
	} else {
		_, _ = io.WriteString(input, plan.Input)
		_ = input.Close()
	}
	var result agent.Result
	for lines := bufio.NewScanner(output); lines.Scan(); {
		for _, event := range plan.Parser.Parse(lines.Text()) {
			if event.Result != nil {
				result, _ = *event.Result, input.Close()
			}
		}
	}
	if err := cmd.Wait(); err != nil || result.Text != "done" {
		return errors.Join(fmt.Errorf("no answer: %+v", result), err)
	}
	return nil
}
