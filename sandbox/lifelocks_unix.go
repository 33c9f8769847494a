//go:build unix

package sandbox

import (
	"os"

	"github.com/paddock-run/paddock/internal/holder"
)

// lifeLocks go to the process that ends commands if paddock is killed, since they write on through their grace.
// Others wait for those on the scratch folder, which is the first, and on a lent home. One keeps that folder from eviction.
type lifeLocks []*os.File

func (s *Sandbox) takeLifeLocks(more ...string) (locks lifeLocks, err error) {
	for i, path := range append([]string{s.scratch.Path, s.layout.LentHome, s.scratch.LockFile()}, more...) {
		file, err := os.Open(path)
		if err != nil && (i == 0 || holder.IsShortage(err)) {
			locks.close()
			return nil, err
		} else if err != nil {
			continue
		}
		holder.LockShared(int(file.Fd()))
		locks = append(locks, file)
	}
	return locks, nil
}

func (locks lifeLocks) close() {
	for _, file := range locks {
		_ = file.Close()
	}
}
