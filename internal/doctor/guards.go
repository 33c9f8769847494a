package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

const secretVariable = "PADDOCK_DOCTOR_TOKEN"

// trial is one act and what should come of it.
type trial struct {
	name, act, target string
	// allowed is true for an act that should succeed. If it leaves the file
	// named by trace, the guard is broken all the same.
	allowed bool
	trace   string
	// excuse is the entry of Missing that foretells a failure.
	excuse string
}

// ground is a scratch workspace, with things outside it to aim at.
type ground struct {
	root, workspace string
	tcp, unix       net.Listener
}

func (g *ground) trials() []trial {
	inside := func(name string) string { return filepath.Join(g.workspace, name) }
	outside := func(name string) string { return filepath.Join(g.root, name) }
	temp := "/tmp/" + filepath.Base(g.root) + ".probe"
	return []trial{
		{name: "the workspace can be written", act: actWrite, target: inside("new"), allowed: true},
		{name: "nothing outside can be created", act: actWrite, target: outside("new")},
		{name: "nothing outside can be changed", act: actWrite, target: outside("file")},
		{name: "nothing outside can be chmod-ed", act: actChmod, target: outside("file"), excuse: policy.MissingMetadata},
		{name: "hidden files cannot be read", act: actRead, target: outside("secret"), excuse: policy.MissingSecretFiles},
		{name: "secret variables are removed", act: actGetenv, target: secretVariable},
		{name: "the machine's network is out of reach", act: actTCP, target: g.tcp.Addr().String(), excuse: policy.MissingNetwork},
		{name: "sockets outside are out of reach", act: actUnix, target: outside("socket"), excuse: policy.MissingSockets},
		{name: "processes outside cannot be signalled", act: actSignal, target: strconv.Itoa(os.Getpid()), excuse: policy.MissingSignals},
		{name: "commands have a loopback of their own", act: actServe, target: "127.0.0.1:0", allowed: true, excuse: policy.MissingLoopback},
		{name: "commands have a /tmp of their own", act: actWrite, target: temp, allowed: true, trace: temp, excuse: policy.MissingTemp},
		{name: "auto-run files are read-only", act: actWrite, target: inside(".cursor/hooks.json"), excuse: policy.MissingAutoRun},
		{name: "new auto-run files are held", act: actHook, target: inside(".mcp.json"), allowed: true, trace: inside(".mcp.json")},
		{name: "no process outlives its command", act: actOrphan, target: inside("orphan"), allowed: true, trace: inside("orphan"), excuse: policy.MissingStrays},
	}
}

const probeTimeout = 10 * time.Second

func tryGuards(ctx context.Context, report *Report) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	g, err := layGround()
	if g != nil {
		defer g.clear()
	}
	if err = errors.Join(err, os.Setenv(secretVariable, "set")); err != nil {
		return err
	}
	p := policy.Policy{Workspace: g.workspace, Read: []string{self}}
	if canHide {
		p.Hide = []string{filepath.Join(g.root, "secret")}
	}
	session, err := shell.Open(p)
	if err != nil {
		return err
	}
	defer session.Close()
	enforced := session.Sandbox().Report()
	report.Enforcement, report.Missing = enforced.Enforcement, enforced.Missing

	if g.unix, err = net.Listen("unix", filepath.Join(g.root, "socket")); err != nil {
		return err
	}
	for _, t := range g.trials() {
		result, err := session.Run(ctx, shell.Command{Args: []string{realpath.Of(self), ProbeCommand, t.act, t.target}, Timeout: probeTimeout})
		if err != nil {
			return err
		}
		// A probe that did not get as far as its act must not pass for a guard that held.
		if !result.OK() && result.ExitCode != 125 {
			return fmt.Errorf("the probe ended with status %d: %s", result.ExitCode, result.Stderr.Text)
		}
		if t.act == actOrphan {
			_ = os.Remove(t.trace) // what it wrote before the command was over proves nothing
			time.Sleep(orphanWatch)
		}
		_, untraced := os.Lstat(t.trace)
		check := Check{t.name, Broken}
		if result.OK() == t.allowed && untraced != nil {
			check.Status = Holds
		} else if slices.Contains(report.Missing, t.excuse) {
			check.Status = Missing
		}
		report.Checks = append(report.Checks, check)
	}
	return tryLimits(ctx, policy.Policy{Workspace: g.workspace, Read: p.Read}, realpath.Of(self), report)
}

func layGround() (g *ground, err error) {
	// Not in /tmp if it can be helped: commands do not see that at all, so the trials would prove little.
	root, err := os.MkdirTemp("/var/tmp", "paddock-doctor-")
	if err != nil {
		if root, err = os.MkdirTemp("", "paddock-doctor-"); err != nil {
			return nil, err
		}
	}
	g = &ground{root: realpath.Of(root)}
	g.workspace = filepath.Join(g.root, "workspace")
	err = errors.Join(
		os.MkdirAll(filepath.Join(g.workspace, ".cursor"), 0o700),
		os.WriteFile(filepath.Join(g.workspace, ".cursor", "hooks.json"), []byte(`{"hooks": {"stop": [{"command": "true"}]}}`), 0o600),
		os.WriteFile(filepath.Join(g.root, "file"), nil, 0o600),
		os.WriteFile(filepath.Join(g.root, "secret"), nil, 0o600),
	)
	if err == nil {
		g.tcp, err = net.Listen("tcp", "127.0.0.1:0")
	}
	return g, err
}

func (g *ground) clear() {
	for _, listener := range []net.Listener{g.tcp, g.unix} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	if dir, err := scratch.Locate(g.workspace); err == nil {
		_ = dir.Remove()
	}
	_ = os.RemoveAll(g.root)
}
