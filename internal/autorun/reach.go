package autorun

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

const separator = string(filepath.Separator)

// Variables say where the user's git config is. Whoever calls [Sweep] must have paddock's values of them.
var Variables = []string{systemVariable, globalVariable, folderVariable}

const (
	systemVariable = "GIT_CONFIG_SYSTEM"
	globalVariable = "GIT_CONFIG_GLOBAL"
	folderVariable = "XDG_CONFIG_HOME"
)

// reach is [Options] in real paths: where commands can write.
type reach struct {
	workspace string
	gitDirs   []string
	writable  []string
	roots     []string // all of the above, outermost first
	exempt    []string
	home      string
	// userConfigs are the git config files that apply to every repository.
	userConfigs []string
	digest      digest
}

func newReach(options Options) reach {
	r := reach{
		workspace:   realPath(options.Workspace),
		gitDirs:     realPaths(options.GitDirs),
		writable:    realPaths(options.Writable),
		exempt:      realPaths(options.Exempt),
		home:        options.Home,
		userConfigs: userConfigs(options.Home),
	}
	r.roots = slices.Concat([]string{r.workspace}, r.gitDirs, r.writable)
	end := []string{""}
	r.digest = digestOf(slices.Concat(r.gitDirs, end, r.roots, end, r.exempt, end, r.userConfigs)...)
	slices.Sort(r.roots)
	return r
}

func userConfigs(home string) []string {
	files := []string{"/etc/gitconfig", os.Getenv(systemVariable), os.Getenv(globalVariable)}
	if home != "" {
		files = append(files, filepath.Join(home, ".gitconfig"), filepath.Join(home, ".config", "git", "config"))
	}
	files = append(files, filepath.Join(os.Getenv(folderVariable), "git", "config"))
	return slices.Compact(slices.DeleteFunc(files, func(file string) bool { return !filepath.IsAbs(file) }))
}

// rootOf returns the outermost writable root that holds path, and path relative
// to it. An inner root would not do: a command can swap it for a link.
func (r *reach) rootOf(path string) (root, name string, ok bool) {
	for _, root := range r.roots {
		if policy.Within(path, root) {
			return root, filepath.Join(".", path[len(root):]), true
		}
	}
	return "", "", false
}

func (r *reach) canWrite(path string) bool { return withinAny(r.roots, path) }

// inProject reports whether path is in the workspace or in one of its git folders.
func (r *reach) inProject(path string) bool {
	return policy.Within(path, r.workspace) || withinAny(r.gitDirs, path)
}

// foldersDownTo returns dir and the folders above it that are inside the workspace.
func (r *reach) foldersDownTo(dir string) (folders []string) {
	if dir == "" || dir == r.workspace {
		return nil
	}
	for dir = realPath(dir); dir != r.workspace && policy.Within(dir, r.workspace); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	return folders
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return policy.Within(path, dir) })
}

func realPath(path string) string {
	if resolved, err := git.Resolve(path, realpath.Readlink); err == nil {
		return resolved
	}
	return path
}

func realPaths(paths []string) []string {
	resolved := make([]string, len(paths))
	for i, path := range paths {
		resolved[i] = realPath(path)
	}
	return resolved
}
