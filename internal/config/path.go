package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/paddock-run/paddock/internal/realpath"
)

// ExpandPath expands a leading ~. It refuses what only a shell would expand,
// since such a path in hide would hide nothing, in silence.
func ExpandPath(path string) (string, error) {
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	expanded := filepath.Clean(path)
	switch {
	case path == "":
		return "", errors.New("a path is empty")
	case strings.ContainsFunc(path, unicode.IsControl):
		return "", fmt.Errorf("path %q has a control character: put a path with backslashes in 'single quotes'", path)
	case strings.TrimSpace(path) != path:
		return "", fmt.Errorf("path %q starts or ends with a space", path)
	case strings.Contains(path, "*"):
		return "", fmt.Errorf("path %q is a pattern: name a file or a folder", path)
	case first == "~":
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		expanded = filepath.Join(home, rest)
	case strings.ContainsAny(path[:1], "~$%"):
		return "", fmt.Errorf("path %q cannot be expanded: start it with ~/ for your home folder, or with ./ to mean it as written", path)
	}
	if looksUnexpanded(path) && looksUnexpanded(unproven(expanded)) {
		return "", fmt.Errorf("path %q has a variable or a pattern, which is not expanded: write out each file or folder", path)
	}
	return expanded, nil
}

// unproven returns the end of a full path that does not exist, from its separator on, or all of a relative one.
func unproven(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	return strings.TrimPrefix(path, strings.TrimSuffix(realpath.Existing(path), string(filepath.Separator)))
}

// looksUnexpanded finds /home/$USER, secret?.txt and {a,b}. A relative app/$id is a name in web frameworks.
func looksUnexpanded(path string) bool {
	path = filepath.ToSlash(strings.TrimPrefix(path, filepath.VolumeName(path)))
	_, braced, _ := strings.Cut(path, "{")
	choices, _, closed := strings.Cut(braced, "}")
	return strings.Contains(path, "?") || closed && strings.Contains(choices, ",") ||
		strings.Contains(path, "/$") && strings.IndexAny(path, "/~") == 0
}

func workspaceFolder(name string) (string, error) {
	folder, err := ExpandPath(name)
	if err == nil && !filepath.IsAbs(folder) {
		err = fmt.Errorf(`workspace %q is not a full path: write a section like [workspace."~/code/app"]`, name)
	}
	return folder, err
}
