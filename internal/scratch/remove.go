package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// RemoveAll removes a folder that commands have filled.
func RemoveAll(path string) error {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return removeTree(dir, filepath.Base(path), time.Time{})
}

// removeTree is RemoveAll for folders that commands filled: Go's module cache,
// for one, is read-only. It gives up at a deadline that is not zero.
func removeTree(dir *os.Root, name string, deadline time.Time) error {
	if !deadline.IsZero() && time.Now().After(deadline) {
		return os.ErrDeadlineExceeded
	}
	if err := dir.Remove(name); err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if os.Geteuid() != 0 {
		_ = dir.Chmod(name, 0o700)
	}
	inner, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer inner.Close()
	for _, entry := range names(inner, ".") {
		if err := removeTree(inner, entry, deadline); err != nil {
			return err
		}
	}
	return dir.Remove(name)
}

func names(dir *os.Root, name string) []string {
	file, err := dir.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	list, _ := file.Readdirnames(0)
	return list
}
