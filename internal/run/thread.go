package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/atomicfile"
	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/policy"
)

// ThreadIdle is how long a run can be resumed after its last turn, unless its work still waits.
const ThreadIdle = 7 * 24 * time.Hour

// thread is a run and those that resumed it. It lies in threads/FIRST, with the agent's home beside it.
type thread struct {
	Version int `json:"version"`
	// Runs holds the ids, oldest first.
	Runs      []string    `json:"runs"`
	Backend   string      `json:"backend"`
	Session   string      `json:"session"`
	Workspace string      `json:"workspace"`
	Checkout  bool        `json:"checkout"`
	Mode      policy.Mode `json:"mode"`
	// Hide is kept because the conversation would carry a secret on, once it was read.
	Hide  []string `json:"hide,omitempty"`
	Model string   `json:"model,omitempty"`
	Bin   string   `json:"bin,omitempty"`
	Args  []string `json:"args,omitempty"`
	// Provider goes with Bin: without it the agent would have no key.
	Provider string `json:"provider,omitempty"`

	// id is the run that is resumed. dir is empty for a backend that resumes nothing.
	id, dir string
	lock    *flock.Flock
	// saved is the session as this run last wrote it.
	saved string
}

const threadFile = "thread.json"

func threadsDir(stateDir string) string { return filepath.Join(stateDir, "threads") }

func readThread(dir string) (*thread, error) {
	text, err := os.ReadFile(filepath.Join(dir, threadFile))
	if err != nil {
		return nil, err
	}
	t := &thread{dir: dir}
	return t, json.Unmarshal(text, t)
}

func findThread(stateDir, prefix string) (found *thread, err error) {
	entries, _ := os.ReadDir(threadsDir(stateDir))
	for _, entry := range entries {
		t, err := readThread(filepath.Join(threadsDir(stateDir), entry.Name()))
		if err != nil || !slices.ContainsFunc(t.Runs, func(id string) bool { return strings.HasPrefix(id, strings.ToLower(prefix)) }) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("more than one run has an id that starts with %q", prefix)
		}
		found, t.id = t, t.Runs[len(t.Runs)-1]
	}
	if found == nil {
		return nil, fmt.Errorf("no run with the id %q can be resumed: it must be an agent's that got as far as a session, within %d days", prefix, ThreadIdle/(24*time.Hour))
	}
	return found, nil
}

// continueThread fills the request in from the run that it resumes.
func (r *agentRun) continueThread() (err error) {
	t, err := findThread(r.stateDir, r.Resume)
	if err != nil {
		return err
	}
	p := &r.Spec.Policy
	switch {
	case t.Backend != r.backend.Name():
		return fmt.Errorf("run %s was %s's: resume it with paddock agent %[2]s", t.id, t.Backend)
	case p.Workspace != "" && realpath.Of(p.Workspace) != t.Workspace:
		return fmt.Errorf("run %s goes on in %s: leave out --workspace", t.id, t.Workspace)
	case r.InPlace && t.Checkout:
		return fmt.Errorf("run %s goes on in its checkout: leave out --in-place", t.id)
	}
	// A run that was unconfined is not so again unasked.
	if t.Mode != policy.DangerFullAccess {
		p.Mode = cmp.Or(p.Mode, t.Mode)
	}
	if t.Mode == policy.ReadOnly && p.Mode != policy.ReadOnly && !t.Checkout && !r.InPlace {
		return fmt.Errorf("run %s only read, so it has no checkout: to let it write in %s itself, add --in-place", t.id, t.Workspace)
	}
	p.Workspace, p.Hide = t.Workspace, slices.Concat(t.Hide, p.Hide)
	r.Spec.Model = cmp.Or(r.Spec.Model, t.Model)
	if r.Spec.Bin == "" && len(r.Spec.Args) == 0 {
		if _, err := os.Stat(t.Bin); err == nil {
			r.Spec.Bin, r.Spec.Args, r.Spec.Provider = t.Bin, t.Args, cmp.Or(r.Spec.Provider, t.Provider)
		}
	}
	r.resumed = t
	return nil
}

// openThread locks the thread that a run starts or continues.
func (r *agentRun) openThread(ctx context.Context, id string) (*thread, error) {
	t := cmp.Or(r.resumed, &thread{})
	if !r.backend.Capabilities().Resume {
		return t, nil
	}
	if r.resumed == nil {
		scratch.Daily(threadsDir(r.stateDir)+".evicted", func() error { return evictThreads(r.stateDir, ThreadIdle) })
		t.dir = filepath.Join(threadsDir(r.stateDir), id)
	}
	if err := os.MkdirAll(t.dir, 0o700); err != nil {
		return nil, err
	}
	t.lock = flock.New(filepath.Join(t.dir, "lock"))
	if held, err := t.lock.TryLock(); !held {
		return nil, cmp.Or(err, fmt.Errorf("run %s is still going: wait for it, or end it with paddock stop", t.id))
	}
	if r.resumed != nil && !checkout.AwaitVacant(ctx, t.home()) {
		_ = t.lock.Close()
		return nil, fmt.Errorf("run %s has lost its paddock, but its agent has not ended yet: try again", t.id)
	}
	p := r.layout.Policy
	t.Version, t.Runs, t.Backend, t.Workspace, t.Checkout = 1, append(t.Runs, id), r.backend.Name(), p.Workspace, r.usesCheckout()
	t.Mode, t.Hide, t.Model, t.Bin, t.Args = p.Mode, slices.Compact(slices.Sorted(slices.Values(p.Hide))), r.Spec.Model, r.Spec.Bin, r.Spec.Args
	t.Provider = r.Spec.Provider
	return t, nil
}

func (t *thread) home() string {
	if t.dir == "" {
		return ""
	}
	return filepath.Join(t.dir, "home")
}

// remember saves the agent's own id for the session, which is what makes the run one to resume.
func (t *thread) remember(session string, emit func(agent.Event)) {
	if t.Session = cmp.Or(session, t.Session); t.dir == "" || t.Session == t.saved {
		return
	}
	text, err := json.Marshal(t)
	if err == nil {
		err = atomicfile.Write(filepath.Join(t.dir, threadFile), text)
	}
	if err != nil {
		emit(agent.Warningf("this run cannot be resumed: %v", err))
		return
	}
	t.saved = t.Session
}

func (t *thread) close() {
	if t.dir == "" {
		return
	}
	_ = t.lock.Close()
	if t.Session == "" {
		_ = scratch.RemoveAll(t.dir)
	}
}

// evictThreads removes the homes of runs that are idle, and whose work does not wait.
func evictThreads(stateDir string, idle time.Duration) (err error) {
	entries, _ := os.ReadDir(threadsDir(stateDir))
	for _, entry := range entries {
		dir := filepath.Join(threadsDir(stateDir), entry.Name())
		if info, statErr := entry.Info(); statErr != nil || time.Since(info.ModTime()) < idle || checkout.Store(stateDir).Pending(entry.Name()) {
			continue
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		held, _ := lock.TryLock()
		if held = held && checkout.Vacant((&thread{dir: dir}).home()); held {
			_ = os.Remove(filepath.Join(dir, threadFile)) // from here on nobody finds it
		}
		if _ = lock.Close(); held {
			err = errors.Join(err, scratch.RemoveAll(dir))
		}
	}
	return err
}
