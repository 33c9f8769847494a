// Package checkout gives an agent a throwaway copy of a workspace, and brings its changes back.
//
// Files are copied byte for byte, and a manifest notes each one. What the agent
// changed is what differs from the manifest, so no filter, attribute or hook has
// a say, and git never runs in the user's repository or in the agent's. It runs
// in a git folder of paddock's own, which holds both sides of each change.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
)

// Store is a state folder. In its "work" folder, a run's id names either a
// checkout's folder, or a file that holds the id of the run that it resumed.
type Store string

const workName = "work"

// What a checkout's folder holds. The agent reaches only what is under treeName.
const (
	treeName      = "tree"
	recordName    = "work.json"
	manifestName  = "manifest"
	originalsName = "originals"
	ownGitName    = "git"
	savedName     = "ignored"
	// runLockName is locked by the paddock that runs an agent there, and lockName while anything changes the folder.
	runLockName = "run.lock"
	lockName    = "lock"
)

const lockRetry = 5 * time.Millisecond

// ErrRunning means that an agent is still at work in the checkout.
var ErrRunning = errors.New("its agent is still running")

var errOccupied = errors.New("its agent has not ended yet, or another sandbox is open in its checkout")

// folder is one checkout's folder.
type folder string

func (s Store) dir() string { return filepath.Join(realpath.Of(string(s)), workName) }

func checkID(id string) error {
	if id == "" || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q is not a run id", id)
	}
	return nil
}

// load returns the checkout that a run's id names. If there is none, the error is [fs.ErrNotExist].
func (s Store) load(id string) (folder, *record, error) {
	if err := checkID(id); err != nil {
		return "", nil, err
	}
	f := s.locate(id)
	r, err := f.load()
	return f, r, err
}

func (s Store) locate(id string) folder {
	f := folder(filepath.Join(s.dir(), id))
	if first, err := os.ReadFile(string(f)); err == nil && checkID(string(first)) == nil {
		f = folder(filepath.Join(s.dir(), string(first)))
	}
	return f
}

// HasTree is a guess at [Store.Pending] for lists, whose cost does not grow with the changes.
// It is wrong only for settled work whose tree could not be removed.
func (s Store) HasTree(id string) bool {
	if checkID(id) != nil {
		return false
	}
	_, err := os.Lstat(s.locate(id).path(treeName))
	return err == nil
}

// Pending reports whether a run has a checkout whose work is neither applied nor discarded.
func (s Store) Pending(id string) bool {
	_, r, err := s.load(id)
	return err == nil && r.isLive()
}

// IDs returns the runs that have a checkout, or the remains of one.
func (s Store) IDs() (ids []string) {
	entries, _ := os.ReadDir(s.dir())
	for _, entry := range entries {
		if checkID(entry.Name()) == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) own(r *record) git.Own { return git.Own{Dir: f.path(ownGitName), Hash: r.Hash} }

// top returns the root of the work tree, and workspace the agent's folder in it.
func (f folder) top(r *record) string { return filepath.Join(f.path(treeName), string(r.TopName)) }

func (f folder) workspace(r *record) string { return filepath.Join(f.top(r), string(r.Prefix)) }

func lock(ctx context.Context, path string) (*flock.Flock, error) {
	held := flock.New(path)
	if _, err := held.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return held, nil
}

func (f folder) isRunning() bool {
	probe := flock.New(f.path(runLockName))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// Vacant reports whether no sandbox has dir as its scratch folder or its home. Except on Windows,
// a sandbox outlasts a killed paddock, and that paddock's locks, by its commands' time of grace.
func Vacant(dir string) bool {
	probe := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryLock()
	return free || err != nil
}

// AwaitVacant is [Vacant], after as long as a killed paddock's commands take to end.
func AwaitVacant(ctx context.Context, dir string) (vacant bool) {
	holder.Await(holder.StopWait, func() bool {
		vacant = Vacant(dir)
		return vacant || ctx.Err() != nil
	})
	return vacant
}

// change calls do with the latest record, while no agent runs and nothing else changes the folder.
// It refuses a run that has its paddock, and waits for one that has lost it.
func (f folder) change(ctx context.Context, do func(*record) error) error {
	if f.isRunning() {
		return ErrRunning
	}
	held, err := lock(ctx, f.path(lockName))
	if err != nil {
		return err
	}
	defer held.Close()
	if f.isRunning() {
		return ErrRunning
	}
	r, err := f.load()
	if err != nil {
		return err
	}
	// A sandbox that outstays the wait is the user's own, which cannot spoil work that has been collected.
	if lent, err := scratch.Locate(f.workspace(r)); err == nil && !AwaitVacant(ctx, lent.Path) && (r.State == Running || ctx.Err() != nil) {
		return cmp.Or(ctx.Err(), errOccupied)
	}
	return do(r)
}

// clear removes all but the record, the frozen changes and the saved files.
func (f folder) clear(r *record) error {
	if lent, err := scratch.Locate(f.workspace(r)); err == nil {
		_ = lent.Remove()
	}
	if workspace, err := f.openWorkspace(r); err == nil {
		work := newCrew(context.Background())
		_ = work.finish(func() error { return empty(work, workspace, 0) })
	}
	return removeIn(string(f), treeName, manifestName, originalsName)
}

func removeIn(dir string, names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, scratch.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

// findGit passes over every place where a command could have put a git.
func findGit(writable ...string) git.Program {
	return git.Find(func(path string) bool {
		for _, root := range append(writable, "/tmp") {
			if root = realpath.Of(root); policy.Within(path, root) && filepath.Dir(root) != root {
				return true
			}
		}
		above := scratch.WrittenAbove(path)
		return above != "" && filepath.Dir(above) != above
	})
}

// program returns the git that was found when the run's writable folders were known, if it is still there.
func (f folder) program(r *record) git.Program {
	if _, err := os.Stat(string(r.Git)); errors.Is(err, fs.ErrNotExist) {
		return findGit(string(r.Workspace), filepath.Dir(filepath.Dir(string(f))))
	}
	return git.Program(r.Git)
}
