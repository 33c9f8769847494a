package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/realpath"
)

// Setting is one value of the user's git config.
type Setting struct {
	Key, Value string
	// Local is true for a value from the repository, which a command could have written.
	Local bool
}

// Settings returns the config that applies in a repository, includes and all, later values last.
// Listing it runs nothing that it names.
func (p Program) Settings(ctx context.Context, repo Repository) ([]Setting, error) {
	if settings, ok := p.readSettings(repo); ok {
		return settings, nil
	}
	return p.askSettings(ctx, repo)
}

// readSettings saves starting git where the config is in the usual files and no others.
func (p Program) readSettings(repo Repository) (settings []Setting, ok bool) {
	files := p.usualConfigFiles()
	if files == nil {
		return nil, false
	}
	for i, file := range append(files, filepath.Join(repo.Shared, "config")) {
		content, err := ReadFile(file)
		entries, parseErr := ParseConfig(content)
		if err != nil && !errors.Is(err, fs.ErrNotExist) || parseErr != nil || slices.ContainsFunc(entries, needsGit) {
			return nil, false
		}
		for _, entry := range entries {
			if entry.Bare {
				entry.Value = "true"
			}
			settings = append(settings, Setting{entry.Key, entry.Value, i == len(files)})
		}
	}
	return settings, true
}

// usualConfigFiles returns the system's and the user's, or nil if only git can say where they are.
func (p Program) usualConfigFiles() []string {
	home := os.Getenv("HOME")
	folder := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config")
	// The system's file is built into git, and certain only for a distribution's own.
	if runtime.GOOS != "linux" || realpath.Of(string(p)) != "/usr/bin/git" || !filepath.IsAbs(home) || !filepath.IsAbs(folder) {
		return nil
	}
	files := []string{"/etc/gitconfig", folder + "/git/config", home + "/.gitconfig"}
	switch strings.Join(configVariables(), " ") {
	case "":
		return files
	case "GIT_CONFIG_NOSYSTEM=1":
		return files[1:]
	}
	return nil
}

// needsGit reports whether an entry changes which files git reads, or has a blank that some versions of git turn into a space.
func needsGit(entry Entry) bool {
	section, _, _ := entry.Split()
	return section == "include" || section == "includeif" || section == "extensions" ||
		entry.Key == "core.repositoryformatversion" && entry.Value != "0" || strings.ContainsAny(entry.Value, "\t\r")
}

// configVariables returns the user's variables that choose config files.
func configVariables() (env []string) {
	for _, name := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (p Program) askSettings(ctx context.Context, repo Repository) (settings []Setting, err error) {
	// An included file may be a FIFO.
	ctx, cancel := context.WithTimeoutCause(ctx, 20*time.Second, errors.New("a config file cannot be read to its end"))
	defer cancel()
	var list bytes.Buffer
	call := Call{Args: []string{"config", "--list", "--show-scope", "-z"}, Stdout: &list}
	if err := p.run(ctx, filepath.Dir(string(p)), call, append(configVariables(), "GIT_DIR="+repo.Dir)); err != nil {
		return nil, err
	}
	for fields := strings.Split(list.String(), "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, Setting{key, value, fields[0] == "local" || fields[0] == "worktree"})
	}
	return settings, nil
}
