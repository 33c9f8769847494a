package autorun

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/policy"
)

// sought is a path at which an auto-run file was looked for, and where it led.
type sought struct {
	path string
	file
}

// Incoming judges changes before they are brought into a workspace.
// It compares paths in lower case, since a file system may.
type Incoming struct {
	workspace string
	// These are relative to the workspace, with slashes.
	files, hookDirs []string
	arriving        map[string]bool
}

// Change is a file that is to be written or removed.
type Change struct {
	// Path is relative to the workspace, with slashes.
	Path string
	// Link is true if it is, or will be, a symlink.
	Link bool
	// Before and After return the content, which is empty where there is no file.
	Before, After func() ([]byte, error)
}

// Expect surveys a workspace in which changes to paths are about to arrive.
func Expect(options Options, paths []string) *Incoming {
	r := newReach(options)
	in := &Incoming{workspace: r.workspace, arriving: map[string]bool{}}
	var sites []string
	seen := map[string]bool{}
	for _, name := range paths {
		in.arriving[strings.ToLower(name)] = true
		for dir := path.Dir(name); dir != "." && !seen[dir]; dir = path.Dir(dir) {
			seen[dir], in.arriving[strings.ToLower(dir)] = true, true
			sites = append(sites, filepath.Join(r.workspace, dir))
		}
	}
	s := newSurvey(&r, &state{}, &ledger{}, idle)
	defer s.unlocker.restore()
	s.run(nil, sites)
	for _, one := range s.sought {
		// A settings file in its own place is judged by its content.
		if _, isSettings := settingsAt(strings.ToLower(filepath.ToSlash(one.path))); !isSettings || len(one.links) > 0 {
			in.files = in.add(in.files, one.links...)
			in.files = in.add(in.files, one.file.path)
		}
	}
	for _, dir := range s.hookDirs {
		in.files = in.add(in.files, dir.links...)
		if in.hookDirs = in.add(in.hookDirs, dir.path); filepath.Base(dir.path) == huskyDir {
			in.hookDirs = in.add(in.hookDirs, filepath.Dir(dir.path))
		}
	}
	return in
}

func (in *Incoming) add(list []string, paths ...string) []string {
	for _, one := range paths {
		if one != "" && policy.Within(one, in.workspace) {
			list = append(list, strings.ToLower(filepath.ToSlash(filepath.Join(".", one[len(in.workspace):]))))
		}
	}
	return list
}

// Runs reports whether a change alters what a program outside runs without asking.
func (in *Incoming) Runs(change Change) bool {
	name := strings.ToLower(change.Path)
	leadsTo := func(place string) bool { return place == name || change.Link && strings.HasPrefix(place, name+"/") }
	if slices.ContainsFunc(in.files, leadsTo) || slices.ContainsFunc(in.hookDirs, leadsTo) || in.isHook(name) || in.inGitDir(change.Path) {
		return true
	}
	if change.Link {
		return slices.ContainsFunc(settingsFiles, func(kind settingsFile) bool {
			return strings.HasSuffix("/"+name, "/"+kind.name) || path.Base(name) == path.Dir(kind.name)
		})
	}
	kind, ok := settingsAt(name)
	if !ok {
		return false
	}
	runs := func(read func() ([]byte, error)) ([]digest, error) {
		content, err := read()
		if err != nil || len(content) == 0 {
			return nil, err
		}
		return kind.judge(content)
	}
	before, errBefore := runs(change.Before)
	after, errAfter := runs(change.After)
	return errBefore != nil || errAfter != nil || !slices.Equal(before, after)
}

func settingsAt(name string) (settingsFile, bool) {
	for _, kind := range settingsFiles {
		if strings.HasSuffix("/"+name, "/"+kind.name) {
			return kind, true
		}
	}
	return settingsFile{}, false
}

// isHook counts husky's files even where husky is not set up, since npm install sets it up.
func (in *Incoming) isHook(name string) bool {
	dir, base := path.Dir(name), path.Base(name)
	if path.Base(dir) == huskyDir {
		if parent := path.Dir(dir); path.Base(parent) == ".husky" || slices.Contains(in.hookDirs, parent) {
			return true
		}
	}
	return (path.Base(dir) == ".husky" || slices.Contains(in.hookDirs, dir)) && (isHookName(base) || base == huskyDir)
}

// inGitDir reports whether a file is one that git obeys, in a folder that it will take for a bare repository.
func (in *Incoming) inGitDir(name string) bool {
	dir, base := path.Dir(name), strings.ToLower(path.Base(name))
	if strings.EqualFold(path.Base(dir), "hooks") && isHookName(base) {
		dir = path.Dir(dir)
	} else if !oneOf(base, "head config config.worktree commondir hooks objects refs") {
		return false
	}
	has := func(entry string) bool {
		_, err := os.Lstat(filepath.Join(in.workspace, dir, entry))
		return err == nil || in.arriving[strings.ToLower(path.Join(dir, entry))]
	}
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

// IsKnownName reports whether a path, with slashes, is that of a settings file or ends in a hook's name.
func IsKnownName(name string) bool {
	_, isSettings := settingsAt(strings.ToLower(name))
	return isSettings || isHookName(path.Base(name))
}
