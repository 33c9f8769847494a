package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
)

// FindWorkspace returns the real path of the named folder, or if none is named,
// of the enclosing git work tree, or else of the current folder.
func FindWorkspace(named string) (string, error) {
	start := named
	if named == "" {
		var err error
		if start, err = os.Getwd(); err != nil {
			return "", fmt.Errorf("find the current folder: %w", err)
		}
	}
	dir, links := realpath.Trace(start)
	if link := leavesWritten(links, dir); link != "" {
		return "", plantedError("the way to the workspace", link, dir)
	}
	if named != "" {
		return dir, CheckFolder("workspace", dir)
	}
	// A repository of dotfiles in the home folder does not make all of it a project.
	root, ok := git.WorkTree(dir)
	if !ok || holdsHome(root, homes()) {
		return dir, nil
	}
	// Removing an inner repository's .git must not hand commands the outer one.
	for inner := dir; len(inner) > len(root); inner = filepath.Dir(inner) {
		if scratch.WasRepository(inner) {
			return inner, nil
		}
	}
	return root, nil
}

// leavesWritten returns the first link on the way to place that leads out of an earlier workspace.
func leavesWritten(links []string, place string) string {
	for _, link := range links {
		if above := scratch.WrittenAbove(link); above != "" && !policy.Within(place, above) {
			return link
		}
	}
	return ""
}

func plantedError(what, link, place string) error {
	return fmt.Errorf("%s leads through the link %s, which a command could have made: if you mean %s, use that path", what, link, place)
}

// CheckFolder returns an error that names dir by its role, unless it is a folder.
func CheckFolder(role, dir string) error {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s %s does not exist", role, dir)
	case err != nil:
		return fmt.Errorf("%s: %w", role, err)
	case !info.IsDir():
		return fmt.Errorf("%s %s is not a folder", role, dir)
	}
	return nil
}

// holdsHome reports whether dir is the root, a home folder, or above one.
func holdsHome(dir string, homes []string) bool {
	return filepath.Dir(dir) == dir || slices.ContainsFunc(homes, func(home string) bool { return policy.Within(home, dir) })
}

func (l *Layout) tooWide(dir string) bool { return holdsHome(dir, l.homes) }

var accountHome = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
})

// homes returns $HOME, and the account's own home if that differs: ssh, for one, goes by the account.
func homes() []string {
	variable, _ := os.UserHomeDir()
	var list []string
	for _, home := range slices.Compact([]string{variable, accountHome()}) {
		if filepath.IsAbs(home) {
			list = append(list, realpath.Of(home))
		}
	}
	return slices.Compact(list)
}

// TooWideError means that no workspace was named, and that the one found holds a home folder.
type TooWideError struct{ dir string }

func (e *TooWideError) Error() string {
	return fmt.Sprintf("will not make all of %s writable unasked: run from a project's folder, or name it with --workspace", e.dir)
}
