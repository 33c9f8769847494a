package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/paddock-run/paddock/internal/atomicfile"
	"github.com/paddock-run/paddock/internal/realpath"
)

// Options says what to keep from the agent.
type Options struct {
	// Omit are files and folders, relative to the workspace, that are left out of the work tree.
	Omit []string
	// Writable are the other folders that commands can write. No git is taken from them.
	Writable []string
	// Hidden reports whether the policy hides a full path. It is asked about git folders,
	// and about the rest of a repository of which the workspace is a part. It may be nil.
	Hidden func(path string) bool
}

func (o Options) hides(path string) bool { return o.Hidden != nil && o.Hidden(path) }

// Checkout is a work tree that an agent may use, until Close or Discard.
type Checkout struct {
	folder  folder
	record  *record
	running *flock.Flock
}

// Stat is the size of an agent's changes. Added and Removed count lines.
type Stat struct{ Files, Added, Removed int }

// Create makes a checkout of a workspace for the run with the given id.
func (s Store) Create(ctx context.Context, id, workspace string, options Options) (*Checkout, error) {
	if err := checkID(id); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.dir(), 0o700); err != nil {
		return nil, err
	}
	s.evictDaily()
	_ = s.recoverApply(ctx) // the next apply reports a failure
	c := &Checkout{folder: folder(filepath.Join(s.dir(), id))}
	err := os.Mkdir(string(c.folder), 0o700)
	if err != nil {
		return nil, fmt.Errorf("make a checkout: %w", err)
	}
	if c.running, err = lock(ctx, c.folder.path(runLockName)); err == nil {
		if c.record, err = c.folder.fill(ctx, realpath.Of(workspace), options); err == nil {
			return c, nil
		}
		_ = c.running.Close()
	}
	_ = removeIn(s.dir(), id)
	return nil, fmt.Errorf("make a checkout: %w", err)
}

// Resume opens an earlier run's checkout for a new run. From then on, both ids name it.
// If it has no work pending, it is made afresh, at the same path.
func (s Store) Resume(ctx context.Context, earlierID, newID string, options Options) (*Checkout, error) {
	if err := checkID(newID); err != nil {
		return nil, err
	}
	f, _, err := s.load(earlierID)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("run %s has no checkout: %w", earlierID, fs.ErrNotExist)
	}
	c := &Checkout{folder: f}
	if err == nil {
		err = s.recoverApply(ctx)
	}
	if err == nil {
		err = f.change(ctx, func(r *record) (err error) {
			if c.running, err = lock(ctx, f.path(runLockName)); err != nil {
				return err
			}
			if c.record, err = f.reopen(ctx, r, options); err == nil {
				err = atomicfile.Write(filepath.Join(s.dir(), newID), []byte(filepath.Base(string(f))))
			}
			if err != nil {
				_ = c.running.Close()
			}
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("resume run %s: %w", earlierID, err)
	}
	return c, nil
}

func (f folder) reopen(ctx context.Context, r *record, options Options) (*record, error) {
	if !r.isLive() {
		r.State, r.Changes, r.LeftOut = None, nil, nil
		if err := errors.Join(f.save(r), removeIn(string(f), treeName, manifestName, originalsName, ownGitName)); err != nil {
			return nil, err
		}
		return f.fill(ctx, string(r.Workspace), options)
	}
	m, err := f.loadManifest(r)
	if err != nil {
		return nil, err
	}
	for _, omitted := range options.Omit {
		name := path.Join(string(r.Prefix), filepath.ToSlash(omitted))
		if _, found := m.search(name); found || m.hasUnder(name+"/") {
			return nil, fmt.Errorf("its checkout has %s, which is now to be hidden: apply or discard the work first", omitted)
		}
	}
	if slices.ContainsFunc(r.Changes, func(c change) bool { return c.Applied }) {
		m.advance(r)
		if err := f.saveManifest(m); err != nil {
			return nil, err
		}
	}
	r.Reads = slices.DeleteFunc(r.Reads, func(dir text) bool { return options.hides(string(dir)) })
	r.State, r.Changes, r.LeftOut = Running, nil, nil
	return r, f.save(r)
}

// advance makes the changes that were applied a part of what the agent got.
func (m *manifest) advance(r *record) {
	replaced := map[string]bool{}
	var added []original
	for _, c := range r.Changes {
		if name := string(r.Prefix + c.Path); c.Applied {
			replaced[name], replaced[string(r.Prefix)+c.oldPath()] = true, true
			if delete(m.Filtered, text(name)); c.New.exists() {
				added = append(added, original{path: name, version: c.New, offset: borrowed})
			}
		}
	}
	m.files = append(slices.DeleteFunc(m.files, func(o original) bool { return replaced[o.path] }), added...)
}

// Path returns the agent's workspace.
func (c *Checkout) Path() string { return c.folder.workspace(c.record) }

// Reads returns the folders outside Path that the agent must be able to read.
func (c *Checkout) Reads() []string {
	reads := convert[string](c.record.Reads)
	if c.record.Prefix != "" {
		reads = append(reads, c.folder.top(c.record))
	}
	slices.Sort(reads)
	return slices.Compact(reads)
}

// Warnings says where the checkout is not what the user would take it for.
func (c *Checkout) Warnings() []string { return c.record.warnings }

// Freeze records the agent's changes. Call it when all of the agent's processes are dead.
// If it fails or is never called, the work stays, and [Store.Find] freezes it.
func (c *Checkout) Freeze(ctx context.Context) (Stat, error) {
	if err := c.folder.freeze(ctx, c.record); err != nil {
		return Stat{}, err
	}
	return c.record.work().Stat(), nil
}

// LeftOut returns what Freeze found, but did not take as a change.
func (c *Checkout) LeftOut() []LeftOut { return c.record.work().LeftOut }

// Close hands the work over. If Freeze found none, the work tree goes. A later call does nothing.
func (c *Checkout) Close() (err error) {
	if c.running.Locked() && !c.record.isLive() {
		err = c.folder.clear(c.record)
	}
	return errors.Join(err, c.running.Close())
}

// Discard drops the work, and closes the checkout.
func (c *Checkout) Discard() error {
	if !c.running.Locked() {
		return c.folder.change(context.Background(), c.folder.discard)
	}
	return errors.Join(c.folder.discard(c.record), c.running.Close())
}
