package scratch

import (
	"errors"
	"os"
	"time"
)

// Daily does a chore unless the file mark says that it was done within a day. A chore that
// returns [os.ErrDeadlineExceeded] is left for the next call to go on with.
func Daily(mark string, chore func() error) {
	// A mark from a clock that was ahead must not put the chore off until then.
	if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()).Abs() < 24*time.Hour {
		return
	}
	if !errors.Is(chore(), os.ErrDeadlineExceeded) {
		_ = os.WriteFile(mark, []byte("\n"), 0o600)
	}
}
