package dsh

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/secrets"
	"github.com/paddock-run/paddock/policy"
)

// findHome returns dsh's home as dsh finds it: the named folder, else $DSH_HOME, else ~/.dsh.
func findHome(named string) (string, error) {
	if named == "" {
		if named = os.Getenv("DSH_HOME"); strings.TrimSpace(named) == "" {
			named = "~/.dsh"
		}
	}
	home, err := expandHome(named)
	if err != nil {
		return "", fmt.Errorf("find dsh's home: %w", err)
	}
	return filepath.Abs(home)
}

func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && rest[0] != '/' && rest[0] != '\\' {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, strings.TrimLeft(rest, `\`)), err
}

// steering lists the paths that decide what code dsh runs: its home, and the
// files and profiles in it that are links to elsewhere, as into a repository of dotfiles.
type steering []string

func steeringOf(home string) steering {
	paths, realHome := steering{home}, realpath.Of(home)
	for _, pattern := range []string{"*.y*ml", "profiles", "profiles/*", "profiles/*/*.*", "profiles/*/node_modules", ".agent-presets", ".agent-presets/*"} {
		names, _ := fs.Glob(os.DirFS(home), pattern)
		for _, name := range names {
			if path := filepath.Join(home, name); !policy.Within(realpath.Of(path), realHome) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// exposedBy reports whether a command that can write these folders could change one of the paths, or a link on the way.
// It fails for a folder that hiding them would take away.
func (s steering) exposedBy(writable []string) (exposed bool, err error) {
	var dirs []string
	for _, dir := range writable {
		dirs = append(dirs, realpath.Of(dir))
	}
	trace := realpath.Tracer()
	for i, path := range s {
		place, links := trace(path)
		for _, dir := range dirs {
			// Other folders in the home itself steer nothing.
			if dir == place || policy.Within(dir, place) && (i > 0 || policy.Within(dir, filepath.Join(place, "profiles"))) {
				return true, fmt.Errorf("commands are not given %s, since it holds the settings and plugins that dsh runs: use another folder", dir)
			}
			exposed = exposed || slices.ContainsFunc(append(links, place), func(step string) bool { return policy.Within(step, dir) })
		}
	}
	return exposed, nil
}

// withheld names the variables that dsh keeps from its own commands, and that paddock's rule would let through.
// A provider's key can have any such name.
func withheld(environ []string) (names []string) {
	for _, entry := range secrets.Scrub(environ) {
		name, _, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		marked := slices.ContainsFunc([]string{"KEY", "PASSWORD", "SECRET", "TOKEN"}, func(word string) bool { return strings.Contains(upper, word) })
		// Git refuses to run if one of its numbered keys is missing.
		if strings.HasPrefix(upper, "DSH_") || marked && !strings.HasPrefix(upper, "GIT_CONFIG_KEY_") {
			names = append(names, name)
		}
	}
	return names
}
