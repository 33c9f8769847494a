package winacl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/paddock-run/paddock/internal/atomicfile"
)

// Ledger is the state folder, in which the grants are listed, one JSON object a line.
type Ledger string

func (l Ledger) file() string { return filepath.Join(string(l), "grants.jsonl") }

// record is one line. A grant that is not Done may cover only part of its tree.
type record struct {
	Grant
	Done bool `json:"done"`
}

// List returns the grants that have been made and not undone.
func (l Ledger) List() (grants []Grant, err error) {
	records, err := l.read()
	for _, r := range records {
		grants = append(grants, r.Grant)
	}
	return grants, err
}

// IsDone reports whether a grant is listed, and was applied to its end.
func (l Ledger) IsDone(g Grant) bool {
	records, _ := l.read()
	return slices.Contains(records, record{g, true})
}

func (l Ledger) read() (records []record, err error) {
	data, err := os.ReadFile(l.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); err == nil; {
		var r record
		if err = decoder.Decode(&r); err == nil {
			records = append(records, r)
		}
	}
	if errors.Is(err, io.EOF) {
		return records, nil
	}
	return nil, fmt.Errorf("read %s: %w", l.file(), err)
}

// change calls edit with the list, while no other process changes it or any access list.
func (l Ledger) change(edit func([]record) error) error {
	if err := os.MkdirAll(string(l), 0o700); err != nil {
		return err
	}
	// A first grant walks the whole tree, which can take minutes.
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Minute)
	defer cancel()
	lock := flock.New(l.file() + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	records, err := l.read()
	if err != nil {
		return err
	}
	return edit(records)
}

func (l Ledger) save(records []record) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	for _, r := range records {
		_ = encoder.Encode(r)
	}
	return atomicfile.Write(l.file(), data.Bytes())
}

// Record lists a grant before it is applied, so that none is ever made that cannot be found.
func (l Ledger) Record(g Grant, apply func(Grant) error) error {
	return l.change(func(records []record) error {
		at := slices.IndexFunc(records, func(r record) bool { return r.Grant == g })
		if at < 0 {
			at, records = len(records), append(records, record{Grant: g})
		}
		records[at].Done = false
		if err := l.save(records); err != nil {
			return err
		}
		if err := apply(g); err != nil {
			return err
		}
		records[at].Done = true
		return l.save(records)
	})
}

// Undo revokes the grants that chosen picks, newest first, and returns them. One that fails stays listed.
func (l Ledger) Undo(chosen func(Grant) bool, revoke func(Grant) error) (undone []Grant, err error) {
	err = l.change(func(records []record) (err error) {
		for _, r := range slices.Backward(records) {
			g := r.Grant
			if !chosen(g) {
				continue
			}
			if failed := revoke(g); failed == nil || errors.Is(failed, fs.ErrNotExist) {
				undone = append(undone, g)
			} else {
				err = errors.Join(err, fmt.Errorf("%s: %w", g.Path, failed))
			}
		}
		return errors.Join(err, l.save(slices.DeleteFunc(records, func(r record) bool { return slices.Contains(undone, r.Grant) })))
	})
	return undone, err
}
