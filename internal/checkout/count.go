package checkout

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/git"
)

// Past these, starting git is a small part of the work.
const (
	maxPlainChanges = 16
	maxPlainSize    = 64 << 10
)

// countPlainly counts lines without git, if no change can be a rename and each has only one possible count.
func countPlainly(own git.Own, changes []change) bool {
	added := slices.ContainsFunc(changes, func(c change) bool { return !c.Old.exists() })
	deleted := slices.ContainsFunc(changes, func(c change) bool { return !c.New.exists() })
	if added && deleted || len(changes) > maxPlainChanges {
		return false
	}
	counted := slices.Clone(changes)
	for i := range counted {
		c := &counted[i]
		before, okBefore := plainLines(own, c.Old)
		after, okAfter := plainLines(own, c.New)
		if before, after = trimCommon(before, after); !okBefore || !okAfter || shareAny(before, after) {
			return false
		}
		c.Added, c.Removed = len(after), len(before)
	}
	copy(changes, counted)
	return true
}

// plainLines returns the lines of a small text file, or none of no file.
func plainLines(own git.Own, v version) (lines []string, ok bool) {
	if !v.exists() {
		return nil, true
	}
	var content plainText
	if v.Mode == git.ModeSymlink || own.CopyBlob(&content, v.ID) != nil {
		return nil, false
	}
	return slices.Collect(strings.Lines(string(content))), true
}

// plainText refuses to grow large, or to hold what git may take for binary.
type plainText []byte

func (t *plainText) Write(p []byte) (int, error) {
	if len(*t)+len(p) > maxPlainSize || bytes.IndexByte(p, 0) >= 0 {
		return 0, errors.ErrUnsupported
	}
	*t = append(*t, p...)
	return len(p), nil
}

// trimCommon drops the lines that both begin with, and those that both end with.
func trimCommon(a, b []string) (_, _ []string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b
}

func shareAny(a, b []string) bool {
	inA := make(map[string]bool, len(a))
	for _, line := range a {
		inA[line] = true
	}
	return slices.ContainsFunc(b, func(line string) bool { return inA[line] })
}
