package agent

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paddock-run/paddock/internal/denial"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/sandbox"
)

type pipe struct {
	*io.PipeWriter
	reader *io.PipeReader
}

func newPipe() pipe {
	reader, writer := io.Pipe()
	return pipe{writer, reader}
}

// see passes the agent's events on until it is dead, and then the result.
func (s *Session) see(cmd *sandbox.Cmd, stdout, stderr pipe) {
	defer close(s.events)
	if s.broker != nil {
		// An agent that is told to stop may still try one more request.
		context.AfterFunc(s.running, s.broker.Close)
	}
	if s.plan.StartLimit > 0 {
		defer time.AfterFunc(s.plan.StartLimit, s.stopUnlessBegun).Stop()
	}
	secrets := newRedactor(s.plan.Secrets)
	complaints := &complaints{classify: s.plan.Classify, copy: s.spec.Stderr}
	var denials []policy.Denial
	var readers sync.WaitGroup
	readers.Go(func() {
		s.emit(s.plan.Notices...)
		_ = eachLine(stdout.reader, func(line string, tooLong int64) bool {
			complaints.spoke.Store(true)
			events := s.take(func(p Parser) []Event { return parse(p, secrets.Replace(line), tooLong) })
			denials = s.infer(denials, events)
			s.emit(events...)
			return true
		})
		s.emit(s.take(Parser.Flush)...)
	})
	readers.Go(func() {
		_ = eachLine(stderr.reader, func(line string, _ int64) bool {
			if complaints.add(secrets.Replace(line)) {
				s.stopSoon()
			}
			return true
		})
	})
	if s.hooks != nil {
		s.hooks.serve(s.emit)
	}

	exit, err := cmd.Wait()
	cause := s.cause()
	var afterExit sync.WaitGroup
	if s.spec.AfterExit != nil && err == nil && !exit.Stopped {
		afterExit.Go(s.spec.AfterExit)
	}
	_, _ = stdout.Close(), stderr.Close()
	readers.Wait()
	s.release()

	s.mu.Lock()
	result, decided := s.turns.Result, s.over
	s.over, s.idle = true, false
	s.mu.Unlock()
	switch {
	case decided && (result.Failure == nil || cause == nil):
	case cause != nil:
		result.Failure = cause
	case err != nil:
		result.Failure = Failf(FailureCrashed, "paddock lost the agent: %v", err)
	default:
		result.Failure = complaints.failure(s.backend.Name(), exit)
		for _, note := range exit.Report.LimitsHit() {
			result.Failure.Message += "\nit " + note
		}
	}
	if s.broker != nil {
		s.broker.settle(&result, cause)
	}
	if len(s.spec.Schema) > 0 && s.backend.Capabilities().Schema {
		result.holdTo(s.spec.Schema)
	}
	exit.Report.Denials = append(exit.Report.Denials, denials...)
	result.Sandbox, result.DurationMS = &exit.Report, float64(time.Since(s.began).Microseconds())/1000
	last := Ended(result)
	s.result = *last.Result
	afterExit.Wait()
	s.emit(last)
}

func (s *Session) stopUnlessBegun() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns.Session == "" {
		s.stop(Failf(FailureProtocol, "the agent opened no session in %v: does it need an argument to speak %s?", s.plan.StartLimit, s.backend.Name()))
	}
}

// take returns the parser's events, less the ends of turns. What comes after the last turn is dropped.
func (s *Session) take(read func(Parser) []Event) (events []Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return nil
	}
	// The copy outlasts the next call of the parser, which ending a turn makes.
	for _, event := range slices.Clone(read(s.plan.Parser)) {
		if s.over {
			break
		} else if event.Type == EventNotice && !event.Warning && s.cause() != nil {
			continue // such as a retry, since paddock has closed the broker
		} else if s.turns.note(event) {
			events = append(events, event)
		} else {
			events = append(events, s.endTurn()...)
		}
	}
	return events
}

func (s *Session) emit(events ...Event) {
	for _, event := range events {
		s.events <- event
	}
}

// infer adds what the output of commands and failed tools shows the sandbox to have refused.
func (s *Session) infer(denials []policy.Denial, events []Event) []policy.Denial {
	for _, event := range events {
		ran := event.ExitCode != nil || event.Tool == "execute" // ACP's commands have no exit code
		if !event.Failed() && !ran || s.spec.Policy.Mode == policy.DangerFullAccess {
			continue
		}
		var scanner denial.Scanner
		_, _ = scanner.Write([]byte(event.Output))
		home, _ := os.UserHomeDir()
		for _, found := range denial.Infer(denial.Command{
			Workdir: s.box.Workdir(""), Home: home, Rules: s.box.Rules,
			Mounts: !slices.Contains(s.box.Report().Missing, policy.MissingTemp),
		}, &scanner) {
			if len(denials) < denial.Max && !slices.Contains(denials, found) {
				denials = append(denials, found)
			}
		}
	}
	return denials
}

// minSecret is shorter than any real key. A dummy such as "x" would take the stream apart.
const minSecret = 8

func newRedactor(secrets []string) *strings.Replacer {
	var pairs []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= minSecret {
			pairs = append(pairs, secret, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}
