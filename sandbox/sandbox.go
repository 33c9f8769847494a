// Package sandbox starts confined processes.
//
// [Open] a [Sandbox] once, and start any number of commands in it, also at the
// same time. They share a private /tmp and a loopback. A [Cmd] is used like the
// one in os/exec, but it stands for a whole process tree: when the command
// exits, its context ends or the host program dies, all that it started ends too.
//
// The sandbox re-executes the host program as its helper. That needs no call in
// main, and main does not run; the initialisers of some other packages may.
//
// To run shell text with bounded output and a list of what was refused, use package shell.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
)

// Policy says what commands may do. The zero value is the safe one.
type Policy = policy.Policy

var (
	// ErrCannotConfine means that this machine cannot give the write boundary, so nothing ran.
	ErrCannotConfine = errors.New("cannot confine commands")
	// ErrCannotLimit means that this machine cannot enforce a limit that the policy sets, so nothing ran.
	ErrCannotLimit = errors.New("cannot limit")
	// ErrClosed means that the sandbox was closed before the command could start.
	ErrClosed = errors.New("the sandbox is closed")
)

// Sandbox runs commands under one policy. It is safe for concurrent use.
type Sandbox struct {
	layout  *layout.Layout
	scratch *scratch.Dir
	guards  *guards
	engine  engine

	// closing ends when Close is called, and with it every command.
	closing  context.Context
	close    context.CancelFunc
	mu       sync.Mutex
	commands sync.WaitGroup
	teardown func() error
}

// Open prepares a sandbox. It fails if the machine cannot give the write
// boundary, or a guard that the policy asks for. A default guard that the
// machine lacks is named in [Sandbox.Report].
//
// Commands get the environment as it is now, less its secrets.
func Open(p Policy) (*Sandbox, error) { return Settings{}.Open(p) }

// Settings are for a program that must not take the user's settings for its own, such as an agent.
type Settings struct {
	// Home, if not empty, is a folder that stands in for the user's home, and is writable in every
	// mode. Commands then get only the variables that toolchains need, and those that the policy names.
	// On Linux and macOS the folder has a shared flock for as long as a command can live, even if the host program is killed.
	Home string
}

// Open is the package's [Open] with these settings.
func (settings Settings) Open(p Policy) (*Sandbox, error) {
	l, err := layout.New(p)
	if err != nil {
		return nil, err
	}
	if err := l.LendHome(settings.Home); err != nil {
		return nil, err
	}
	s := &Sandbox{layout: l}
	if s.engine, err = openEngine(s); err != nil {
		if s.scratch != nil {
			_ = s.scratch.Close()
		}
		return nil, err
	}
	s.closing, s.close = context.WithCancel(context.Background())
	s.teardown = sync.OnceValue(func() error {
		s.commands.Wait()
		s.engine.close()
		return s.scratch.Close()
	})
	return s, nil
}

// furnish finds the sandbox's folders and rules. An engine calls it once it knows what it can do.
func (s *Sandbox) furnish(means layout.Means) (err error) {
	if s.scratch == nil {
		name := s.layout.Policy.Workspace
		if !means.Hides && s.layout.Policy.Mode == policy.ReadOnly {
			// On Windows a file keeps the temp folder's rights when it is moved into the workspace.
			name += "\x00read-only"
		}
		if s.scratch, err = scratch.Open(name); err != nil {
			return err
		}
	}
	if err := s.layout.Furnish(s.scratch, means); err != nil {
		return err
	}
	s.guards = newGuards(s.layout, s.scratch)
	if err := s.guards.state.survey.CheckWorkspace(s.layout); err != nil {
		return err
	}
	if s.layout.Policy.Mode == policy.WorkspaceWrite {
		_, err := os.Lstat(filepath.Join(s.layout.Policy.Workspace, ".git"))
		return s.scratch.MarkWritten(err == nil && !means.Freezes)
	}
	return nil
}

// Close ends the commands that still run, as a cancelled context would, and frees the sandbox.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	s.close()
	s.mu.Unlock()
	return s.teardown()
}

// enter counts a command in, unless the sandbox is closed.
func (s *Sandbox) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing.Err() != nil {
		return ErrClosed
	}
	s.commands.Add(1)
	return nil
}

// Policy returns the policy with its defaults filled in and its paths made absolute.
func (s *Sandbox) Policy() Policy { return s.layout.Policy }

// Rules returns what can be read and written at this moment.
func (s *Sandbox) Rules() *policy.Rules { return s.guards.rules() }

// Report says how much of the policy this machine enforces. It lists no denials.
func (s *Sandbox) Report() policy.Report {
	report := policy.Report{
		Mode: s.layout.Policy.Mode, Enforcement: policy.Full,
		Missing: append([]string{}, s.engine.lacking()...), Denials: []policy.Denial{},
	}
	if report.Mode == policy.DangerFullAccess {
		report.Enforcement = policy.None
	} else if len(report.Missing) > 0 {
		report.Enforcement = policy.Partial
	}
	return report
}

// TempDir returns the commands' folder for temporary files, as they name it.
func (s *Sandbox) TempDir() string { return cmp.Or(s.layout.Temp, os.TempDir()) }

// SharedDir returns a folder that commands in this workspace can read, at the same path, and cannot change.
func (s *Sandbox) SharedDir() string { return s.scratch.Shown() }

// CreateOutputFile makes a file in [Sandbox.SharedDir]. It is removed after a day, or when room is needed.
func (s *Sandbox) CreateOutputFile() (*os.File, error) { return s.scratch.CreateSpill() }
