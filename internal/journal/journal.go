// Package journal records runs and reads them back: an SQLite index that every
// paddock process shares, and an output file for each run that needs one.
//
// A [Journal] writes. It never makes a command wait for the database, and a
// failure costs only the record. A [Reader] lists runs and replays their
// output. [Prune] removes them.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// batchDelay is how long a change waits for others to share its transaction.
	batchDelay = 5 * time.Millisecond
	// longestSleep keeps a run whose start is slow from going unseen.
	longestSleep = 30 * time.Millisecond
	// retryDelay is the pause after a batch has failed.
	retryDelay = time.Second
	// closeTimeout bounds Close even if the disk hangs.
	closeTimeout = longestWait + 2*time.Second
)

// Journal records the runs of one process. It is safe for concurrent use.
type Journal struct {
	folder     folder
	queue      queue
	flushDelay time.Duration
	wake       context.CancelFunc

	closeOnce sync.Once
	closing   chan struct{}
	closed    chan struct{}

	mu      sync.Mutex
	lost    error // the first failure that cannot be made good
	stalled error // why the queue cannot be written just now
}

// Open returns at once, and opens the record under stateDir in the background.
func Open(stateDir string, limits Limits) *Journal {
	j := OpenAsleep(stateDir, limits)
	j.Wake()
	return j
}

// OpenAsleep is Open for a caller that needs every core for a moment. Runs
// wait in memory until [Journal.Wake] or [Journal.Close], or for longestSleep.
func OpenAsleep(stateDir string, limits Limits) *Journal {
	j := &Journal{
		folder:     folder(stateDir),
		queue:      queue{filled: make(chan struct{}, 1)},
		flushDelay: flushDelay,
		closing:    make(chan struct{}),
		closed:     make(chan struct{}),
	}
	var sleep context.Context
	sleep, j.wake = context.WithTimeout(context.Background(), longestSleep)
	context.AfterFunc(sleep, func() { j.serve(newWriter(j.folder, limits.orDefaults())) })
	return j
}

// Wake ends the sleep, if it has not ended.
func (j *Journal) Wake() { j.wake() }

// Err returns the first failure to record so far. A database that was locked
// for a while, and then took all that was waiting, is no longer a failure.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return cmp.Or(j.lost, j.stalled)
}

// Close waits until all is written, and returns what [Journal.Err] then does.
// A run that is not finished by now will show as interrupted.
func (j *Journal) Close() error {
	j.closeOnce.Do(func() { close(j.closing) })
	j.Wake()
	select {
	case <-j.closed:
	case <-time.After(closeTimeout):
		if !j.queue.written() {
			j.lose(fmt.Errorf("cannot write the record in %s: no answer from the disk in %v", j.folder, closeTimeout))
		}
	}
	return j.Err()
}

// serve is the one goroutine that writes to the database.
func (j *Journal) serve(w *writer) {
	defer close(j.closed)
	defer w.close()
	w.warmUp()
	var delay time.Duration
	for {
		j.awaitBatch(delay)
		last := j.isClosing()
		batch := j.queue.take(last)
		if len(batch) > 0 {
			err := w.save(batch)
			j.stall(err)
			if err != nil {
				j.queue.putBack(batch)
				if j.isClosing() {
					j.abandon(j.queue.take(true))
					return
				}
				delay = retryDelay
				continue
			}
		}
		j.queue.release(batch)
		if last {
			return
		}
		delay = batchDelay
	}
}

// awaitBatch returns delay after the first change is queued, or as soon as the journal is closing.
func (j *Journal) awaitBatch(delay time.Duration) {
	select {
	case <-j.queue.filled:
	case <-j.closing:
		return
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-j.closing:
		}
	}
}

func (j *Journal) isClosing() bool {
	select {
	case <-j.closing:
		return true
	default:
		return false
	}
}

// abandon frees the output of runs that will never have a row to be found by.
func (j *Journal) abandon(batch []change) {
	for _, c := range batch {
		if !c.run.saved.Load() {
			c.run.output.discard()
		}
	}
}

func (j *Journal) enqueue(c change) {
	if err := j.queue.add(c); err != nil {
		j.lose(cmp.Or(j.Err(), err))
		j.abandon([]change{c})
	}
}

func (j *Journal) lose(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lost = cmp.Or(j.lost, err)
}

func (j *Journal) stall(err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stalled = err
}

// refused reports whether the folder belongs to a newer paddock, so that nothing may be put in it.
func (j *Journal) refused() bool { return errors.Is(j.Err(), errNewerSchema) }
