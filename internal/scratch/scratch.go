// Package scratch keeps what paddock lends to each workspace's commands: a
// temp folder, caches and spill files. They last between commands, and go when
// the workspace has not been used for a while.
package scratch

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/paddock-run/paddock/internal/places"
	"github.com/paddock-run/paddock/internal/realpath"
)

const (
	workspacesDir = "workspaces"
	lockName      = "lock"
	// minFree is the room below which a file system is no place for a temp folder.
	minFree = 16 << 20
)

// Dir is one workspace's folder. Only paddock writes to it, but for Temp and Caches.
type Dir struct {
	// Root is the state folder, or the spare one that stands in for it.
	Root string
	Path string
	lock *flock.Flock
}

// Temp is the commands' /tmp.
func (d *Dir) Temp() string { return filepath.Join(d.Path, "tmp") }

// Caches holds the caches that cannot be laid over the user's own.
func (d *Dir) Caches() string { return filepath.Join(d.Path, "caches") }

// Shown holds spill files and whatever else paddock writes for commands to read.
func (d *Dir) Shown() string { return filepath.Join(d.Path, "shown") }

// Memory is the file in which the auto-run watcher remembers things.
func (d *Dir) Memory() string { return filepath.Join(d.Path, "auto-run") }

// LockFile keeps the folder from eviction while anyone has a shared lock on it.
func (d *Dir) LockFile() string { return filepath.Join(d.Path, lockName) }

// Locate returns where a workspace's folder lies in the state folder, and makes nothing.
func Locate(workspace string) (*Dir, error) {
	state, err := places.StateDir()
	return in(state, workspace), err
}

func in(root, workspace string) *Dir {
	sum := sha256.Sum256([]byte(workspace))
	root = realpath.Of(root)
	return &Dir{Root: root, Path: filepath.Join(root, workspacesDir, hex.EncodeToString(sum[:8]))}
}

// Open makes a workspace's folder, and keeps it from eviction until Close. A
// full or unwritable state folder must not stop commands, so a spare is used then.
func Open(workspace string) (*Dir, error) {
	d, err := Locate(workspace)
	if err == nil {
		if err = d.open(); err == nil {
			return d, nil
		}
	}
	for _, spare := range SpareRoots() {
		if makePrivate(spare) != nil {
			continue
		}
		if d := in(spare, workspace); d.open() == nil {
			return d, nil
		}
	}
	return nil, fmt.Errorf("no place for a temp folder (set PADDOCK_STATE_DIR): %w", err)
}

func (d *Dir) open() error {
	if err := os.MkdirAll(d.Root, 0o700); err != nil {
		return err
	}
	if free, err := freeSpace(d.Root); err == nil && free < minFree {
		return fmt.Errorf("%s is full", d.Root)
	}
	if err := d.hold(); err != nil {
		return err
	}
	err := errors.Join(d.markUsed(), d.Restore())
	if err != nil {
		_ = d.lock.Close()
	}
	return err
}

// Restore makes the folders that are missing, and puts right whatever mode a command gave them.
func (d *Dir) Restore() (err error) {
	for _, dir := range []string{d.Temp(), d.Caches(), d.Shown()} {
		mode := fs.ModeDir | 0o700
		if dir == d.Temp() {
			mode |= fs.ModeSticky | 0o777
		}
		if info, statErr := os.Stat(dir); statErr != nil || info.Mode() != mode {
			err = errors.Join(err, os.MkdirAll(dir, 0o700), os.Chmod(dir, mode))
		}
	}
	return err
}

// hold takes a shared lock. An eviction holds the lock only to rename the folder away.
func (d *Dir) hold() error {
	for range 100 {
		if err := os.MkdirAll(d.Path, 0o700); err != nil {
			return err
		}
		d.lock = flock.New(d.LockFile())
		held, err := d.lock.TryRLock()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if _, err := os.Stat(d.lock.Path()); held && err == nil {
			return nil
		}
		_ = d.lock.Close()
		time.Sleep(10 * time.Millisecond)
	}
	return fmt.Errorf("%s stays locked", d.Path)
}

// Close lets the folder be evicted, and now and then evicts others.
func (d *Dir) Close() error {
	_ = d.markUsed()
	evictDaily(d.Root)
	return d.lock.Close()
}

func (d *Dir) markUsed() error {
	now := time.Now()
	return os.Chtimes(d.lock.Path(), now, now)
}
