package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// opaque marks a folder in a layer as hiding whatever lies beneath it.
const opaque = "user.overlay.opaque"

// merge moves the upper entry onto the lower, so that an overlay shows the same
// with one layer as it did with two. If it is cut short, the two still show the same.
func (l *Lease) merge(upper, lower string) error {
	top, err := l.pool.Lstat(upper)
	if err != nil {
		return err
	}
	beneath, err := l.pool.Lstat(lower)
	occupied := err == nil
	if !top.IsDir() {
		return l.replace(upper, lower, occupied)
	}
	// Moving a folder, or anything in it, takes the right to write to it.
	if err := l.pool.Chmod(upper, 0o700); err != nil {
		return err
	}
	dir, err := l.pool.Open(upper)
	if err != nil {
		return err
	}
	defer dir.Close()
	mark := make([]byte, 1)
	_, _ = unix.Fgetxattr(int(dir.Fd()), opaque, mark)
	switch {
	case occupied && beneath.IsDir() && mark[0] != 'y':
		err = l.mergeEntries(dir, upper, lower)
	case occupied && !beneath.IsDir():
		// What lay beneath, perhaps the record of a deletion, hid the folders under it.
		err = errors.Join(unix.Fsetxattr(int(dir.Fd()), opaque, []byte("y"), 0), l.replace(upper, lower, true))
	default:
		err = l.replace(upper, lower, occupied)
	}
	if err != nil {
		return err
	}
	return l.pool.Chmod(lower, top.Mode()&(fs.ModePerm|fs.ModeSetgid|fs.ModeSticky))
}

func (l *Lease) mergeEntries(dir *os.File, upper, lower string) error {
	entries, err := dir.Readdirnames(0)
	if err = errors.Join(err, l.pool.Chmod(lower, 0o700)); err != nil {
		return err
	}
	for _, name := range entries {
		if err := l.merge(path.Join(upper, name), path.Join(lower, name)); err != nil {
			return err
		}
	}
	return l.pool.Remove(upper)
}

// replace leaves a folder that is in the way to [Lease.Tidy], since a command is waiting.
func (l *Lease) replace(upper, lower string, occupied bool) error {
	if occupied && l.pool.Remove(lower) != nil {
		if err := errors.Join(l.pool.Chmod(lower, 0o700), l.discard(lower)); err != nil {
			return err
		}
	}
	return l.pool.Rename(upper, lower)
}
