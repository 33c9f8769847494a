package scratch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// An overlay's upper folder can serve one mount, and its lower folders must not
// change. So each session writes to a "live" folder of its own. The next session
// to start turns what a finished one wrote into a "layer", and merges
// neighbouring layers that nobody is using. Locks on the folders say who is.
const (
	livePrefix  = "live-"
	layerPrefix = "layer-"
	maxLayers   = 64
	spareLive   = 1
	poolWait    = 20 * time.Second
)

// Lease is one session's claim on the folders for its overlays.
type Lease struct {
	pool   *os.Root
	live   string
	layers []string // newest first
	// Locks keep the claim for as long as any process has them open.
	Locks []*os.File

	workFolders []string
	tidying     sync.WaitGroup
}

// Lease claims folders for overlays.
func (d *Dir) Lease() (*Lease, error) {
	dir := filepath.Join(d.Path, "overlays")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	pool, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	l := &Lease{pool: pool}
	if err := l.claim(); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// discard renames a folder out of the way, which is much quicker than removing it.
func (l *Lease) discard(name string) error {
	gone := path.Join(l.live, trashPrefix+rand.Text())
	err := os.Rename(l.full(name), l.full(gone))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (l *Lease) full(name string) string { return filepath.Join(l.pool.Name(), name) }

// Tidy removes, in the background, what earlier sessions left. Call it once the overlays are mounted.
func (l *Lease) Tidy() {
	l.tidying.Go(func() {
		// The kernel gives these no mode at all, which would stop the user's own du, backup and rm -r.
		for _, made := range l.workFolders {
			for _, name := range []string{"work", "incompat", "volatile", "dirty"} {
				made = filepath.Join(made, name)
				_ = os.Chmod(made, 0o700)
			}
		}
		for _, name := range names(l.pool, l.live) {
			if strings.HasPrefix(name, trashPrefix) {
				_ = removeTree(l.pool, path.Join(l.live, name), time.Time{})
			}
		}
	})
}

// Close gives up the claim. The overlays must be unmounted, or their holder must have the locks.
func (l *Lease) Close() {
	l.tidying.Wait()
	for _, lock := range l.Locks {
		_ = lock.Close()
	}
	_ = l.pool.Close()
}

// Overlay readies the folders for one cache, and returns them with its layers, topmost first.
func (l *Lease) Overlay(cache string) (upper, work string, layers []string, err error) {
	upper, work = l.full(path.Join(l.live, "upper", cache)), l.full(path.Join(l.live, "work", cache))
	for _, layer := range l.layers {
		if _, err := os.Lstat(l.full(path.Join(layer, cache))); err == nil {
			layers = append(layers, l.full(path.Join(layer, cache)))
		}
	}
	l.workFolders = append(l.workFolders, work)
	// A volatile mount leaves a mark that would refuse the next one. After a kill, its folder may still have no mode.
	_ = os.Chmod(filepath.Join(work, "work"), 0o700)
	err = errors.Join(os.MkdirAll(upper, 0o700), os.MkdirAll(work, 0o700), l.discard(path.Join(l.live, "work", cache, "work")))
	return upper, work, layers, err
}

func (l *Lease) claim() error {
	poolLock, err := l.lockPool()
	if err != nil {
		return err
	}
	defer poolLock.Close()

	entries := names(l.pool, ".")
	var layers []int
	for _, name := range entries {
		if number, err := strconv.Atoi(strings.TrimPrefix(name, layerPrefix)); err == nil {
			layers = append(layers, number)
		}
	}
	slices.Sort(layers)
	spare := 0
	for _, name := range entries {
		if !strings.HasPrefix(name, livePrefix) {
			continue
		}
		lock := l.tryLock(name, unix.LOCK_EX)
		if lock == nil {
			continue
		}
		if layers = l.freeze(name, layers); l.live == "" {
			l.live, l.Locks = name, append(l.Locks, lock)
			continue
		}
		if spare++; spare > spareLive {
			_ = l.discard(name)
		}
		_ = lock.Close()
	}
	if l.live == "" {
		l.live = livePrefix + rand.Text()[:10]
		if err := errors.Join(l.pool.Mkdir(l.live, 0o700), l.keep(l.live, unix.LOCK_EX)); err != nil {
			return err
		}
	}
	for _, number := range slices.Backward(l.compact(layers)) {
		if len(l.layers) < maxLayers && l.keep(layerName(number), unix.LOCK_SH) == nil {
			l.layers = append(l.layers, layerName(number))
		}
	}
	return nil
}

func layerName(number int) string { return layerPrefix + strconv.Itoa(number) }

// freeze moves what a finished session wrote into a new topmost layer.
func (l *Lease) freeze(live string, layers []int) []int {
	number := 1
	if len(layers) > 0 {
		number = layers[len(layers)-1] + 1
	}
	made := false
	for _, cache := range names(l.pool, path.Join(live, "upper")) {
		upper := path.Join(live, "upper", cache)
		if len(names(l.pool, upper)) == 0 {
			continue
		}
		made = made || l.pool.Mkdir(layerName(number), 0o700) == nil
		_ = l.pool.Rename(upper, path.Join(layerName(number), cache))
	}
	if made {
		return append(layers, number)
	}
	return layers
}

// compact merges each unused layer into the one beneath, if that is unused too.
func (l *Lease) compact(layers []int) (left []int) {
	if len(layers) < 2 {
		return layers
	}
	beneathUnused := false
	for _, number := range layers {
		lock := l.tryLock(layerName(number), unix.LOCK_EX)
		if lock != nil {
			_ = lock.Close() // the pool's lock keeps anyone from starting to use it
		}
		if lock == nil || !beneathUnused || l.merge(layerName(number), layerName(left[len(left)-1])) != nil {
			left = append(left, number)
		}
		beneathUnused = lock != nil
	}
	return left
}

func (l *Lease) keep(name string, how int) error {
	lock := l.tryLock(name, how)
	if lock == nil {
		return fmt.Errorf("cannot lock %s in %s", name, l.pool.Name())
	}
	l.Locks = append(l.Locks, lock)
	return nil
}

func (l *Lease) tryLock(name string, how int) *os.File {
	dir, err := l.pool.Open(name)
	if err != nil {
		return nil
	}
	if unix.Flock(int(dir.Fd()), how|unix.LOCK_NB) != nil {
		_ = dir.Close()
		return nil
	}
	return dir
}

func (l *Lease) lockPool() (*os.File, error) {
	dir, err := l.pool.Open(".")
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(poolWait)
	for pause := 100 * time.Microsecond; time.Now().Before(deadline); pause = min(2*pause, 20*time.Millisecond) {
		if unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			return dir, nil
		}
		time.Sleep(pause)
	}
	_ = dir.Close()
	return nil, fmt.Errorf("%s stays locked", l.pool.Name())
}
