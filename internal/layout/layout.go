// Package layout turns a policy into the rules for this machine: it finds the
// workspace, its git folders, the user's secrets and caches, and paddock's own files.
package layout

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/paddock-run/paddock/internal/caches"
	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

// Layout is a policy with its places found.
type Layout struct {
	// Policy has its defaults filled in, and full paths. All but those to hide are real.
	Policy policy.Policy
	Home   string
	// LentHome, if not empty, is the folder that commands take for their home.
	LentHome string
	// FiltersNetwork says that the user asked for a private network, or for ways out of one.
	FiltersNetwork bool
	// GitDirs are the writable git folders outside the workspace.
	GitDirs []string

	// The rest is set by Furnish.

	Means Means
	// Overlaid are the user's own caches that commands get a private layer over. Moved are the others.
	Overlaid, Moved []caches.Cache
	// Temp is the folder for temporary files, as commands name it.
	Temp string

	homes      []string
	discovered bool
	// followed are the links on the way to the workspace, and to the paths to write or read.
	followed []string
	fixed    *policy.Rules
}

// New checks a policy and finds the places that it names.
func New(p policy.Policy) (*Layout, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	l := &Layout{homes: homes(), discovered: p.Workspace == ""}
	if len(l.homes) > 0 {
		l.Home = l.homes[0]
	}
	_, workspaceLinks := realpath.Trace(p.Workspace)
	l.followed = slices.Clone(workspaceLinks)
	var err error
	if p.Workspace, err = FindWorkspace(p.Workspace); err != nil {
		return nil, err
	}
	l.FiltersNetwork = p.Network == policy.PrivateNetwork || p.Network == "" && len(p.AllowHosts)+len(p.AllowPorts) > 0
	p.Mode = cmp.Or(p.Mode, policy.WorkspaceWrite)
	p.Network = cmp.Or(p.Network, policy.PrivateNetwork)
	p.MaxProcs, p.MaxMemory = max(p.MaxProcs, 0), max(p.MaxMemory, 0)
	switch p.Mode {
	case policy.DangerFullAccess:
		p.Network = policy.HostNetwork
	case policy.WorkspaceWrite:
		if l.discovered && l.tooWide(p.Workspace) {
			return nil, &TooWideError{p.Workspace}
		}
		l.GitDirs = git.OutsideDirs(p.Workspace)
	case policy.ReadOnly:
	}
	l.Policy = p
	if err := l.resolveLists(); err != nil {
		return nil, err
	}
	for _, link := range workspaceLinks {
		if slices.ContainsFunc(l.Policy.Write, func(root string) bool { return policy.Within(link, root) && !policy.Within(p.Workspace, root) }) {
			return nil, plantedError("the way to the workspace", link, p.Workspace)
		}
	}
	return l, nil
}

func (l *Layout) resolveLists() (err error) {
	p := &l.Policy
	named := p.Write
	p.Write, p.Hide = realpaths(named), slices.Clone(p.Hide)
	for i, path := range p.Hide {
		// Links stay in these, to be followed and pinned at each survey.
		if !filepath.IsAbs(path) {
			path = realpath.Join(realpath.Of("."), path)
		}
		if p.Hide[i] = filepath.Clean(path); p.Hide[i] == p.Workspace || filepath.Dir(p.Hide[i]) == p.Hide[i] {
			return fmt.Errorf("cannot hide %s: commands could not run", path)
		}
	}
	if _, err := l.resolveWidening("write", named); err != nil {
		return err
	}
	p.Read, err = l.resolveWidening("read", p.Read)
	return err
}

func realpaths(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, realpath.Of(path))
	}
	return resolved
}

func (l *Layout) resolveWidening(verb string, paths []string) (resolved []string, err error) {
	for _, path := range paths {
		place, links := realpath.Trace(path)
		if link := l.plantable(links); link != "" {
			return nil, plantedError("the path to "+verb+", "+path+",", link, place)
		}
		if _, err := os.Stat(place); err != nil {
			return nil, fmt.Errorf("--%s, or %[1]s in the configuration, needs a path that exists: %w", verb, err)
		}
		resolved, l.followed = append(resolved, place), append(l.followed, links...)
	}
	return resolved, nil
}

// OutOfReach reports whether no command can have written a file, or a link on the way to it.
func (l *Layout) OutOfReach(path string) bool {
	place, links := realpath.Trace(path)
	return filepath.IsAbs(path) && l.plantable(append(links, place)) == ""
}

// plantable returns the first link that lies where commands write, in any mode.
func (l *Layout) plantable(links []string) string {
	for _, link := range links {
		holds := func(root string) bool { return policy.Within(link, root) }
		if slices.ContainsFunc(l.GitDirs, holds) || slices.ContainsFunc(l.Policy.Write, holds) || holds(l.LentHome) ||
			holds(l.Policy.Workspace) && (!l.discovered || !l.tooWide(l.Policy.Workspace)) {
			return link
		}
	}
	return ""
}
