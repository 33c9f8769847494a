package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/caches"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/secrets"
	"github.com/paddock-run/paddock/policy"
)

// environment is a list of NAME=VALUE in which each name stands once.
type environment []string

func (e environment) index(name string) int {
	return slices.IndexFunc(e, func(entry string) bool {
		return len(entry) > len(name) && entry[len(name)] == '=' && sameName(entry[:len(name)], name)
	})
}

func (e environment) get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

// with returns a copy in which each NAME=VALUE is set, and each bare NAME removed.
func (e environment) with(entries ...string) environment {
	merged := append(make(environment, 0, len(e)+len(entries)), e...)
	for _, entry := range entries {
		name, _, set := strings.Cut(entry, "=")
		if i := merged.index(name); i >= 0 {
			merged = slices.Delete(merged, i, i+1)
		}
		if set {
			merged = append(merged, entry)
		}
	}
	return merged
}

// named returns the variables that the policy sets or lets in.
func named(p Policy) (entries []string) {
	for _, entry := range p.Env {
		if strings.Contains(entry, "=") {
			entries = append(entries, entry)
		} else if value, ok := os.LookupEnv(entry); ok {
			entries = append(entries, entry+"="+value)
		}
	}
	return entries
}

// baseEnvironment returns the user's, without secrets, and pointing at the
// sandbox's temp folder and caches. Skipped lists the caches that could not be overlaid.
func (s *Sandbox) baseEnvironment(skipped []string) environment {
	l := s.layout
	env := environment(secrets.Scrub(os.Environ()))
	if l.LentHome != "" {
		env = s.withLentHome(env)
	}
	if l.Policy.Mode == policy.DangerFullAccess {
		return env
	}
	// These lead to the user's services. Tools cope better with none than with one that does not answer.
	env = env.with("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "NPM_CONFIG_CACHE")
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		if env.get(name) != "" || l.Temp != "/tmp" {
			env = env.with(name + "=" + l.Temp)
		}
	}
	moved := slices.Clone(l.Moved)
	for _, cache := range l.Overlaid {
		if slices.Contains(skipped, cache.Path) {
			moved = append(moved, cache)
		} else {
			env = env.with(cache.InPlace(env.get)...)
		}
	}
	allowed := func(path string) bool {
		return s.guards.current().survey.Rules.For(realpath.Of(path)).Origin == policy.OriginWrite
	}
	for _, cache := range moved {
		env = env.with(cache.Installing(env.get, l.OutOfReach, allowed)...)
		env = env.with(cache.Moved(filepath.Join(s.scratch.Caches(), cache.Name), env.get, l.OutOfReach)...)
		_ = s.carrySettings(cache)
	}
	return env
}

// carrySettings copies cargo's settings, which lie in the folder that holds its cache.
func (s *Sandbox) carrySettings(cache caches.Cache) error {
	// paddock reads it unconfined, so a planted link would hand commands any secret.
	settings := filepath.Join(cache.Path, "config.toml")
	if cache.Name != "cargo" || !s.layout.OutOfReach(settings) {
		return nil
	}
	content, err := os.ReadFile(settings)
	text, ok := secrets.Settings(string(content))
	if err != nil || !ok {
		return err
	}
	root, err := os.OpenRoot(s.scratch.Caches())
	if err != nil {
		return err
	}
	defer root.Close()
	// A command may have left a FIFO or a link under the name.
	name := filepath.Join(cache.Name, "config.toml")
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := root.MkdirAll(cache.Name, 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
