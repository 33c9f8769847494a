//go:build unix

package holder

import (
	"errors"

	"golang.org/x/sys/unix"
)

// IsShortage reports whether a start failed for want of processes, memory or descriptors.
func IsShortage(err error) bool {
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}
