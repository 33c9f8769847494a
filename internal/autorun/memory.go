package autorun

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const (
	memoryFormat = "paddock auto-run 1"
	// headerSize is room for the ledger, which every command writes. The state follows, and is written when it changes.
	headerSize   = 128 + maxSpans*16
	maxStateSize = 64 << 20
	// lockPatience bounds the wait for a process that was stopped while it held the lock.
	lockPatience = time.Second
)

// memory is what the paddock processes of one workspace share. If its file
// cannot be used, it serves this process alone.
type memory struct {
	path string
	file *os.File
	// presence is locked, shared, by each process that has a command running.
	// The kernel releases the lock of one that is killed.
	presence *os.File

	ledger ledger
	state  state
	// generation names the state in the file. It is zero if this process has a newer one.
	generation, stateSize int64
	header                [headerSize]byte
}

// PresenceFile returns the file on which whoever has commands running keeps a shared lock.
func PresenceFile(memoryFile string) string { return memoryFile + ".lock" }

func (m *memory) open() {
	if m.path == "" {
		return
	}
	var err error
	if m.file, err = openOrCreate(m.path); err != nil || m.presence != nil {
		return
	}
	if m.presence, err = openOrCreate(PresenceFile(m.path)); err != nil {
		m.close()
	}
}

func openOrCreate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	return file, err
}

func (m *memory) close() {
	_, _ = m.file.Close(), m.presence.Close()
	m.file, m.presence = nil, nil
}

// join says that this process runs commands, and reports whether it is the only one.
func (m *memory) join() (alone bool) {
	if m.file == nil {
		return true
	}
	alone = m.nobodyIsPresent()
	tryLock(m.presence, false)
	return alone
}

// leave undoes join, and reports whether no process runs commands now.
func (m *memory) leave() (last bool) {
	if m.file == nil {
		return true
	}
	unlock(m.presence)
	return m.nobodyIsPresent()
}

// catchUp stretches an unfinished span, which a paddock that is stopped or dead could not.
// If nobody is present, the last sign of life is a holder's touch of the presence file.
func (m *memory) catchUp(alone bool) {
	if !m.ledger.unfinished {
		return
	}
	if !alone {
		m.ledger.renewLease()
	} else if touched, err := m.presence.Stat(); err == nil {
		ran := m.ledger.latest()
		ran.end = max(ran.end, touched.ModTime().UnixNano()+lease)
	}
}

// closeSpans notes that no command runs now.
func (m *memory) closeSpans(unfinished bool) {
	if m.ledger.closeSpans(unfinished); unfinished && m.file != nil {
		_ = os.Chtimes(PresenceFile(m.path), time.Time{}, time.Unix(0, 0)) // the end is known, and must not be guessed again
	}
}

func (m *memory) nobodyIsPresent() bool {
	defer unlock(m.presence)
	return tryLock(m.presence, true)
}

// wasChecked reports whether what commands had done by that time has been checked. It writes nothing.
func (m *memory) wasChecked(moment int64) bool {
	var err error
	if m.file, err = os.Open(m.path); err != nil {
		return false
	}
	defer m.close()
	return m.load() && m.ledger.hasClosed(moment)
}

func (m *memory) setState(next state) { m.state, m.generation = next, 0 }

// lock keeps other processes out, and reads what they have written.
func (m *memory) lock() {
	if m.file == nil {
		return
	}
	for start := time.Now(); !tryLock(m.file, true) && time.Since(start) < lockPatience; {
		time.Sleep(200 * time.Microsecond)
	}
	if !m.load() {
		m.generation = 0
	}
}

// unlock writes what has changed, and lets other processes in.
func (m *memory) unlock() {
	if m.file == nil {
		return
	}
	defer unlock(m.file)
	if m.generation == 0 {
		var c codec
		m.state.code(&c)
		if _, err := m.file.WriteAt(c.data, headerSize); err == nil {
			m.generation, m.stateSize = time.Now().UnixNano(), int64(len(c.data))
		}
	}
	c := codec{data: m.header[:0]}
	codeHeader(&c, &m.generation, &m.stateSize, &m.ledger)
	_, _ = m.file.WriteAt(m.header[:], 0)
}

func (m *memory) load() bool {
	if _, err := m.file.ReadAt(m.header[:], 0); err != nil {
		return false
	}
	var generation, size int64
	var stored ledger
	c := codec{data: m.header[:], reading: true}
	codeHeader(&c, &generation, &size, &stored)
	if c.broken || len(stored.spans) > maxSpans || size < 0 || size > maxStateSize {
		return false
	}
	m.ledger = stored
	if generation == 0 || generation == m.generation {
		return generation != 0
	}
	c = codec{data: make([]byte, size), reading: true}
	_, err := m.file.ReadAt(c.data, headerSize)
	var loaded state
	if loaded.code(&c); err != nil || c.broken || len(c.data) > 0 {
		return false
	}
	m.state, m.generation, m.stateSize = loaded, generation, size
	return true
}

func codeHeader(c *codec, generation, stateSize *int64, l *ledger) {
	format := memoryFormat
	c.text(&format)
	c.broken = c.broken || format != memoryFormat
	c.number(generation)
	c.number(stateSize)
	l.code(c)
}
