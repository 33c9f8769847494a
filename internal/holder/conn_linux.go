package holder

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxFiles is the kernel's limit on descriptors in one message.
const maxFiles = 253

// Conn carries messages and descriptors over a Unix stream socket. Send is safe
// for concurrent use; Receive is for one goroutine.
type Conn struct {
	file *os.File
	raw  syscall.RawConn

	sending  sync.Mutex
	outgoing []byte

	incoming, control []byte
}

// newConn takes over a non-blocking socket.
func newConn(fd int) (*Conn, error) {
	file := os.NewFile(uintptr(fd), "holder")
	raw, err := file.SyscallConn()
	return &Conn{file: file, raw: raw, control: make([]byte, unix.CmsgSpace(4*maxFiles))}, err
}

// Close makes the other end see the end of the stream.
func (c *Conn) Close() error { return c.file.Close() }

// Send writes one message, and fails with EPIPE if nobody will read it. The descriptors remain the caller's.
func (c *Conn) Send(m Message, fds ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	c.outgoing = frame(c.outgoing, m)
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	rest := c.outgoing
	var sendErr error
	err := c.raw.Write(func(fd uintptr) bool {
		for len(rest) > 0 {
			n, err := unix.SendmsgN(int(fd), rest, rights, nil, unix.MSG_NOSIGNAL)
			if err != nil {
				sendErr = err
				return !errors.Is(err, unix.EAGAIN)
			}
			rest, rights, sendErr = rest[n:], nil, nil
		}
		return true
	})
	if err != nil { // this end has been closed
		return unix.EPIPE
	}
	return sendErr
}

// Receive reads one message into m, which must be zero. If the process is out
// of descriptors, fewer come back than were sent.
func (c *Conn) Receive(m Message) (fds []int, err error) {
	var header [headerSize]byte
	var n, controlSize int
	var readErr error
	err = c.raw.Read(func(fd uintptr) bool {
		n, controlSize, _, _, readErr = unix.Recvmsg(int(fd), header[:], c.control, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(readErr, unix.EAGAIN)
	})
	if err = errors.Join(err, readErr); err != nil {
		return nil, err
	}
	if controlSize > 0 {
		messages, _ := unix.ParseSocketControlMessage(c.control[:controlSize])
		for i := range messages {
			rights, _ := unix.ParseUnixRights(&messages[i])
			fds = append(fds, rights...)
		}
	}
	if err := readFrame(io.MultiReader(bytes.NewReader(header[:n]), c.file), &c.incoming, m); err != nil {
		closeAll(fds)
		return nil, err
	}
	return fds, nil
}

func closeAll(fds []int) {
	for _, fd := range fds {
		closeFD(fd)
	}
}

func closeFD(fd int) { _ = unix.Close(fd) }
