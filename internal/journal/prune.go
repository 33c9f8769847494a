package journal

import (
	"database/sql"
	"errors"
	"io/fs"
	"math"
	"os"
	"time"
)

const (
	// pruneBatch is how many runs one transaction removes, while other writers wait.
	pruneBatch = 500
	// orphanGrace spares an output file whose run is still on its way to the database.
	orphanGrace = 10 * time.Minute
)

// Pruned says what [Prune] did.
type Pruned struct {
	Runs    int
	Orphans int // output files that belonged to no run
	// FreedBytes and KeptBytes add up to the record's size beforehand.
	FreedBytes, KeptBytes int64
}

// Prune removes the oldest runs until the rest are within limits, but never a running or a kept one.
// A negative limit keeps nothing.
func Prune(stateDir string, limits Limits) (pruned Pruned, err error) {
	f := folder(stateDir)
	if _, err := os.Stat(f.database()); errors.Is(err, fs.ErrNotExist) {
		return Pruned{}, nil
	}
	err = f.patiently(func() error {
		if pruned, err = f.prune(limits.orDefaults()); errors.Is(err, errHeld) {
			return err
		}
		return f.explain("prune", err)
	})
	return pruned, err
}

// pruner is one pass over the record, oldest run first.
type pruner struct {
	db        *database
	maxBytes  int64
	keep      func(id string) bool
	cutoff    int64
	cursor    int64                  // the key of the last run that was looked at
	files     map[string]fs.FileInfo // by id
	fileBytes int64
	pruned    Pruned
}

// victim is a run to remove.
type victim struct {
	started int64
	id      string
}

// prune fails with errHeld if another process is at it.
func (f folder) prune(limits Limits) (Pruned, error) {
	lock, err := f.lock(pruneByte)
	if err != nil {
		return Pruned{}, err
	}
	defer func() { _ = lock.Close() }()
	p := pruner{maxBytes: limits.MaxBytes, keep: limits.Keep, cutoff: keyAt(time.Now().Add(-limits.MaxAge)), cursor: math.MinInt64}
	if err := f.patiently(func() (err error) { p.db, err = openToWrite(f); return err }); err != nil {
		return Pruned{}, err
	}
	defer p.db.close()
	err = p.run()
	return p.pruned, err
}

func (p *pruner) run() error {
	var counted int64
	if err := p.db.scan("SELECT file_bytes FROM upkeep", nil, &counted); err != nil {
		return err
	}
	if err := p.listFiles(); err != nil {
		return err
	}
	before, err := p.size()
	if err != nil {
		return err
	}
	if err := p.removeOrphans(); err != nil {
		return err
	}
	p.db.folder.removeOldStopRequests()
	for more := true; more; {
		if more, err = p.removeBatch(); err != nil {
			return err
		}
	}
	if p.pruned.KeptBytes, err = p.size(); err != nil {
		return err
	}
	p.pruned.FreedBytes = max(0, before-p.pruned.KeptBytes)
	defer p.db.emptyWAL() // only then does the database file shrink
	return p.change(func() error {
		// A correction, not the sum itself: runs that ended meanwhile have added theirs.
		_, err := p.db.exec("UPDATE upkeep SET pruned = ?, file_bytes = file_bytes + ?", time.Now().UnixNano(), p.fileBytes-counted)
		return err
	})
}

func (p *pruner) size() (int64, error) {
	var databaseBytes int64
	err := p.db.scan("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", nil, &databaseBytes)
	return databaseBytes + p.fileBytes, err
}

func (p *pruner) listFiles() error {
	entries, err := os.ReadDir(p.db.folder.outputs())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p.files = make(map[string]fs.FileInfo, len(entries))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && isID(entry.Name()) {
			p.files[entry.Name()] = info
			p.fileBytes += info.Size()
		}
	}
	return nil
}

// removeFile leaves a file that cannot be removed, such as one that is open on Windows, to a later pass.
func (p *pruner) removeFile(id string) bool {
	info, listed := p.files[id]
	if os.Remove(p.db.folder.outputFile(id)) != nil || !listed {
		return false
	}
	p.fileBytes -= info.Size()
	return true
}

func (p *pruner) removeOrphans() error {
	for id, info := range p.files {
		if time.Since(info.ModTime()) < orphanGrace {
			continue
		}
		var runs int
		if err := p.db.scan("SELECT count(*) FROM runs WHERE id = ?", []any{id}, &runs); err != nil {
			return err
		}
		if runs == 0 && p.removeFile(id) {
			p.pruned.Orphans++
		}
	}
	return nil
}

// removeBatch reports whether it found anything to remove.
func (p *pruner) removeBatch() (bool, error) {
	victims, err := p.nextVictims()
	if err != nil || len(victims) == 0 {
		return false, err
	}
	// Files go first: on a full disk, that makes the room to delete rows.
	for _, v := range victims {
		p.removeFile(v.id)
	}
	err = p.change(func() error {
		for _, v := range victims {
			for _, query := range []string{"DELETE FROM runs WHERE started = ?", "DELETE FROM outputs WHERE started = ?"} {
				if _, err := p.db.exec(query, v.started); err != nil {
					return err
				}
			}
		}
		return p.db.script("PRAGMA incremental_vacuum")
	})
	if err == nil {
		p.pruned.Runs += len(victims)
	}
	return true, err
}

// The size of a row is an estimate. The next batch starts from the real size again.
const selectOldest = `SELECT started, id, owner, outcome, typeof(agent) != 'null',
	200 + octet_length(summary) + octet_length(policy) + octet_length(sandbox) + octet_length(command)
		+ octet_length(args) + ifnull(octet_length(frames), 0)
	FROM runs LEFT JOIN outputs USING (started) WHERE started > ? ORDER BY started`

func (p *pruner) nextVictims() (victims []victim, err error) {
	size, err := p.size()
	if err != nil {
		return nil, err
	}
	err = p.db.each(selectOldest, []any{p.cursor}, func(rows *sql.Rows) (bool, error) {
		var (
			v        victim
			runOwner owner
			outcome  Outcome
			isAgent  bool
			rowBytes int64
		)
		if err := rows.Scan(&v.started, &v.id, &runOwner, &outcome, &isAgent, &rowBytes); err != nil {
			return false, err
		}
		if v.started >= p.cutoff && size <= p.maxBytes {
			return false, nil
		}
		p.cursor = v.started
		if outcome == Running {
			if alive, err := p.db.folder.isAlive(runOwner); alive || err != nil {
				return true, err
			}
		}
		if isAgent && p.keep != nil && p.keep(v.id) {
			return true, nil
		}
		size -= rowBytes
		if info, ok := p.files[v.id]; ok {
			size -= info.Size()
		}
		victims = append(victims, v)
		return len(victims) < pruneBatch, nil
	})
	return victims, err
}

func (p *pruner) change(change func() error) error {
	return p.db.folder.patiently(func() error { return p.db.transaction(change) })
}
