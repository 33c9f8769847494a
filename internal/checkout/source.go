package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/git"
)

// source is a repository of the user's: the workspace's own, or one nested in it. A nil one is a plain folder.
type source struct {
	git.Repository
	// base is the way from the tree's root to this repository's: empty, or ending in a slash.
	base      string
	hash      git.HashSize
	reftable  bool
	settings  []git.Setting
	objects   []string
	entries   []git.IndexEntry
	indexTime time.Time
	// These are the user's ignore file for all repositories, this one's info/exclude, and the file that its config names.
	globalExcludes, localExcludes, namedExcludes string
}

func (c *copier) repositoryOf(root string) (git.Repository, bool) {
	repo, ok := git.RepositoryOf(root)
	return repo, ok && !c.options.hides(repo.Shared)
}

// open reads a repository, and notes that the agent needs one like it.
func (c *copier) open(repo git.Repository, base string) (*source, error) {
	s := &source{Repository: repo, base: base, hash: git.SHA1}
	shared, err := os.OpenRoot(repo.Shared)
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	own, _ := git.ParseConfig(readSmall(shared, "config"))
	for _, entry := range own {
		if entry.Key == "extensions.objectformat" && entry.Value == "sha256" {
			s.hash = git.SHA256
		}
		s.reftable = s.reftable || entry.Key == "extensions.refstorage" && entry.Value == "reftable"
	}
	indexed := make(chan error, 1)
	go func() { indexed <- s.readIndex() }()
	s.objects = slices.DeleteFunc(repo.ObjectDirs(), c.options.hides)
	if s.settings, err = c.program.Settings(c.ctx, repo); errors.Is(err, git.ErrNoProgram) {
		err = nil
	}
	if err = errors.Join(err, <-indexed); err != nil {
		return nil, fmt.Errorf("read the repository %s: %w", repo.Dir, err)
	}
	s.localExcludes = string(readSmall(shared, filepath.Join("info", "exclude")))
	s.readExcludesFile()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.sources = append(c.sources, s)
	return s, nil
}

func (s *source) readIndex() error {
	index := filepath.Join(s.Dir, "index")
	info, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	s.indexTime = info.ModTime()
	s.entries, err = git.ReadIndex(index, s.hash)
	return err
}

// readExcludesFile keeps apart a file that the repository names: a command could have named a secret, so the agent gets no copy.
func (s *source) readExcludesFile() {
	home, _ := os.UserHomeDir()
	named, set := lastSetting(s.settings, "core.excludesfile")
	if !set {
		named.Value = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	} else if rest, ok := strings.CutPrefix(named.Value, "~/"); ok {
		named.Value = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(named.Value) {
		named = git.Setting{Value: filepath.Join(filepath.Dir(s.Dir), named.Value), Local: true}
	}
	content, _ := git.ReadFile(named.Value)
	if named.Local {
		s.namedExcludes = string(content)
	} else {
		s.globalExcludes = string(content)
	}
}

func lastSetting(settings []git.Setting, key string) (git.Setting, bool) {
	for _, setting := range slices.Backward(settings) {
		if setting.Key == key {
			return setting, true
		}
	}
	return git.Setting{}, false
}

func (s *source) foldsCase() bool {
	if s == nil {
		return false
	}
	setting, _ := lastSetting(s.settings, "core.ignorecase")
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(setting.Value))
}

func (s *source) excludes() string {
	if s == nil {
		return plainExcludes
	}
	return joinRules(s.globalExcludes, s.namedExcludes, s.localExcludes)
}

func joinRules(files ...string) (joined string) {
	for _, content := range files {
		joined += strings.TrimPrefix(content, "\ufeff") + "\n"
	}
	return joined
}

// index is the entries of a repository, in order.
type index []git.IndexEntry

// from returns the entries from the first whose path could begin with start.
// It reads nothing but paths, since other goroutines write the rest.
func (x index) from(start string) index {
	return x[sort.Search(len(x), func(i int) bool { return x[i].Path >= start }):]
}

func (x index) entry(path string) *git.IndexEntry {
	if x = x.from(path); len(x) > 0 && x[0].Path == path {
		return &x[0]
	}
	return nil
}

func (x index) hasUnder(dir string) bool {
	x = x.from(dir)
	return len(x) > 0 && strings.HasPrefix(x[0].Path, dir)
}

func (s *source) entry(path string) *git.IndexEntry {
	if s == nil {
		return nil
	}
	return index(s.entries).entry(path[len(s.base):])
}

func (s *source) tracksUnder(dir string) bool {
	return s != nil && index(s.entries).hasUnder(dir[len(s.base):])
}

// isUnchanged reports whether the user's git takes a file for its entry without reading it.
func (s *source) isUnchanged(entry *git.IndexEntry, info fs.FileInfo) bool {
	now, then := gitStatOf(info), entry.Stat
	return now.Size == then.Size && now.ModifiedSec == then.ModifiedSec && now.ModifiedNano == then.ModifiedNano && info.ModTime().Before(s.indexTime)
}

// hide keeps a file, or all in a folder, from looking deleted to the agent's git, and reports whether git tracks any.
func (c *copier) hide(s *source, path string) (tracked bool) {
	if s == nil || len(path) < len(s.base) {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	path = path[len(s.base):]
	for x := index(s.entries).from(path); len(x) > 0 && strings.HasPrefix(x[0].Path, path); x = x[1:] {
		if rest := x[0].Path[len(path):]; rest == "" || rest[0] == '/' {
			x[0].SkipWorktree()
			c.manifest.Omitted[text(s.base+x[0].Path)], tracked = x[0].ID, true
		}
	}
	return tracked
}
