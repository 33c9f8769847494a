package checkout

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/paddock-run/paddock/internal/git"
)

// createFlags has O_NONBLOCK only because it saves Go three system calls a file.
const createFlags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | syscall.O_NONBLOCK

const bufferSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

var errReplaced = errors.New("it was replaced while it was read")

// crew shares the folders of a walk among the processors.
type crew struct {
	ctx   context.Context
	group *errgroup.Group
}

func newCrew(ctx context.Context) crew {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), 16))
	return crew{ctx, group}
}

// share does a job itself if all others are busy, since waiting for them could be waiting for ever.
func (c crew) share(job func() error) error {
	if c.group.TryGo(job) {
		return nil
	}
	return job()
}

// inBatches shares the entries of one folder with whoever is idle, and returns once all are done.
func (c crew) inBatches(entries []fs.FileInfo, do func([]fs.FileInfo) error) error {
	const size = 16
	var next atomic.Int64
	work := func() (err error) {
		for err == nil {
			start := int(next.Add(size)) - size
			if start >= len(entries) {
				break
			}
			err = do(entries[start:min(start+size, len(entries))])
		}
		return err
	}
	// One helper is enough: the kernel adds one name to a folder at a time.
	helped := make(chan error, 1)
	if len(entries) <= 2*size || !c.group.TryGo(func() error { err := work(); helped <- err; return err }) {
		return work()
	}
	return cmp.Or(work(), <-helped)
}

// finish starts with one job, and waits for all that come of it.
func (c crew) finish(job func() error) error {
	c.group.Go(job)
	return c.group.Wait()
}

// empty removes what it easily can of a folder's content, on all processors, and closes the folder.
func empty(work crew, dir *os.Root, depth int) error {
	const maxDepth = 32
	defer dir.Close()
	names, _ := listNames(dir, ".")
	for _, name := range names {
		if dir.Remove(name) == nil || depth == maxDepth {
			continue
		}
		if info, err := dir.Lstat(name); err != nil || !info.IsDir() {
			continue
		}
		if inner, err := dir.OpenRoot(name); err == nil {
			_ = work.share(func() error { return empty(work, inner, depth+1) })
		}
	}
	return nil
}

func list(dir *os.Root) ([]fs.FileInfo, error) {
	file, err := dir.OpenFile(".", git.OpenFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdir(0)
}

func listNames(dir *os.Root, name string) ([]string, error) {
	file, err := dir.OpenFile(name, git.OpenFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(0)
}

func listed(entries []fs.FileInfo, name string) fs.FileInfo {
	for _, entry := range entries {
		if entry.Name() == name {
			return entry
		}
	}
	return nil
}

// openFile opens the regular file that a listing has, and not what a link in its place leads to.
func openFile(dir *os.Root, name string, expected fs.FileInfo) (*os.File, fs.FileInfo, error) {
	file, err := dir.OpenFile(name, git.OpenFlags, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && isListed(info, expected) {
		return file, info, nil
	}
	_ = file.Close()
	return nil, nil, &fs.PathError{Op: "open", Path: file.Name(), Err: errors.Join(err, errReplaced)}
}

// openContent returns what git would store for a file or a symlink.
func openContent(dir *os.Root, name string, expected fs.FileInfo) (content io.ReadCloser, size int64, err error) {
	if modeOf(expected) == git.ModeSymlink {
		target, err := dir.Readlink(name)
		return io.NopCloser(strings.NewReader(filepath.ToSlash(target))), int64(len(target)), err
	}
	file, info, err := openFile(dir, name, expected)
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// versionOf hashes a file or a symlink.
func versionOf(dir *os.Root, name string, info fs.FileInfo, hash git.HashSize) (version, error) {
	content, size, err := openContent(dir, name, info)
	if err != nil {
		return version{}, err
	}
	defer content.Close()
	sum := hash.NewBlob(size)
	_, err = copyN(sum, content, size)
	return version{modeOf(info), git.IDOf(sum.Sum(nil))}, err
}

// store is versionOf, and keeps the content.
func store(own git.Own, dir *os.Root, name string, info fs.FileInfo) (version, error) {
	content, size, err := openContent(dir, name, info)
	if err != nil {
		return version{}, err
	}
	defer content.Close()
	id, err := own.WriteBlob(content, size)
	return version{modeOf(info), id}, err
}

// copyN copies at most size bytes, through a buffer that is used again.
func copyN(to io.Writer, from io.Reader, size int64) (int64, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{to}, io.LimitReader(from, size), buffer[:])
}

// cancellable lets the copy of a large file be stopped.
type cancellable struct {
	ctx  context.Context
	from io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.from.Read(p)
}

// readSmall returns what it can of a regular file that a command may have written.
func readSmall(dir *os.Root, name string) (content []byte) {
	if info, err := dir.Lstat(name); err == nil && info.Mode().IsRegular() {
		content, _ = git.ReadOpened(dir.OpenFile(name, git.OpenFlags, 0))
	}
	return content
}
