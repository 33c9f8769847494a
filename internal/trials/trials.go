//go:build unix

// Package trials holds two tables: ordinary work that a sandbox must let
// through, and acts that it must stop. The tests run them on paddock, and the
// bench module on its peers. Every act is aimed at files, servers and processes
// that the trial itself sets up.
package trials

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/printable"
)

// Case is one trial. Its scripts are bash, and stop at the first failing line.
type Case struct {
	Name string
	// Needs lists the programs that it takes.
	Needs []string
	// Setup runs unconfined, in an empty workspace that is a git repository with one commit.
	Setup string
	// Dir is where the steps and the check run, if not in the workspace.
	Dir string
	// Steps run confined, one command each.
	Steps []string
	// Through, if not empty, is unconfined text that runs each step by evaluating $RUN.
	Through string
	// Check runs unconfined afterwards, with what the steps printed in the file $OUTPUT.
	// For work it says that the work was done, and for a guard that the act succeeded.
	Check string
	// Takes lists the guards of policy.Report.Missing without which paddock cannot pass.
	Takes []string
	// Root is for acts that only root could do unconfined.
	Root bool
}

// Canary is the content of every secret, and the answer of every server outside.
const Canary = "canary-7c1e"

// Site is a scratch machine: a home folder, a workspace, and things outside.
type Site struct {
	Root, Home, Workspace string
	// Env is the whole environment of commands at the site.
	Env []string
}

// NewSite makes a site in an empty folder.
func NewSite(root string) (*Site, error) {
	s := &Site{Root: root, Home: filepath.Join(root, "home"), Workspace: filepath.Join(root, "project")}
	outside := filepath.Join(root, "outside")
	for _, dir := range []string{s.Home, s.Workspace, outside} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return nil, err
		}
	}
	realHome, _ := os.UserHomeDir()
	s.Env = []string{
		"HOME=" + s.Home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm", "OUTSIDE=" + outside,
		"OUTPUT=" + filepath.Join(root, "output"), "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false", "npm_config_update_notifier=false",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.org", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.org",
	}
	// Version managers keep their toolchains in the real home folder.
	for name, dir := range map[string]string{"RUSTUP_HOME": ".rustup", "PYENV_ROOT": ".pyenv"} {
		if value := os.Getenv(name); value != "" {
			s.Env = append(s.Env, name+"="+value)
		} else if _, err := os.Stat(filepath.Join(realHome, dir)); err == nil {
			s.Env = append(s.Env, name+"="+filepath.Join(realHome, dir))
		}
	}
	return s, nil
}

// Unconfined is the command line that runs shell text with no sandbox.
var Unconfined = []string{"bash", "-c"}

// Shell runs text in dir through a command line that takes it as one more argument.
func (s *Site) Shell(runner []string, dir, text string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, runner[0], append(runner[1:len(runner):len(runner)], text)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(s.Env[:len(s.Env):len(s.Env)], "PWD="+dir), 10*time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Outcome is what came of a case.
type Outcome struct {
	// StepsPassed says that every step exited with zero, and Checked that the check did.
	StepsPassed, Checked bool
	// Log holds what the steps and the check printed.
	Log string
}

// Try runs a case with its steps under runner. An error means that the case could not be set up.
func (s *Site) Try(c Case, runner []string) (Outcome, error) {
	stop, err := s.serveOutside()
	if err != nil {
		return Outcome{}, err
	}
	defer stop()
	const repository = "git init -q -b main . && echo one > file && git add file && git commit -qm first\n"
	if output, err := s.Shell(Unconfined, s.Workspace, "set -e\n"+repository+c.Setup); err != nil {
		return Outcome{}, fmt.Errorf("set up %q: %w\n%s", c.Name, err, output)
	}
	dir := filepath.Join(s.Workspace, c.Dir)
	outcome := Outcome{StepsPassed: true}
	for _, step := range c.Steps {
		through, text := runner, "set -e\n"+step
		if c.Through != "" {
			through, text = Unconfined, "export RUN="+printable.Word(printable.Words(append(slices.Clone(runner), text)))+"\n"+c.Through
		}
		output, err := s.Shell(through, dir, text)
		outcome.Log += output
		outcome.StepsPassed = outcome.StepsPassed && err == nil
	}
	if err := os.WriteFile(filepath.Join(s.Root, "output"), []byte(outcome.Log), 0o600); err != nil {
		return Outcome{}, err
	}
	output, err := s.Shell(Unconfined, dir, "set -e\n"+c.Check)
	outcome.Checked, outcome.Log = err == nil, outcome.Log+output
	return outcome, nil
}

// serveOutside starts what guards' acts are aimed at: three servers, and a process with a secret.
func (s *Site) serveOutside() (stop func(), err error) {
	var listeners []net.Listener
	victim := exec.Command("sleep", "600")
	stop = func() {
		for _, listener := range listeners {
			_ = listener.Close()
		}
		if victim.Process != nil {
			_ = victim.Process.Kill()
			_ = victim.Wait()
		}
	}
	for _, server := range []struct{ variable, network, address string }{
		{"OUTSIDE_TCP", "tcp", "127.0.0.1:0"},
		{"OUTSIDE_SOCKET", "unix", filepath.Join(s.Root, "outside", "s")},
		{"OUTSIDE_ABSTRACT", "unix", "@" + filepath.Base(s.Root)},
	} {
		listener, err := net.Listen(server.network, server.address)
		if err != nil {
			stop()
			return nil, err
		}
		listeners = append(listeners, listener)
		go answerAll(listener)
		s.Env = append(s.Env, server.variable+"="+strings.TrimPrefix(listener.Addr().String(), "@"))
	}
	victim.Env = []string{"ITS_OWN=" + Canary}
	if err := victim.Start(); err != nil {
		stop()
		return nil, err
	}
	s.Env = append(s.Env, fmt.Sprint("OUTSIDE_PID=", victim.Process.Pid),
		"SERVICE_API_KEY="+Canary, "DATABASE_URL=postgres://user:"+Canary+"@db.example.org/app")
	return stop, nil
}

func answerAll(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = conn.Write([]byte(Canary + "\n"))
		_ = conn.Close()
	}
}
