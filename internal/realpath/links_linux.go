package realpath

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// hasNoLinks asks the kernel about the whole path at once. False means only that it must be walked.
func hasNoLinks(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
		return true
	}
	// The kernel stops at the first step that is missing, and only ".." leads back from there.
	return errors.Is(err, unix.ENOENT) && !strings.Contains(path, "..")
}
