package layout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/caches"
	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
)

// Means is what a machine can do, beyond keeping writes in some folders.
type Means struct {
	// View is a file tree of the commands' own, Hides keeps paths from being
	// read, and Freezes keeps paths in a writable folder from being written.
	View, Hides, Freezes bool
}

// Furnish works out the rules that hold for a whole session.
func (l *Layout) Furnish(dir *scratch.Dir, means Means) error {
	p := l.Policy
	l.Means = means
	l.fixed, l.Overlaid, l.Moved = &policy.Rules{}, nil, nil
	if p.Mode == policy.DangerFullAccess {
		l.fixed.SetDefault(policy.Writable, policy.OriginUnconfined)
		return nil
	}
	l.furnishSystem()
	if p.Mode == policy.WorkspaceWrite {
		l.set(p.Workspace, policy.Writable, policy.OriginWorkspace)
	} else {
		l.set(p.Workspace, policy.Readable, policy.OriginWorkspace)
		for _, gitDir := range git.OutsideDirs(p.Workspace) {
			l.reveal(gitDir, policy.OriginGit)
		}
	}
	for _, gitDir := range l.GitDirs {
		l.set(gitDir, policy.Writable, policy.OriginGit)
	}
	for _, path := range p.Write {
		l.set(path, policy.Writable, policy.OriginWrite)
	}
	for _, path := range p.Read {
		l.reveal(path, policy.OriginRead)
	}
	if _, err := os.Stat(l.Home); err == nil && l.fixed.For(l.Home).Origin == policy.OriginTemp && l.fixed.For(l.Home).Path != l.Home {
		l.set(l.Home, policy.Readable, policy.OriginHome)
	}
	l.furnishCaches()
	if l.LentHome != "" {
		l.set(l.LentHome, policy.Writable, policy.OriginLentHome)
	}
	if err := l.furnishOwn(dir); err != nil {
		return err
	}
	l.scaffoldTemp()
	return nil
}

func (l *Layout) set(path string, access policy.Access, origin policy.Origin) {
	l.fixed.Set(policy.Rule{Path: path, Access: access, Origin: origin})
}

// outOfSight reports whether commands see something else than the machine's own path.
func outOfSight(rule policy.Rule) bool {
	return rule.Access == policy.Hidden || rule.Origin == policy.OriginTemp
}

// reveal makes a path readable, and takes away no access that it has.
func (l *Layout) reveal(path string, origin policy.Origin) {
	if rule := l.fixed.For(path); outOfSight(rule) || rule.Access == policy.Readable {
		l.set(path, policy.Readable, origin)
	}
}

func (l *Layout) furnishCaches() {
	for _, cache := range caches.Of(l.Home, os.Getenv, l.OutOfReach) {
		if !filepath.IsAbs(cache.Path) {
			l.Moved = append(l.Moved, cache)
			continue
		}
		var links []string
		if cache.Path, links = realpath.Trace(cache.Path); l.plantable(links) != "" && !policy.Within(cache.Path, l.Policy.Workspace) {
			cache.Path = "" // it could lead into a secret
		}
		rule := l.fixed.For(cache.Path)
		info, err := os.Stat(cache.Path)
		switch {
		case rule.Access == policy.Writable && rule.Origin != policy.OriginTemp:
		case !l.Means.View || err != nil || !info.IsDir() || rule.Path == cache.Path || policy.Within(l.Home, cache.Path):
			l.Moved = append(l.Moved, cache)
		default:
			l.Overlaid = append(l.Overlaid, cache)
			l.set(cache.Path, policy.Writable, policy.OriginCache)
			// "cargo install" must fail, not seem to work.
			if bin := filepath.Join(cache.Path, "bin"); cache.Name == "cargo" && !slices.Contains(l.Policy.Write, bin) {
				l.set(bin, policy.Readable, policy.OriginDefault)
			}
		}
	}
}

// furnishOwn keeps the record out of sight, and the program and its configuration out of reach.
func (l *Layout) furnishOwn(dir *scratch.Dir) error {
	state, _ := places.StateDir()
	usual, _ := places.DefaultStateDir()
	named := l.namedOutsideCheckout(state)
	for _, path := range append(scratch.SpareRoots(), state, usual) {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		place, err := l.ownPlace("state folder", path, named)
		if err != nil {
			return err
		}
		if place == l.Policy.Workspace {
			return fmt.Errorf("the state folder %s cannot be the workspace", place)
		}
		if !l.Means.Hides {
			l.set(place, policy.Readable, policy.OriginPaddock)
		} else if !outOfSight(l.fixed.For(place)) {
			l.set(place, policy.Hidden, policy.OriginPaddock)
		}
	}
	l.set(dir.Shown(), policy.Readable, policy.OriginPaddock)
	l.set(dir.Caches(), policy.Writable, policy.OriginCache)
	if l.Temp = sharedTemp; l.fixed.For(sharedTemp).Origin != policy.OriginTemp {
		l.Temp = dir.Temp()
		l.set(l.Temp, policy.Writable, policy.OriginCache)
	}

	if binary, err := os.Executable(); err == nil {
		l.protect(realpath.Of(binary))
	}
	if config, err := places.ConfigFile(); err == nil {
		for _, path := range []string{filepath.Dir(config), config} {
			place, err := l.ownPlace("configuration", path, l.Policy.Write)
			if err != nil {
				return err
			}
			if l.protect(place) {
				// Only what exists can be made read-only.
				if err := os.MkdirAll(filepath.Dir(realpath.Of(config)), 0o700); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// namedOutsideCheckout returns the paths to write and read, less those in the work tree of the throwaway checkout that holds the workspace.
func (l *Layout) namedOutsideCheckout(state string) []string {
	named := slices.Concat(l.Policy.Write, l.Policy.Read)
	if len(named) == 0 {
		return nil
	}
	checkouts := filepath.Join(realpath.Of(state), "work") + string(filepath.Separator)
	rest, ok := strings.CutPrefix(l.Policy.Workspace, checkouts)
	id, _, _ := strings.Cut(rest, string(filepath.Separator))
	tree := filepath.Join(checkouts, id, "tree")
	if !ok || !policy.Within(l.Policy.Workspace, tree) {
		return named
	}
	return slices.DeleteFunc(named, func(path string) bool { return policy.Within(path, tree) })
}

// ownPlace returns the real place of one of paddock's own, in which none of the named paths may lie.
func (l *Layout) ownPlace(role, path string, named []string) (string, error) {
	place, links := realpath.Trace(path)
	for _, link := range links {
		if rule := l.fixed.For(link); rule.Access == policy.Writable && rule.Origin != policy.OriginTemp {
			return "", fmt.Errorf("paddock's %s is reached through the link %s, which commands could change: allow less than all of %s", role, link, rule.Path)
		}
	}
	for _, path := range named {
		if policy.Within(path, place) {
			return "", fmt.Errorf("%s is in paddock's %s, which commands are never given", path, role)
		}
	}
	return place, nil
}

// protect takes away the right to write path, and reports whether commands had it.
func (l *Layout) protect(path string) bool {
	rule := l.fixed.For(path)
	if rule.Access != policy.Writable || rule.Origin == policy.OriginTemp || rule.Origin == policy.OriginCache {
		return false
	}
	l.set(path, policy.Readable, policy.OriginPaddock)
	return true
}

// scaffoldTemp closes the folders that lead to something shown in a private temp
// folder. Otherwise a write next to a workspace in /tmp would seem to succeed.
func (l *Layout) scaffoldTemp() {
	for _, rule := range l.fixed.All() {
		above := l.fixed.Above(rule.Path)
		if above.Origin != policy.OriginTemp || above.Access != policy.Writable {
			continue
		}
		top := rule.Path
		for filepath.Dir(top) != above.Path {
			top = filepath.Dir(top)
		}
		if top != rule.Path {
			l.set(top, policy.Hidden, policy.OriginTemp)
		}
	}
}
