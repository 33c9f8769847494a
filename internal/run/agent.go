package run

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/policy"
)

// MaxRetries is the most that [AgentRequest.Retries] may be.
const MaxRetries = 20

// AgentRequest is an agent's run as a front door asks for it.
type AgentRequest struct {
	Backend string
	// Spec's policy is laid over the configuration's. Its ID, Home, Resume, Prices, Stderr and HookRelay are set here.
	Spec agent.Spec
	// InPlace lets a writing agent work in the workspace itself, and not in a checkout.
	InPlace bool
	Hooks   bool
	// Resume is the id, or the start of the id, of a run to continue.
	Resume string
	// Retries is how often a retryable failure is tried again, as a run of its own.
	Retries int
	// Session groups runs in the record.
	Session string

	// OnStart gets the id of each attempt, and OnEvent every event but the result. Either may be nil.
	OnStart func(id string)
	OnEvent func(agent.Event)
	// OnCancel, if not nil, is called when the run is stopped or out of time, so that an OnEvent that blocks can give up.
	OnCancel func()
	// AfterWork, if not nil, is called when the agent has succeeded and its work is frozen,
	// with the place where it worked, for [Check].
	AfterWork func(ctx context.Context, result agent.Result, at Site)
}

// agentRun is a request that has been checked.
type agentRun struct {
	AgentRequest
	backend  agent.Backend
	stateDir string
	// layout is that of the user's workspace.
	layout  *layout.Layout
	resumed *thread
	limits  config.Record
	journal *journal.Journal
}

// CheckAgent returns the error that [Agent] would refuse a request with. It starts nothing.
func CheckAgent(ctx context.Context, request AgentRequest) error {
	_, err := planAgent(ctx, request)
	return err
}

// Agent runs an agent from the configuration to the record. An error means that paddock refused or failed, and
// is an [*agent.Failure] if a key is missing; the result then holds it too. Whatever became of the agent is in the result alone.
func Agent(ctx context.Context, request AgentRequest) (result agent.Result, err error) {
	if request.OnEvent == nil {
		request.OnEvent = func(agent.Event) {}
	}
	r, err := planAgent(ctx, request)
	if err != nil {
		return refusal(ctx, "", err), err
	}
	if r.Spec.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Spec.Timeout)
		defer cancel()
	}
	r.journal = journal.OpenAsleep(r.stateDir, recordLimits(r.stateDir, r.limits))
	defer func() {
		if err := r.journal.Close(); err != nil {
			r.OnEvent(agent.Warningf("not recorded: %v", err))
		}
	}()
	for try := 0; ; try++ {
		result, err = r.attempt(ctx)
		if err != nil || result.Failure == nil || !result.Failure.Retryable || try == r.Retries {
			return result, err
		}
		pause := backOff(try)
		r.OnEvent(agent.Noticef("run %s failed (%s): %s\ntrying again in %v (%d of %d)",
			result.Run, result.Failure.Kind, result.Failure.Message, pause, try+1, r.Retries))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			result.Failure = refusal(ctx, "", ctx.Err()).Failure
			return result, nil
		}
	}
}

// backOff doubles from a second to about a minute. Its jitter keeps parallel runs from coming back together.
func backOff(try int) time.Duration {
	pause := time.Second << min(try, 6)
	return (pause + rand.N(pause/4)).Round(100 * time.Millisecond)
}

// refusal is the result of a run in which no agent started.
func refusal(ctx context.Context, id string, err error) agent.Result {
	failure, ok := errors.AsType[*agent.Failure](err)
	switch {
	case ok:
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		failure = agent.Failf(agent.FailureTimeout, "timed out before the agent could start")
	case ctx.Err() != nil:
		failure = agent.Failf(agent.FailureCancelled, "the run was cancelled")
	default:
		failure = agent.Failf(agent.FailureConfig, "%v", err)
	}
	return *agent.Ended(agent.Result{Run: id, Failure: failure}).Result
}

// planAgent refuses what it can before a checkout is made.
func planAgent(ctx context.Context, request AgentRequest) (r *agentRun, err error) {
	r = &agentRun{AgentRequest: request}
	if r.backend, err = Backend(r.Backend); err != nil {
		return nil, err
	}
	if r.stateDir, err = places.StateDir(); err != nil {
		return nil, err
	}
	if err := r.checkOptions(); err != nil {
		return nil, err
	}
	if r.Resume != "" {
		if err := r.continueThread(); err != nil {
			return nil, err
		}
	}
	file, err := LoadConfig()
	if err != nil {
		return nil, err
	}
	settings, err := ResolveIn(file, config.Settings{Policy: r.Spec.Policy})
	if err != nil {
		return nil, err
	}
	r.Spec.Policy, r.Spec.Prices, r.limits = settings.Policy, file.Prices(), file.Record()
	if err := r.Spec.Validate(r.backend); err != nil {
		return nil, err
	}
	if r.layout, err = layout.New(r.Spec.Policy); err != nil {
		return nil, err
	}
	if r.Retries > 0 && (r.Resume != "" || r.InPlace && r.layout.Policy.Mode != policy.ReadOnly) {
		return nil, errors.New("--retries starts each try from a fresh checkout, so it cannot go with --in-place or --resume")
	}
	if r.Hooks {
		self, _ := os.Executable() // without one, the run warns
		r.Spec.HookRelay = []string{self, "hook-status"}
	}
	// Found from the user's workspace, so that a program planted there is passed over.
	if r.Spec.Bin, err = r.backend.Find(ctx, r.Spec); err != nil {
		return nil, err
	}
	provider, err := r.backend.Provider(r.Spec.Bin, r.Spec)
	if err == nil && provider == nil && r.Spec.Budget != nil {
		err = fmt.Errorf("cannot honour --max-cost, since the requests of %s do not go through paddock", r.Spec.Bin)
	}
	return r, err
}

// checkOptions refuses those that the user relies on, where the library would only warn.
func (r *agentRun) checkOptions() error {
	name, can := r.backend.Name(), r.backend.Capabilities()
	switch {
	case r.Resume != "" && !can.Resume:
		return fmt.Errorf("%s %w: start a new one without --resume", name, agent.ErrNoResume)
	case r.Spec.Budget != nil && !can.Budget:
		return fmt.Errorf("%s cannot honour --max-cost, since it reports its tokens only at the end: use --timeout", name)
	case len(r.Spec.Schema) > 0 && !can.Schema:
		return fmt.Errorf("%s cannot honour --schema: ask for the format in the prompt", name)
	case r.Retries < 0 || r.Retries > MaxRetries:
		return fmt.Errorf("--retries must be from 0 to %d", MaxRetries)
	}
	return nil
}
