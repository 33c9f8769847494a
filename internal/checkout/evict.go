package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/paddock-run/paddock/internal/scratch"
)

// MaxAge is how long the remains of a checkout are kept, unless they are pruned.
const MaxAge = 30 * 24 * time.Hour

const (
	evictedMark = ".evicted"
	// evictTime is how long a run may be held up by eviction. The next goes on with it.
	evictTime = 20 * time.Millisecond
	// startTime is ample for the step from making a checkout's folder to locking it.
	startTime = time.Minute
	// lockTime is how long eviction waits for its turn.
	lockTime = 10 * time.Second
)

// Evict removes what is left of the checkouts whose work was applied, discarded or
// found empty longer ago than age, and returns how many. It never removes pending work.
// It collects the work of runs that old whose paddock was killed, since they may have changed nothing.
func (s Store) Evict(age time.Duration) (int, error) { return s.evict(age, time.Time{}) }

func (s Store) evictDaily() {
	scratch.Daily(filepath.Join(s.dir(), evictedMark), func() error {
		_, err := s.evict(MaxAge, time.Now().Add(evictTime))
		return err
	})
}

func (s Store) evict(age time.Duration, deadline time.Time) (evicted int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTime)
	defer cancel()
	// Whether an apply that was cut off counts is in a record.
	if err := s.recoverApply(ctx); err != nil {
		return 0, err
	}
	var resumed []string
	for _, id := range s.IDs() {
		f := folder(filepath.Join(s.dir(), id))
		if info, statErr := os.Stat(string(f)); statErr != nil || !info.IsDir() {
			resumed = append(resumed, id)
		} else if f.retire(info, age, !deadline.IsZero()) {
			evicted++
			err = errors.Join(err, removeIn(s.dir(), id))
			if !deadline.IsZero() && time.Now().After(deadline) {
				return evicted, os.ErrDeadlineExceeded
			}
		}
	}
	for _, id := range resumed {
		if _, _, loadErr := s.load(id); errors.Is(loadErr, fs.ErrNotExist) {
			err = errors.Join(err, removeIn(s.dir(), id))
		}
	}
	return evicted, err
}

// retire takes the record from a folder that is due, and reports whether the rest may go.
func (f folder) retire(info fs.FileInfo, age time.Duration, hurried bool) bool {
	isDue := func() bool {
		saved, err := os.Stat(f.path(recordName))
		return err == nil && time.Since(saved.ModTime()) >= age
	}
	if _, err := os.Stat(f.path(recordName)); errors.Is(err, fs.ErrNotExist) {
		// paddock was killed while it copied, so no agent has been here. The record is written before the lock is let go.
		abandoned := time.Since(info.ModTime()) > startTime && !f.isRunning()
		_, err = os.Stat(f.path(recordName))
		return abandoned && errors.Is(err, fs.ErrNotExist)
	}
	if !isDue() {
		return false
	}
	// Collecting a killed run's work reads its whole tree, which no other run should wait for.
	if state := f.peekState(); state == Pending || state == Running && hurried {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTime)
	defer cancel()
	return f.change(ctx, func(r *record) error {
		killed := r.State == Running
		// What is left out has not been named to anyone yet, so its time starts now.
		if !isDue() || f.settle(context.WithoutCancel(ctx), r) != nil || r.isLive() || killed && len(r.LeftOut) > 0 {
			return fs.ErrExist
		}
		return errors.Join(f.clear(r), os.Remove(f.path(recordName)))
	}) == nil
}
