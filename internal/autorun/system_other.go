//go:build !linux

package autorun

import (
	"time"

	"github.com/paddock-run/paddock/internal/holder"
)

// unseenGrace is how long a killed paddock's commands can run with no sign of life.
const unseenGrace = holder.Grace

// fileClock returns a time that no file changed from now on will be stamped before.
func fileClock() int64 { return time.Now().Add(-maxClockLag).UnixNano() }

// gitMayBeRunning cannot see other processes' folders here, so a rebase is judged when the last command ends.
func gitMayBeRunning(string) bool { return true }
