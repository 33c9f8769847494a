package journal

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

const schemaVersion = 2

// Every process parses the schema, and every index is one more page written
// for each run, so both are kept small. The start time in nanoseconds is the
// key: order, age and paging need no index. The columns that can be huge come
// late, where SQLite reads them only if asked. What searches and sums need is
// kept by those who ask: see [Index].
//
// Each step takes the database from the version that is its index to the next.
var migrations = [schemaVersion]string{`
CREATE TABLE runs(
 started INTEGER PRIMARY KEY, id TEXT, owner INT, outcome TEXT, workspace TEXT, session TEXT, summary TEXT,
 shell TEXT, workdir TEXT, exit_code INT, signal TEXT, duration INT, stdout_bytes INT, stderr_bytes INT,
 error TEXT, policy TEXT, sandbox TEXT, command TEXT, args TEXT);
CREATE INDEX runs_id ON runs(id);
CREATE TABLE outputs(started INTEGER PRIMARY KEY, frames BLOB);
CREATE TABLE upkeep(pruned INT, file_bytes INT);
INSERT INTO upkeep VALUES(unixepoch() * 1000000000, 0);`,
	`ALTER TABLE runs ADD COLUMN agent TEXT;`,
}

// errNewerSchema means that a newer paddock wrote the record. It is left as it is.
var errNewerSchema = errors.New("it was written by a newer paddock")

// hasSchema reports whether the tables are up to date, and fails if they are a newer paddock's.
func (d *database) hasSchema() (bool, error) {
	if err := d.scan("PRAGMA user_version", nil, &d.version); err != nil {
		return false, err
	}
	if d.version > schemaVersion || d.version < 0 {
		return false, fmt.Errorf("%w (schema version %d, and this one knows %d): upgrade paddock, or set PADDOCK_STATE_DIR to another folder",
			errNewerSchema, d.version, schemaVersion)
	}
	return d.version == schemaVersion, nil
}

// migrate lets one process at a time try, since SQLite cannot queue those that switch to WAL.
func (d *database) migrate() error {
	lock, err := d.folder.lock(setupByte)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if exists, err := d.hasSchema(); exists || err != nil {
		return err
	}
	// If the user removed the database alone, a process that still has it open keeps its index in use.
	if sizeOf(d.folder.database()) == 0 {
		_ = os.Remove(d.folder.walIndex())
	}
	// The timeout keeps this process's place while the others look for the schema.
	err = d.script(`PRAGMA busy_timeout = 1000; PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL;
		PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0`)
	if err != nil {
		return err
	}
	return d.transaction(func() error {
		return d.script(fmt.Sprintf("%s PRAGMA user_version = %d", strings.Join(migrations[d.version:], ""), schemaVersion))
	})
}
