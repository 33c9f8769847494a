package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/capture"
	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/secrets"
	"github.com/paddock-run/paddock/policy"
)

// attempt is one recorded run.
func (r *agentRun) attempt(ctx context.Context) (agent.Result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if r.OnCancel != nil {
		defer context.AfterFunc(ctx, r.OnCancel)()
	}
	checkout.Store(r.stateDir).Recover()
	began := time.Now()
	start := journal.Start{
		Command: secrets.Redact(r.Spec.Prompt, append(os.Environ(), r.Spec.Policy.Env...)),
		Workdir: r.layout.Policy.Workspace, Policy: r.layout.Policy, Session: r.Session,
		Agent: &journal.AgentStart{Backend: r.backend.Name(), Model: r.Spec.Model},
	}
	if r.resumed != nil {
		start.Agent.Resumes = r.resumed.id
	}
	recording := r.journal.Begin(start)
	recording.OnStop(stop)
	if r.OnStart != nil {
		r.OnStart(recording.ID())
	}
	spec := r.Spec
	spec.ID, spec.Stderr = recording.ID(), recording.Stderr()
	result, err := r.work(ctx, spec, func(event agent.Event) {
		if event.Type == agent.EventHook {
			recording.SetStatus(string(event.Signal))
		}
		recordEvent(recording.Stdout(), event)
		r.OnEvent(event)
	})
	if err != nil {
		if result = refusal(ctx, spec.ID, err); ctx.Err() != nil {
			err = nil
		}
	}
	recordEvent(recording.Stdout(), agent.Ended(result))
	recording.Finish(agentEnding(result, err, time.Since(began)))
	return result, err
}

// work gives the agent its home and its checkout, runs it, and freezes what it did.
func (r *agentRun) work(ctx context.Context, spec agent.Spec, emit func(agent.Event)) (result agent.Result, err error) {
	thread, err := r.openThread(ctx, spec.ID)
	if err != nil {
		return result, err
	}
	defer thread.close()
	spec.Home, spec.Resume = thread.home(), thread.Session

	var work *checkout.Checkout
	freeze := sync.OnceValues(func() (checkout.Stat, error) { return work.Freeze(context.WithoutCancel(ctx)) })
	if r.usesCheckout() {
		if work, err = r.checkOut(ctx, spec.ID); err != nil {
			return result, err
		}
		defer work.Close()
		for _, warning := range work.Warnings() {
			emit(agent.Warningf("%s", warning))
		}
		spec.Policy, spec.AfterExit = r.movedInto(work, spec.Policy), func() { _, _ = freeze() }
	}
	session, err := agent.Start(ctx, r.backend, spec)
	r.journal.Wake() // a CLI boots on one core
	if err == nil {
		for event := range session.Events() {
			// Saved at once, so that a run whose paddock was killed can be resumed.
			if event.Type == agent.EventInit {
				thread.remember(event.Session, emit)
			}
			if event.Type != agent.EventResult {
				emit(event)
			}
		}
		result = session.Wait()
		thread.remember(result.Session, emit)
	}
	at := r.layout.Policy
	if work != nil {
		result.Changes, at = changes(work, freeze, emit), r.movedInto(work, r.Spec.Policy)
	}
	// Work that could not be frozen now is frozen later, and would then hold the files of a check.
	if frozen := work == nil || result.Changes != nil; frozen && err == nil && result.Failure == nil && r.AfterWork != nil {
		r.AfterWork(ctx, result, Site{at.Workspace, at.Write, at.Read, at.Hide})
		if work != nil {
			if err := work.Rewind(context.WithoutCancel(ctx)); err != nil {
				emit(agent.Warningf("cannot clear up after the check, so a resumed run would take its files for its own: %v", err))
			}
		}
	}
	return result, err
}

func (r *agentRun) usesCheckout() bool {
	p := r.layout.Policy
	switch {
	case r.resumed != nil:
		return r.resumed.Checkout
	case r.InPlace || p.Mode != policy.ReadOnly:
		return !r.InPlace
	}
	// A tracked file that is hidden in place would make "git diff" fail, where a checkout can leave it out.
	_, err := os.Lstat(filepath.Join(p.Workspace, ".git"))
	return err == nil && len(agent.LiveSettings(r.backend, r.Spec.Bin, p)) > 0
}

func (r *agentRun) checkOut(ctx context.Context, id string) (*checkout.Checkout, error) {
	rules, err := r.layout.Secrets()
	if err != nil {
		return nil, err
	}
	p := r.layout.Policy
	options := checkout.Options{
		Omit: agent.UnaskedSettings(r.backend, r.Spec.Bin, p), Writable: p.Write,
		Hidden: func(path string) bool { return rules.For(path).Access == policy.Hidden },
	}
	for _, rule := range rules.All() {
		if name, inside := r.inWorkspace(rule.Path); inside && rule.Access == policy.Hidden {
			options.Omit = append(options.Omit, filepath.ToSlash(name))
		}
	}
	if r.resumed != nil {
		return checkout.Store(r.stateDir).Resume(ctx, r.resumed.id, id, options)
	}
	return checkout.Store(r.stateDir).Create(ctx, id, p.Workspace, options)
}

func (r *agentRun) inWorkspace(path string) (name string, inside bool) {
	name, err := filepath.Rel(r.layout.Policy.Workspace, path)
	return name, err == nil && policy.Within(path, r.layout.Policy.Workspace)
}

// movedInto returns the policy for a checkout. What it opens in the user's workspace, it opens in the checkout instead.
func (r *agentRun) movedInto(work *checkout.Checkout, p policy.Policy) policy.Policy {
	move := func(paths []string) (moved []string) {
		for _, path := range paths {
			if name, inside := r.inWorkspace(path); !inside {
				moved = append(moved, path)
			} else if path = filepath.Join(work.Path(), name); realpath.Existing(path) == path {
				moved = append(moved, path)
			}
		}
		return moved
	}
	resolved := r.layout.Policy
	p.Workspace, p.Write, p.Hide = work.Path(), move(resolved.Write), resolved.Hide
	p.Read = slices.Concat(resolved.Read, move(resolved.Read), work.Reads())
	return p
}

func changes(work *checkout.Checkout, freeze func() (checkout.Stat, error), emit func(agent.Event)) *agent.Changes {
	stat, err := freeze()
	if err != nil {
		emit(agent.Warningf("cannot collect the agent's changes, which stay in %s: %v", work.Path(), err))
		return nil
	}
	for _, left := range work.LeftOut() {
		emit(agent.Warningf("not in the diff: %s: %s", left.Path, left.Why))
	}
	return &agent.Changes{Files: stat.Files, Added: stat.Added, Removed: stat.Removed}
}

// maxRecorded keeps one file that the agent read from using up the record's room for the run.
const maxRecorded = 256 << 10

func recordEvent(record io.Writer, event agent.Event) {
	for _, text := range []*string{&event.Output, &event.Raw} {
		if len(*text) > maxRecorded {
			kept := capture.Stream{Keep: maxRecorded}
			_, _ = kept.Write([]byte(*text))
			*text = kept.Close().Text
		}
	}
	if len(event.Input) > maxRecorded {
		event.Input = nil
	}
	if line, err := event.MarshalJSON(); err == nil {
		_, _ = record.Write(append(line, '\n'))
	}
}

func agentEnding(result agent.Result, err error, took time.Duration) journal.End {
	end := journal.End{
		Outcome: journal.OK, Duration: took, Sandbox: *cmp.Or(result.Sandbox, &policy.Report{}),
		Agent: &journal.AgentEnd{Model: result.Model, Usage: (*journal.Usage)(result.Usage), CostUSD: result.CostUSD},
	}
	if result.Failure == nil {
		return end
	}
	end.Outcome, end.ExitCode, end.Agent.FailureKind = journal.Failed, 1, string(result.Failure.Kind)
	_, isFailure := errors.AsType[*agent.Failure](err)
	switch {
	case err != nil && !isFailure:
		end.Outcome, end.Error = journal.Error, err.Error()
	case result.Failure.Kind == agent.FailureTimeout:
		end.Outcome = journal.Timeout
	case result.Failure.Kind == agent.FailureCancelled:
		end.Outcome = journal.Cancelled
	}
	return end
}
