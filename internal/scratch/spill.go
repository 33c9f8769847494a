package scratch

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	maxSpills     = 256
	maxSpillAge   = 24 * time.Hour
	maxSpillBytes = 1 << 30
	spillPrefix   = "output-"
)

// CreateSpill makes a file for output that is too long for memory.
func (d *Dir) CreateSpill() (*os.File, error) {
	trimSpills(d.Shown())
	return os.CreateTemp(d.Shown(), spillPrefix+"*.txt")
}

// trimSpills keeps the newest spill files that fit the limits.
func trimSpills(dir string) {
	entries, _ := os.ReadDir(dir)
	var spills []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), spillPrefix) {
			spills = append(spills, info)
		}
	}
	slices.SortFunc(spills, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, spill := range spills {
		if total += spill.Size(); i >= maxSpills || total > maxSpillBytes || time.Since(spill.ModTime()) > maxSpillAge {
			_ = os.Remove(filepath.Join(dir, spill.Name()))
		}
	}
}
