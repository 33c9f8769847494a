// Package atomicfile replaces paddock's own small files, so that a kill leaves the old content or the new.
package atomicfile

import (
	"errors"
	"os"
)

// Write makes a file that only the user can read. It must have one writer at a time: the
// draft has a fixed name, so that those of killed writers do not pile up.
func Write(path string, content []byte) error {
	draft := path + ".new"
	err := os.WriteFile(draft, content, 0o600)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return nil
}
