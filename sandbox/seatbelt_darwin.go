package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/paddock-run/paddock/internal/autorun"
	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/proc"
	"github.com/paddock-run/paddock/internal/seatbelt"
	"github.com/paddock-run/paddock/policy"
)

// seatbelts is the engine for macOS. Each command gets a profile of its own, from the rules as they are when it starts.
type seatbelts struct {
	sandbox  *Sandbox
	confined bool
	env      environment
	network  network
}

func openEngine(s *Sandbox) (engine, error) {
	p := s.layout.Policy
	e := &seatbelts{sandbox: s, confined: p.Mode != policy.DangerFullAccess}
	if p.Limited() {
		return nil, cannotLimit("processes or memory", errors.New("macOS has no limit that counts one process tree"),
			`set the limit to "none" and use a timeout, or run paddock in a Linux virtual machine`)
	}
	if e.confined {
		if err := selfTest(); err != nil {
			return nil, refusal(err)
		}
	}
	err := s.furnish(layout.Means{Hides: true, Freezes: true})
	if err != nil {
		return nil, err
	}
	if e.env = s.baseEnvironment(nil); e.confined {
		// The shims behind /usr/bin/git and cc cache the paths of tools. The user's own cache must not be written.
		e.env = e.env.with(append(s.substituteVariables(e.env),
			"xcrun_db="+filepath.Join(s.layout.Temp, "xcrun_db"), "CLANG_MODULE_CACHE_PATH="+filepath.Join(s.scratch.Caches(), "clang"))...)
		tools, err := s.provide("mktemp", seatbelt.Mktemp)
		if err != nil {
			return nil, err
		}
		// A rule for localhost does not match the IPv6 form of 127.0.0.1, which Java would use.
		e.env = e.env.with("PATH="+filepath.Dir(tools)+":"+e.env.get("PATH"),
			"JAVA_TOOL_OPTIONS=-Djava.net.preferIPv4Stack=true "+e.env.get("JAVA_TOOL_OPTIONS"))
	}
	if p.Network != policy.HostNetwork {
		e.network, err = newNetwork(p, e.env, nil)
	}
	return e, err
}

func (e *seatbelts) lacking() []string {
	if !e.confined {
		return nil
	}
	missing := []string{policy.MissingTemp, policy.MissingCaches, policy.MissingStrays}
	if e.network.proxy != nil {
		missing = append(missing, policy.MissingLoopback)
	}
	return missing
}

// refreshGuards has nothing to renew: a profile goes by names, and cannot be changed.
func (e *seatbelts) refreshGuards() {}

func (e *seatbelts) close() { e.network.close() }

func (e *seatbelts) profile(proxyPort int) seatbelt.Profile {
	s := e.sandbox
	state, p := s.guards.current(), s.layout.Policy
	rules := s.guards.enforced(state)
	profile := seatbelt.Profile{
		Pinned: pinned(rules, state), HostNetwork: p.Network == policy.HostNetwork,
		Connect: slices.Concat(e.network.ports, p.Publish, []int{proxyPort}), Bind: p.Publish,
	}
	for _, rule := range rules.All() {
		profile.Rules = append(profile.Rules, rule)
		// With the root itself gone, a command could leave a link in its place.
		if rule.Access == policy.Writable && rules.Above(rule.Path).Access != policy.Writable {
			profile.Pinned = append(profile.Pinned, rule.Path)
		}
	}
	return profile
}

// session is a running command, with its listener for the proxy.
type session struct {
	group    *proc.Group
	plumbing *proc.Plumbing
	listener net.Listener
}

func (e *seatbelts) start(l *launch) (_ process, err error) {
	if err := layout.CheckFolder("workdir", l.dir); err != nil {
		return nil, err
	}
	p := &session{}
	var proxyPort int
	var proxyEnv []string
	if e.network.proxy != nil {
		if p.listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
			return nil, fmt.Errorf("start the proxy: %w", err)
		}
		proxyPort, proxyEnv = e.network.serve(p.listener, func() *witness { return l.witness })
	}
	defer func() {
		if err != nil {
			p.closeListener()
		}
	}()
	env := e.env.with(slices.Concat(proxyEnv, named(e.sandbox.layout.Policy), l.env)...)
	// sandbox-exec would report a missing program as a failure of its own.
	program, err := holder.FindProgram(l.args[0], l.dir, env)
	if err != nil {
		return nil, &ProgramError{l.args[0], err}
	}
	args := l.args
	if e.confined {
		args = slices.Concat([]string{seatbelt.Program}, e.profile(proxyPort).Args(), []string{program}, args[1:])
		program = seatbelt.Program
	}
	if p.plumbing, err = proc.Connect(l.streams, proc.OpenTerminal); err != nil {
		return nil, err
	}
	if p.group, err = e.startGroup(program, args, env, l, p.plumbing); err != nil {
		p.plumbing.Abandon()
		if errors.Is(err, syscall.ENOEXEC) {
			return nil, &ProgramError{l.args[0], err}
		}
		return nil, fmt.Errorf("start %s: %w", l.args[0], err)
	}
	p.plumbing.Begin()
	return p, nil
}

func (e *seatbelts) startGroup(program string, args, env []string, l *launch, plumbing *proc.Plumbing) (*proc.Group, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	attributes := &syscall.ProcAttr{Dir: l.dir, Env: env, Sys: &syscall.SysProcAttr{Setctty: plumbing.Terminal}}
	for _, fd := range plumbing.Files {
		if fd < 0 {
			fd = int(null.Fd())
		}
		attributes.Files = append(attributes.Files, uintptr(fd))
	}
	for _, file := range l.extraFiles {
		attributes.Files = append(attributes.Files, file.Fd())
	}
	// Whatever paddock's own parent left open would be a way round the profile.
	if err := holder.SealListed("/dev/fd"); err != nil {
		return nil, err
	}
	if err := e.sandbox.scratch.Restore(); err != nil {
		return nil, err
	}
	var presence []string
	if e.sandbox.guards.watcher != nil {
		presence = append(presence, autorun.PresenceFile(e.sandbox.scratch.Memory()))
	}
	locks, err := e.sandbox.takeLifeLocks(presence...)
	if err != nil {
		return nil, err
	}
	defer locks.close()
	return proc.StartGroup(program, args, attributes, locks)
}

func (p *session) closeListener() {
	if p.listener != nil {
		_ = p.listener.Close()
	}
}

func (p *session) wait(ctx context.Context, grace time.Duration) (Exit, error) {
	defer p.closeListener()
	return exitOf(p.group.Wait(ctx, grace, proc.Descendants)), nil
}

func (p *session) drain(hurry <-chan struct{}) error { return p.plumbing.Finish(hurry) }
