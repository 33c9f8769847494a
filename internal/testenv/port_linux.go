package testenv

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

// ReservePort returns a port that a server may listen on, and that the kernel picks for nobody else during the test.
func ReservePort(t testing.TB) int {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Close(socket) })
	err = errors.Join(unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, nameErr := unix.Getsockname(socket)
	if err = errors.Join(err, nameErr); err != nil {
		t.Fatal(err)
	}
	return address.(*unix.SockaddrInet4).Port
}
