package checkout

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/atomicfile"
	"github.com/paddock-run/paddock/internal/git"
)

// manifest is the work tree as the agent got it. Its paths are relative to the tree's root, with slashes.
type manifest struct {
	Rules []folderRules
	// Lent are the dependency folders, in which changes do not count.
	Lent []text
	// Tips are where the branches of the agent's repositories began.
	Tips []text
	// Filtered has the objects of unchanged files that differ from those by a filter or by line ends.
	Filtered map[text]git.ID
	// Omitted has the objects of the tracked files that were not copied.
	Omitted map[text]git.ID
	// Taken is the file system's time when the copy was done. A stamp that is no older proves nothing.
	Taken int64
	files []original
}

// folderRules are the user's ignore rules that begin in one folder.
type folderRules struct {
	// Dir is empty, or ends in a slash.
	Dir text
	// Root is true for a repository's root, where the rules from above end and Excludes begin.
	Root, Fold       bool
	Excludes, Ignore text
}

func (r folderRules) under(outer *git.Ignore, ignore string) *git.Ignore {
	if r.Root {
		outer = (*git.Ignore)(nil).With(string(r.Dir), string(r.Excludes), r.Fold)
	}
	if ignore == "" {
		return outer
	}
	return outer.With(string(r.Dir), ignore, r.Fold)
}

// original is a file that was copied.
type original struct {
	path string
	version
	stamp
	// offset is its place in the file of originals, or borrowed if a git folder has it.
	offset int64
}

const borrowed = -1

// stamp changes when a file does.
type stamp struct{ size, modified, changed, inode int64 }

func modeOf(info fs.FileInfo) git.Mode {
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return git.ModeSymlink
	case mode.IsDir():
		return git.ModeTree
	case !mode.IsRegular():
		return modeSpecial
	case mode&0o100 != 0:
		return git.ModeExecutable
	}
	return git.ModeFile
}

// modeSpecial stands for what git cannot hold: a FIFO, a socket or a device.
const modeSpecial git.Mode = 0o010000

func (m *manifest) search(path string) (int, bool) {
	return slices.BinarySearchFunc(m.files, path, func(o original, path string) int { return strings.Compare(o.path, path) })
}

// hasUnder reports whether a folder, whose path ends in a slash, had files.
func (m *manifest) hasUnder(dir string) bool {
	i, _ := m.search(dir)
	return i < len(m.files) && strings.HasPrefix(m.files[i].path, dir)
}

// encode gives a line of JSON and then the files in binary, which is many times faster for a large tree.
func (m *manifest) encode() ([]byte, error) {
	slices.SortFunc(m.files, func(a, b original) int { return strings.Compare(a.path, b.path) })
	encoded, err := json.Marshal(m)
	encoded = append(slices.Grow(encoded, 128*len(m.files)), '\n')
	for i := range m.files {
		o := &m.files[i]
		for _, number := range [...]int64{int64(len(o.path)), int64(o.Mode), o.size, o.modified, o.changed, o.inode, o.offset} {
			encoded = binary.LittleEndian.AppendUint64(encoded, uint64(number))
		}
		encoded = append(append(encoded, o.ID.Bytes()...), o.path...)
	}
	return encoded, err
}

func decodeManifest(encoded []byte, hash git.HashSize) (*manifest, error) {
	const numbers = 7 * 8
	head, rest, _ := bytes.Cut(encoded, []byte{'\n'})
	m := &manifest{files: make([]original, 0, len(rest)/(numbers+int(hash)+16))}
	if err := json.Unmarshal(head, m); err != nil {
		return nil, err
	}
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(rest[8*i:])) }
	for fixed := numbers + int(hash); len(rest) > 0; rest = rest[fixed+int(number(0)):] {
		if len(rest) < fixed || number(0) < 0 || number(0) > int64(len(rest)-fixed) {
			return nil, fmt.Errorf("it is cut short after %d files", len(m.files))
		}
		m.files = append(m.files, original{
			path: string(rest[fixed:][:number(0)]), version: version{git.Mode(number(1)), git.IDOf(rest[numbers:fixed])},
			stamp: stamp{number(2), number(3), number(4), number(5)}, offset: number(6),
		})
	}
	return m, nil
}

func (f folder) saveManifest(m *manifest) error {
	encoded, err := m.encode()
	if err != nil {
		return err
	}
	return atomicfile.Write(f.path(manifestName), encoded)
}

func (f folder) loadManifest(r *record) (*manifest, error) {
	encoded, err := os.ReadFile(f.path(manifestName))
	if err != nil {
		return nil, err
	}
	m, err := decodeManifest(encoded, r.Hash)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", f.path(manifestName), err)
	}
	return m, nil
}
