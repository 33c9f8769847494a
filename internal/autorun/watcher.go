package autorun

import (
	"slices"
	"sync"
)

// maxWorkdirs bounds the folders that are watched only because a command started in or under them.
const maxWorkdirs = 32

// Watcher guards the auto-run files of one workspace. It is safe for concurrent use.
//
// For each command, call Begin before it starts, Check now and then while it
// runs and once when all its processes are dead, and then End.
type Watcher struct {
	mutex    sync.Mutex
	reach    reach
	memory   memory
	scout    scout
	running  int
	workdirs []string
	failed   []string // paths that could not be held, so that each is reported once
	// atJoin are the records from before this process's running commands began.
	atJoin map[string]record

	guardsDigest digest
	version      uint64
}

// Open returns a watcher. It keeps no file open while no command runs.
func Open(options Options) *Watcher {
	return &Watcher{reach: newReach(options), memory: memory{path: options.MemoryFile}}
}

// Begin notes that a command is about to start in workdir, and returns what [Watcher.Guards] does.
func (w *Watcher) Begin(workdir string) (guards []Guard, version uint64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	m := &w.memory
	w.running++
	first := w.running == 1
	if first {
		m.open()
		w.workdirs, w.failed = nil, nil
	}
	m.lock()
	defer m.unlock()
	alone := first && m.join()
	if first {
		w.scout, w.atJoin = scout{since: m.ledger.scouted}, m.state.records
	}
	now := busy
	if alone {
		now = idle
		if m.ledger.unfinished {
			now = recovering
		}
	}
	m.catchUp(alone)
	if isNew := w.addWorkdir(workdir); isNew || !m.state.stands(w.reach.digest) {
		w.survey(now, w.explore()).unlocker.restore()
	}
	if first {
		w.atJoin = m.state.records // less what the user has removed meanwhile
	}
	if alone || !m.ledger.unfinished {
		m.ledger.openSpan()
	}
	m.ledger.renewLease()
	return w.guards()
}

// Guards returns the guards as of the latest Begin or Check. The version
// changes when the set does, or when a guarded file has been replaced.
func (w *Watcher) Guards() (guards []Guard, version uint64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.guards()
}

// Check holds what commands have planted. It leaves a rebase's list of steps
// to [Watcher.End], since the command may yet finish the rebase itself.
func (w *Watcher) Check() []Held {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.running == 0 {
		return nil
	}
	m := &w.memory
	found := w.explore()
	changed := len(found) > 0 || !m.state.stands(w.reach.digest)
	if !changed && !m.ledger.leaseIsDue() {
		return nil
	}
	m.lock()
	defer m.unlock()
	m.ledger.renewLease()
	if !changed {
		return nil
	}
	return w.holdPlanted(found, func() bool { return false })
}

// End notes that a command is over, and holds the steps of a rebase that it left behind.
func (w *Watcher) End() (held []Held) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.running == 0 {
		return nil
	}
	m := &w.memory
	if w.running--; w.running == 0 {
		defer m.close()
	} else if !m.state.pending {
		return nil
	}
	m.lock()
	defer m.unlock()
	last := w.running == 0 && m.leave()
	m.ledger.renewLease()
	if m.state.pending {
		held = w.holdPlanted(nil, func() bool { return last || !gitMayBeRunning(w.reach.workspace) })
	}
	m.ledger.scouted = w.scout.since
	if last {
		m.closeSpans(m.state.pending)
	}
	return held
}

// addWorkdir watches workdir and the folders above it, and reports whether any of them is new.
func (w *Watcher) addWorkdir(workdir string) (isNew bool) {
	for _, dir := range w.reach.foldersDownTo(workdir) {
		if !slices.Contains(w.workdirs, dir) {
			w.workdirs = append(w.workdirs, dir)
		}
		isNew = isNew || !w.memory.state.knows(dir)
	}
	w.workdirs = lastOf(w.workdirs, maxWorkdirs)
	return isNew
}

// explore returns the folders with a repository or settings that are not yet known.
func (w *Watcher) explore() []string {
	state := &w.memory.state
	found := w.scout.look(w.reach.workspace, w.workdirs, &state.topFolders)
	return slices.DeleteFunc(found, state.knows)
}

func (w *Watcher) survey(now phase, found []string) *survey {
	s := newSurvey(&w.reach, &w.memory.state, &w.memory.ledger, now)
	s.atJoin = w.atJoin
	w.memory.setState(s.run(w.workdirs, found))
	return s
}

func (w *Watcher) holdPlanted(found []string, rebaseIsLeft func() bool) (held []Held) {
	s := w.survey(busy, found)
	for _, planted := range s.planted {
		if planted.onlyIfLeft && !rebaseIsLeft() || slices.Contains(w.failed, planted.path) {
			continue
		}
		if result, ok := hold(planted, &s.unlocker); ok {
			held = append(held, result)
			if result.HeldAs == "" {
				w.failed = append(w.failed, planted.path)
			}
		}
	}
	s.unlocker.restore()
	if len(held) > 0 {
		w.survey(busy, nil).unlocker.restore()
	}
	return held
}

func (w *Watcher) guards() ([]Guard, uint64) {
	state := &w.memory.state
	if state.guardsDigest != w.guardsDigest {
		w.guardsDigest = state.guardsDigest
		w.version++
	}
	return slices.Clone(state.guards), w.version
}

func lastOf[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }
