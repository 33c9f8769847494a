package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/paddock-run/paddock/internal/git"
)

// copier makes a work tree from the user's.
type copier struct {
	crew
	options Options
	// from and to are the roots of the two trees.
	from, to, prefix string
	hash             git.HashSize
	program          git.Program

	originals     *os.File
	originalsSize atomic.Int64
	cannotClone   atomic.Bool

	// omit has paths from the root, as foldName gives them. It is not changed once the walk has begun.
	omit map[string]bool

	mutex    sync.Mutex
	manifest manifest
	sources  []*source
	warnings []string
}

func (c *copier) warnf(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// place is a folder on the copier's way.
type place struct {
	// path is empty, or ends in a slash.
	path  string
	repo  *source
	rules *git.Ignore
	// ignored is true if only its tracked files count. lending is true if the others are dependencies.
	ignored, lending bool
	// lent is true if all in it is a dependency.
	lent, inVenv bool
	shortcut     shortcut
}

// descend copies a subfolder, in this goroutine or another.
func (c *copier) descend(from, to *os.Root, info fs.FileInfo, at place) error {
	inner, err := from.OpenRoot(info.Name())
	if err != nil {
		return c.passOver(at, at.path, err)
	}
	if opened, err := inner.Stat("."); err != nil || !isListed(opened, info) {
		_ = inner.Close()
		return c.passOver(at, at.path, cmp.Or(err, errReplaced))
	}
	var made *os.Root
	if err = to.Mkdir(info.Name(), info.Mode().Perm()|0o700); err == nil {
		made, err = to.OpenRoot(info.Name())
	}
	if err != nil {
		_ = inner.Close()
		return err
	}
	return c.share(func() error {
		defer inner.Close()
		defer made.Close()
		return c.folder(inner, made, at)
	})
}

// passOver leaves out what the user cannot read or has just removed. Any other failure ends the copy.
func (c *copier) passOver(at place, path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		c.hide(at.repo, strings.TrimSuffix(path, "/"))
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("copy %s: %w", filepath.Join(c.from, path), err)
	}
	return nil
}

func (c *copier) folder(from, to *os.Root, at place) error {
	entries, err := list(from)
	if err != nil {
		return c.passOver(at, at.path, err)
	}
	if at.inVenv = at.inVenv || listed(entries, venvMarker) != nil; !at.lent {
		if at, err = c.enter(from, entries, at); err != nil {
			return err
		}
	}
	at.shortcut = openShortcut(from, to)
	defer at.shortcut.close()
	return c.inBatches(entries, func(batch []fs.FileInfo) error { return c.entries(from, to, batch, at) })
}

// entries copies some of what the folder at holds.
func (c *copier) entries(from, to *os.Root, entries []fs.FileInfo, at place) (err error) {
	files := make([]original, 0, len(entries))
	for _, info := range entries {
		if err := c.ctx.Err(); err != nil {
			return err
		}
		inner, wanted := c.choose(from, info, at)
		switch {
		case !wanted:
		case info.IsDir():
			inner.path += "/"
			err = c.descend(from, to, info, inner)
		default:
			var file original
			if file, err = c.file(from, to, info, inner); err == nil && file.exists() {
				files = append(files, file)
			}
			err = c.passOver(at, inner.path, err)
		}
		if err != nil {
			return err
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.manifest.files = append(c.manifest.files, files...)
	return nil
}

// enter takes up the repository and the ignore rules that begin in a folder.
func (c *copier) enter(from *os.Root, entries []fs.FileInfo, at place) (_ place, err error) {
	rules := folderRules{Dir: text(at.path)}
	if at.path == "" {
		rules.Root = true
	} else if listed(entries, ".git") != nil {
		if repo, ok := c.repositoryOf(from.Name()); ok {
			if at.repo, err = c.open(repo, at.path); err != nil {
				return at, err
			}
			rules.Root, at.ignored, at.lending = true, false, false
		}
	}
	if rules.Fold = at.repo.foldsCase(); rules.Root {
		rules.Excludes = text(at.repo.excludes())
	}
	if listed(entries, ".gitignore") != nil {
		rules.Ignore = text(readSmall(from, ".gitignore"))
	}
	if rules.Root || rules.Ignore != "" {
		at.rules = rules.under(at.rules, string(rules.Ignore))
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.manifest.Rules = append(c.manifest.Rules, rules)
	}
	return at, nil
}

// choose decides whether an entry of the folder at is copied, and returns its place.
func (c *copier) choose(from *os.Root, info fs.FileInfo, at place) (inner place, wanted bool) {
	name := info.Name()
	inner = at
	inner.path += name
	inside := strings.HasPrefix(inner.path, c.prefix)
	if !inside && strings.HasPrefix(c.prefix, inner.path+"/") {
		return inner, true
	}
	if c.omit[foldName(inner.path)] || !inside && c.options.hides(filepath.Join(c.from, inner.path)) {
		if full := filepath.Join(c.from, inner.path); c.hide(at.repo, inner.path) && c.options.hides(full) {
			c.warnf("%s is hidden, but git tracks it, so the agent can read what was committed or staged", full)
		}
		return inner, false
	}
	if name == ".git" || modeOf(info) == modeSpecial || strings.HasPrefix(name, stagePrefix) {
		return inner, false
	}
	if at.lent || at.repo.entry(inner.path) != nil {
		return inner, true
	}
	inner.ignored = at.ignored || at.rules.Ignores(inner.path, info.IsDir())
	if info.IsDir() && at.repo.tracksUnder(inner.path+"/") {
		inner.lending = at.lending || inner.ignored && isDependency(name)
		return inner, true
	}
	isVenv := func() bool {
		_, err := from.Lstat(filepath.Join(name, venvMarker))
		return info.IsDir() && err == nil
	}
	// A rule such as vendor/* ignores what is in a dependency folder, and not the folder.
	inDependency := at.lending || isDependency(path.Base(at.path)) && !strings.HasPrefix(name, ".env")
	if inner.lent = inner.ignored && (isDependency(name) || inDependency || isVenv()) || isDependency(name) && isVenv(); inner.lent {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.manifest.Lent = append(c.manifest.Lent, text(inner.path))
	}
	return inner, inner.lent || inside && !inner.ignored
}
