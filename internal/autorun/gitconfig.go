package autorun

import (
	"bytes"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

// maxIncludeDepth is git's own limit.
const maxIncludeDepth = 10

// gitConfig is what a survey needs from config files. Conditions on includes
// are ignored, so every value that might apply is kept.
type gitConfig struct {
	hooksPaths []string
	templates  []string
	workTree   string
	hash       git.HashSize
	files      []string // those already read
}

func (c gitConfig) clone() gitConfig {
	c.hooksPaths, c.files = slices.Clip(c.hooksPaths), slices.Clip(c.files)
	return c
}

func (s *survey) readUserConfig() {
	in := scope{discovered, true}
	if s.previous.options == s.reach.digest {
		in.origin = familiar
	}
	s.userConfig.hash = git.SHA1
	for _, path := range s.reach.userConfigs {
		s.config(path, "", in, &s.userConfig, 0)
	}
	// Git copies the user's template hooks into each new repository.
	for _, template := range s.userConfig.templates {
		if filepath.IsAbs(template) {
			s.hooks(realpath.Join(template, "hooks"), in, false)
		}
	}
}

// config vets a config file of the git folder gitDir, and the files that the user has it include.
func (s *survey) config(path, gitDir string, in scope, into *gitConfig, depth int) (v verdict) {
	f := s.find(path)
	// A file's includes are relative to the folder it was named in, which a link can make differ.
	parent, _ := filepath.Split(path)
	if f.exists() {
		identity := s.find(parent).path + "\x00" + f.path
		if depth > maxIncludeDepth || slices.Contains(into.files, identity) {
			return v
		}
		into.files = append(into.files, identity)
	}
	var entries []git.Entry
	runs := s.inspect(f, func(content []byte) (runs []digest, err error) {
		entries, err = git.ParseConfig(content)
		for _, entry := range entries {
			if !s.isHarmless(entry, gitDir) {
				runs = append(runs, entryDigest(entry))
			}
		}
		return runs, err
	})
	v = s.vet(path, f, in, runs, remedy{clean: withoutRefusedEntries})
	if v.deservesGuard() && !f.mode.IsDir() {
		s.guard(f)
	}
	for _, entry := range entries {
		if entry.Value == "" || len(v.refused) > 0 && v.refused[entryDigest(entry)] {
			continue
		}
		switch section, _, name := entry.Split(); {
		case name == "path" && (section == "include" || section == "includeif"):
			s.config(realpath.Join(parent, s.expandHome(entry.Value)), gitDir, in, into, depth+1)
		case entry.Key == "core.hookspath":
			into.hooksPaths = append(into.hooksPaths, s.expandHome(entry.Value))
		case entry.Key == "init.templatedir":
			into.templates = append(into.templates, s.expandHome(entry.Value))
		case entry.Key == "core.worktree" && gitDir != "":
			into.workTree = realpath.Join(gitDir, entry.Value)
		case entry.Key == "extensions.objectformat" && entry.Value == "sha256":
			into.hash = git.SHA256
		}
	}
	return v
}

// isHarmless allows core.worktree only as submodules use it. Any other would turn the user's checkout on another folder.
func (s *survey) isHarmless(entry git.Entry, gitDir string) bool {
	if entry.Key != "core.worktree" {
		return isHarmless(entry)
	}
	if !strings.Contains(gitDir, separator+"modules"+separator) {
		return false
	}
	tree := s.findIn(gitDir, entry.Value).path
	return policy.Within(tree, s.reach.workspace) && tree != s.reach.workspace &&
		!strings.Contains(strings.ToLower(tree[len(s.reach.workspace):])+separator, separator+".git"+separator)
}

func (s *survey) expandHome(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	if first == "~" || first == "~"+filepath.Base(s.reach.home) {
		return s.reach.home + "/" + rest
	}
	return path
}

func entryDigest(entry git.Entry) digest {
	return digestOf("config", entry.Key, entry.Value, strconv.FormatBool(entry.Bare))
}

// withoutRefusedEntries cuts entries out of a config file, and whatever follows a syntax error. All else stays as it is.
func withoutRefusedEntries(content []byte, refused map[digest]bool) []byte {
	entries, err := git.ParseConfig(content)
	var kept []byte
	from, parsedTo := 0, 0
	for _, entry := range entries {
		if refused[entryDigest(entry)] {
			kept = append(kept, bytes.TrimRight(content[from:entry.Start], " \t")...)
			from = entry.End
		}
		parsedTo = entry.End
	}
	if err != nil {
		content = content[:parsedTo]
	}
	return append(kept, content[from:]...)
}
