package batch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/policy"
)

// widenings words what a task asks for beyond what the flags and the configuration grant. Its paths are full ones.
func widenings(w Work, granted policy.Policy, fetchGranted bool) (asked []string) {
	ask := func(does bool, key, value string) {
		if does {
			asked = append(asked, strings.TrimSpace(key+" "+value))
		}
	}
	p := w.Policy
	ask(wider(p.Mode, granted.Mode), "mode", string(p.Mode))
	ask(p.Network == policy.HostNetwork && granted.Network != p.Network, "network", string(p.Network))
	ask(looser(p.MaxProcs, granted.MaxProcs), "a higher", "max_procs")
	ask(looser(p.MaxMemory, granted.MaxMemory), "a higher", "max_memory")
	ask(p.Workspace != "" && realpath.Of(p.Workspace) != granted.Workspace, "workspace", printable.Word(p.Workspace))
	for _, path := range p.Write {
		ask(!slices.Contains(granted.Write, realpath.Of(path)), "write", printable.Word(path))
	}
	for _, path := range p.Read {
		ask(!slices.Contains(granted.Read, realpath.Of(path)), "read", printable.Word(path))
	}
	// Even a variable that is only set can change what a program runs, or where it connects.
	for i, name := range p.WithoutValues().Env {
		ask(!slices.Contains(granted.Env, p.Env[i]), "env", printable.Word(name))
	}
	for _, host := range p.AllowHosts {
		ask(!slices.Contains(granted.AllowHosts, host), "allow_hosts", host)
	}
	for _, port := range p.AllowPorts {
		ask(!slices.Contains(granted.AllowPorts, port), "allow_ports", fmt.Sprint(port))
	}
	for _, port := range p.Publish {
		ask(!slices.Contains(granted.Publish, port), "publish", fmt.Sprint(port))
	}
	// The program gets a token to spend, or with Cursor the key itself.
	ask(w.Bin != "", "bin", printable.Word(w.Bin))
	ask(len(w.Args) > 0, "args", printable.Words(w.Args))
	ask(w.Provider != "", "provider", printable.Word(w.Provider))
	ask(w.AllowFetch && !fetchGranted, "allow_fetch", "")
	return asked
}

func wider(mode, than policy.Mode) bool { return than != "" && run.Wider(mode, than) }

// looser compares two limits. Zero is one that is not set, and below zero is "none".
func looser[T int | int64](limit, than T) bool { return than > 0 && (limit > than || limit < 0) }

// overrules reports whether a task's policy goes past a bound that a flag sets.
func overrules(own, flags policy.Policy) bool {
	return wider(own.Mode, flags.Mode) || own.Network == policy.HostNetwork && flags.Network == policy.PrivateNetwork ||
		looser(own.MaxProcs, flags.MaxProcs) || looser(own.MaxMemory, flags.MaxMemory)
}

// distrust says why a confined command could have written the task file, if it could under one of these layouts.
// Any repository counts, since it may have been a workspace, and what is cloned is not the user's own.
func distrust(path string, layouts ...*layout.Layout) (why string) {
	if path == "" {
		return "the tasks come from a stream, which anything could have written"
	}
	place, links := realpath.Trace(path)
	stateDir, _ := places.StateDir()
	for _, step := range append(links, place) {
		if stateDir != "" && policy.Within(step, realpath.Of(stateDir)) {
			return "the file lies in a sandbox's own folder, where a confined command could have written it"
		}
		if root, found := git.WorkTree(filepath.Dir(step)); found {
			return fmt.Sprintf("the file lies in %s, where a confined command could have written it", root)
		}
	}
	if slices.ContainsFunc(layouts, func(l *layout.Layout) bool { return !l.OutOfReach(path) }) {
		return "the file lies where a confined command could have written it"
	}
	return ""
}
