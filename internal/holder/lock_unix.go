//go:build unix

package holder

import (
	"errors"

	"golang.org/x/sys/unix"
)

// LockShared takes a lock that others take whole for an instant, to see who is there. A file system without locks stops no one.
func LockShared(fd int) {
	Await(Linger, func() bool { return !errors.Is(unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) })
}
