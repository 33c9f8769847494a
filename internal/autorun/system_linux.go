package autorun

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/policy"
)

// unseenGrace is zero, since the holder gives signs of life through the commands' grace.
const unseenGrace = 0

// fileClock returns a time that no file changed from now on will be stamped before.
func fileClock() int64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now); err != nil {
		return time.Now().Add(-maxClockLag).UnixNano()
	}
	return now.Nano()
}

// gitMayBeRunning reports whether a git process is at work under dir.
func gitMayBeRunning(dir string) bool {
	processes, err := os.ReadDir("/proc")
	for _, process := range processes {
		base := "/proc/" + process.Name()
		if cwd, err := os.Readlink(base + "/cwd"); err != nil || !policy.Within(cwd, dir) {
			continue
		}
		if name, _ := os.ReadFile(base + "/comm"); string(name) == "git\n" {
			return true
		}
	}
	return err != nil
}
