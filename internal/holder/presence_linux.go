package holder

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// pulseInterval is well within the time for which a sign of life is believed.
const pulseInterval = 500 * time.Millisecond

// presence tells other paddocks that commands run, when the parent cannot. It is [Setup.Presence].
type presence struct {
	dir     int
	name    string
	pulsing bool
}

// startPulse touches the file for as long as commands run. The caller holds s.mu.
func (s *server) startPulse() {
	if s.presence.pulsing || s.presence.name == "" {
		return
	}
	s.presence.pulsing = true
	time.AfterFunc(pulseInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.presence.pulsing = false; len(s.running) > 0 {
			_ = unix.UtimesNanoAt(s.presence.dir, s.presence.name, nil, 0)
			s.startPulse()
		}
	})
}

// standIn takes the lock that died with the parent. Without it, another paddock
// would take what commands write during their grace for the user's work.
func (p *presence) standIn() *os.File {
	fd, err := unix.Openat(p.dir, p.name, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	LockShared(fd)
	return os.NewFile(uintptr(fd), p.name)
}
