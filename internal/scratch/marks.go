package scratch

import (
	"errors"
	"os"
	"path/filepath"
)

// The marks that commands leave on a workspace.
const (
	writtenMark    = "written"
	repositoryMark = "repository"
)

// MarkWritten notes that commands can write the workspace, and whether they could remove its .git.
func (d *Dir) MarkWritten(looseRepository bool) (err error) {
	for mark, wanted := range map[string]bool{writtenMark: true, repositoryMark: looseRepository} {
		if wanted && !d.has(mark) {
			err = errors.Join(err, os.WriteFile(filepath.Join(d.Path, mark), nil, 0o600))
		}
	}
	return err
}

func (d *Dir) has(mark string) bool {
	_, err := os.Lstat(filepath.Join(d.Path, mark))
	return err == nil
}

// WasUsed reports whether this folder has been a workspace, as far as paddock remembers.
func WasUsed(folder string) bool { return marked(folder, lockName) }

// WasWritten reports whether commands could then write it.
func WasWritten(folder string) bool { return marked(folder, writtenMark) }

// WrittenAbove returns the nearest folder above path that [WasWritten], or else "".
func WrittenAbove(path string) string {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if WasWritten(dir) {
			return dir
		}
	}
	return ""
}

// InWritten reports whether there is such a folder.
func InWritten(path string) bool { return WrittenAbove(path) != "" }

// WasRepository reports whether this folder has had a .git that commands could remove.
func WasRepository(folder string) bool { return marked(folder, repositoryMark) }

func marked(folder, mark string) bool {
	d, err := Locate(folder)
	return err == nil && d.has(mark)
}
