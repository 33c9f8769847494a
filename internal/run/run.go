// Package run owns a run from the configuration to the record. Every front door goes through it.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

// Session runs commands and records them. It is safe for concurrent use.
type Session struct {
	shell    *shell.Session
	settings config.Settings
	recorder
}

type recorder struct {
	// journal is nil if there is no state folder, and noJournal then says why.
	journal   *journal.Journal
	noJournal error
	stateDir  string
}

// Result is a command's result, with the id of its record.
type Result struct {
	ID string
	// Timeout is the deadline that it ran under, if any.
	Timeout time.Duration
	shell.Result
}

// LoadConfig reads the user's configuration file, if there is one.
func LoadConfig() (*config.File, error) {
	path, _ := places.ConfigFile() // with no folder for it there is no file
	return config.Load(path)
}

// Resolve returns what the configuration file says for the workspace, overruled by flags.
func Resolve(flags config.Settings) (config.Settings, config.Record, error) {
	file, err := LoadConfig()
	if err != nil {
		return config.Settings{}, config.Record{}, err
	}
	settings, err := ResolveIn(file, flags)
	return settings, file.Record(), err
}

// ResolveIn is [Resolve] for a file that has been read.
func ResolveIn(file *config.File, flags config.Settings) (config.Settings, error) {
	workspace, err := layout.FindWorkspace(flags.Policy.Workspace)
	if err != nil {
		return config.Settings{}, err
	}
	// A section that cannot be applied may hold a guard, so nothing runs without it.
	if err = file.Skipped(workspace); err == nil && flags.Policy.Workspace == "" {
		err = file.GuardInside(workspace, ".", flags)
	}
	if err != nil {
		return config.Settings{}, err
	}
	settings := file.For(workspace).With(flags)
	// Left empty, the sandbox finds the same one, and knows that nobody named it.
	settings.Policy.Workspace = flags.Policy.Workspace
	return settings, nil
}

// Open starts a session. The record opens meanwhile, and its failures never stop a command.
func Open(flags config.Settings) (*Session, error) {
	settings, limits, err := Resolve(flags)
	if err != nil {
		return nil, err
	}
	return open(settings, limits)
}

func open(settings config.Settings, limits config.Record) (_ *Session, err error) {
	s := &Session{settings: settings}
	s.openJournal(limits)
	if s.shell, err = settings.Dialects().Open(settings.Policy); err != nil {
		_ = s.closeJournal()
		return nil, err
	}
	return s, nil
}

func (r *recorder) openJournal(limits config.Record) {
	if r.stateDir, r.noJournal = places.StateDir(); r.noJournal == nil {
		r.journal = journal.Open(r.stateDir, recordLimits(r.stateDir, limits))
	}
}

// Workdir returns where a user in a terminal expects a command to run: in dir
// as seen from the current folder, or from the workspace if they are outside it.
func (s *Session) Workdir(dir string) string {
	box := s.shell.Sandbox()
	if cwd, err := os.Getwd(); err == nil && policy.Within(realpath.Of(cwd), box.Policy().Workspace) {
		return realpath.Of(dir)
	}
	return box.Workdir(dir)
}

// Run runs a command, with the session's shell and timeout unless it has its own.
func (s *Session) Run(ctx context.Context, c shell.Command) (Result, error) {
	if c.Timeout == 0 {
		c.Timeout = s.settings.Timeout
	}
	return s.run(ctx, "", c)
}

func (s *Session) run(ctx context.Context, group string, c shell.Command) (Result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r, err := s.begin(group, &c, stop)
	if err != nil {
		return Result{}, err
	}
	result, err := s.shell.Run(ctx, c)
	r.finish(result, err)
	return Result{r.id(), c.Timeout, result}, err
}

// commandRecord has no recording if there is no journal.
type commandRecord struct{ recording *journal.Recording }

// begin completes a command and starts its record. stop is called if someone asks to stop it.
func (s *Session) begin(group string, c *shell.Command, stop func()) (commandRecord, error) {
	if c.Shell == "" && len(c.Args) == 0 {
		if c.Shell = shell.Dialect(s.settings.Shell); c.Shell == "" {
			c.Shell = s.shell.DefaultShell()
		}
	}
	if err := c.Validate(); err != nil || s.journal == nil {
		return commandRecord{}, err
	}
	checkout.Store(s.stateDir).Recover()
	box := s.shell.Sandbox()
	recording := s.journal.Begin(journal.Start{
		Session: group, Command: c.Text, Args: c.Args, Shell: string(c.Shell), Workdir: box.Workdir(c.Workdir), Policy: box.Policy(),
	})
	recording.OnStop(stop)
	c.Stdout, c.Stderr = also(recording.Stdout(), c.Stdout), also(recording.Stderr(), c.Stderr)
	return commandRecord{recording}, nil
}

func (r commandRecord) id() string {
	if r.recording == nil {
		return ""
	}
	return r.recording.ID()
}

func (r commandRecord) finish(result shell.Result, err error) {
	if r.recording != nil {
		r.recording.Finish(ending(result, err))
	}
}

func also(record, caller io.Writer) io.Writer {
	if caller == nil {
		return record
	}
	return io.MultiWriter(record, caller)
}

func ending(result shell.Result, err error) journal.End {
	end := journal.End{Outcome: journal.Failed, ExitCode: result.ExitCode, Signal: result.Signal, Duration: result.Duration, Sandbox: result.Sandbox}
	switch {
	case result.Cancelled || errors.Is(err, context.Canceled):
		end.Outcome = journal.Cancelled
	case err != nil:
		end.Outcome, end.Error = journal.Error, err.Error()
	case result.TimedOut:
		end.Outcome = journal.Timeout
	case result.OK():
		end.Outcome = journal.OK
	}
	return end
}

// Close ends the session. Its error says why runs were not recorded, and is only worth a warning.
func (s *Session) Close() error {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		_ = s.shell.Close()
	}()
	defer func() { <-closed }()
	return s.closeJournal()
}

func (r *recorder) closeJournal() error {
	if r.journal == nil {
		return notRecorded(r.noJournal)
	}
	return notRecorded(r.journal.Close())
}

func notRecorded(err error) error {
	if err != nil {
		return fmt.Errorf("not recorded: %w", err)
	}
	return nil
}
