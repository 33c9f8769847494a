package scratch

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// MaxIdle is how long an unused workspace keeps its temp folder and caches.
	MaxIdle = 30 * 24 * time.Hour
	// evictTime is how long one call may be held up by eviction. The next goes on with it.
	evictTime   = 200 * time.Millisecond
	evictedMark = ".evicted"
	trashPrefix = "trash-"
)

func evictDaily(root string) {
	Daily(filepath.Join(root, workspacesDir, evictedMark), func() error {
		_, err := evict(root, MaxIdle, time.Now().Add(evictTime))
		return err
	})
}

// Evict removes the folders of workspaces that nobody has used for idle, and returns how many.
func Evict(root string, idle time.Duration) (int, error) { return evict(root, idle, time.Time{}) }

// Remove evicts one workspace's folder, unless it is in use.
func (d *Dir) Remove() error {
	dir, err := os.OpenRoot(filepath.Dir(d.Path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if trash := retire(dir, filepath.Base(d.Path), 0); trash != "" {
		return removeTree(dir, trash, time.Time{})
	}
	return nil
}

func evict(root string, idle time.Duration, deadline time.Time) (evicted int, err error) {
	dir, err := os.OpenRoot(filepath.Join(root, workspacesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer dir.Close()
	for _, name := range names(dir, ".") {
		if !strings.HasPrefix(name, trashPrefix) {
			trimSpills(filepath.Join(dir.Name(), name, "shown"))
			if name = retire(dir, name, idle); name == "" {
				continue
			}
			evicted++
		}
		err = errors.Join(err, removeTree(dir, name, deadline))
	}
	return evicted, err
}

// retire renames an idle workspace's folder out of use, and returns the new name.
func retire(dir *os.Root, name string, idle time.Duration) string {
	info, err := dir.Stat(path.Join(name, lockName))
	if err != nil || time.Since(info.ModTime()) < idle {
		return ""
	}
	lock := flock.New(filepath.Join(dir.Name(), name, lockName))
	defer lock.Close()
	trash := trashPrefix + rand.Text()
	if held, _ := lock.TryLock(); !held {
		return ""
	}
	// Windows renames no folder with an open file in it, which there does the lock's job.
	if dir.Rename(name, trash) != nil && (lock.Close() != nil || dir.Rename(name, trash) != nil) {
		return ""
	}
	return trash
}
