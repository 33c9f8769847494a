package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ID names an object. The zero ID names none.
type ID struct {
	sum  [SHA256]byte
	size uint8
}

// IDOf returns the ID whose bytes are sum.
func IDOf(sum []byte) (id ID) {
	id.size = uint8(copy(id.sum[:], sum))
	return id
}

// Bytes returns the ID as trees and indexes hold it.
func (id ID) Bytes() []byte { return id.sum[:id.size] }

func (id ID) String() string { return hex.EncodeToString(id.Bytes()) }

// MarshalText returns the ID in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id.Bytes()), nil }

// UnmarshalText reads an ID in hexadecimal.
func (id *ID) UnmarshalText(text []byte) error {
	sum, err := hex.AppendDecode(nil, text)
	*id = IDOf(sum)
	return err
}

func (h HashSize) new() hash.Hash {
	if h == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// NewBlob returns the hash that, once given size bytes, sums to their ID.
func (h HashSize) NewBlob(size int64) hash.Hash {
	sum := h.new()
	sum.Write(header("blob", size))
	return sum
}

// BlobID returns the ID of a file's content.
func (h HashSize) BlobID(content []byte) ID {
	sum := h.NewBlob(int64(len(content)))
	sum.Write(content)
	return IDOf(sum.Sum(nil))
}

func header(kind string, size int64) []byte {
	return append(strconv.AppendInt([]byte(kind+" "), size, 10), 0)
}

// Config returns the start of the config of a repository with this object format.
func (h HashSize) Config() string {
	if h == SHA256 {
		return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	return "[core]\n\trepositoryformatversion = 0\n"
}

// Own is a git folder that only paddock writes. Its objects are all loose.
type Own struct {
	Dir  string
	Hash HashSize
}

// Init makes the folder, unless it is there.
func (o Own) Init() error {
	head := filepath.Join(o.Dir, "HEAD")
	if info, err := os.Stat(head); err == nil && info.Size() > 0 {
		return nil
	}
	// Git takes a file above the threshold as binary, and so spends no time on its lines.
	config := o.Hash.Config() + "[core]\n\tbare = true\n\tbigFileThreshold = 32m\n"
	return errors.Join(
		os.MkdirAll(filepath.Join(o.Dir, "objects"), 0o700), os.MkdirAll(filepath.Join(o.Dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(o.Dir, "config"), []byte(config), 0o600), os.WriteFile(head, []byte("ref: refs/heads/none\n"), 0o600))
}

func (o Own) path(id ID) string {
	name := id.String()
	return filepath.Join(o.Dir, "objects", name[:2], name[2:])
}

// Has reports whether the folder holds an object.
func (o Own) Has(id ID) bool {
	_, err := os.Stat(o.path(id))
	return err == nil
}

// WriteBlob stores the next size bytes of content.
func (o Own) WriteBlob(content io.Reader, size int64) (ID, error) {
	return o.write("blob", content, size)
}

func (o Own) write(kind string, content io.Reader, size int64) (ID, error) {
	file, err := os.CreateTemp(filepath.Join(o.Dir, "objects"), "tmp_")
	if err != nil {
		return ID{}, err
	}
	sum, start := o.Hash.new(), header(kind, size)
	err = deflate(file, io.TeeReader(io.MultiReader(bytes.NewReader(start), io.LimitReader(content, size)), sum), int64(len(start))+size)
	id := IDOf(sum.Sum(nil))
	if err = errors.Join(err, file.Close()); err == nil {
		// Windows may refuse to replace an object that another goroutine has just stored.
		if err = errors.Join(os.MkdirAll(filepath.Dir(o.path(id)), 0o700), os.Rename(file.Name(), o.path(id))); err == nil {
			return id, nil
		} else if o.Has(id) {
			err = nil
		}
	}
	_ = os.Remove(file.Name())
	return id, err
}

// CopyBlob writes a blob's content to w.
func (o Own) CopyBlob(w io.Writer, id ID) error {
	file, err := os.Open(o.path(id))
	if err != nil {
		return err
	}
	defer file.Close()
	inflated, err := zlib.NewReader(file)
	if err == nil {
		content := bufio.NewReader(inflated)
		if _, err = content.ReadSlice(0); err == nil {
			_, err = content.WriteTo(w)
			return err
		}
	}
	return fmt.Errorf("%s: %w", file.Name(), err)
}

// TreeFile is a file at any depth of a tree.
type TreeFile struct {
	Path string
	Mode Mode
	ID   ID
}

// WriteTree stores the trees that hold files, and returns the topmost.
func (o Own) WriteTree(files []TreeFile) (ID, error) {
	return o.writeTree(slices.SortedFunc(slices.Values(files), func(a, b TreeFile) int { return strings.Compare(a.Path, b.Path) }), 0)
}

// writeTree takes files whose paths agree in their first skip bytes.
func (o Own) writeTree(files []TreeFile, skip int) (id ID, err error) {
	var tree []byte
	for len(files) > 0 {
		entry, count := files[0], 1
		name, _, isFolder := strings.Cut(entry.Path[skip:], "/")
		if isFolder {
			folder := entry.Path[:skip+len(name)+1]
			for count < len(files) && strings.HasPrefix(files[count].Path, folder) {
				count++
			}
			entry.Mode = ModeTree
			if entry.ID, err = o.writeTree(files[:count], len(folder)); err != nil {
				return id, err
			}
		}
		tree = append(fmt.Appendf(tree, "%o %s\x00", entry.Mode, name), entry.ID.Bytes()...)
		files = files[count:]
	}
	return o.write("tree", bytes.NewReader(tree), int64(len(tree)))
}
