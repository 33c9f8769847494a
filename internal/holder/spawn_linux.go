package holder

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Namespaces are those of a holder that confines fully.
const Namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWNET

func spawn(flags uintptr) (pid int, conn *Conn, err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return 0, nil, os.NewSyscallError("socketpair", err)
	}
	defer closeFD(ends[1])
	if pid, err = reexec(flags, ends[1]); err != nil {
		closeFD(ends[0])
		return 0, nil, err
	}
	if conn, err = newConn(ends[0]); err == nil && flags != 0 {
		err = mapIdentity(pid)
	}
	if err != nil {
		_ = conn.Close()
		discard(pid)
		return 0, nil, err
	}
	return pid, conn, nil
}

func discard(pid int) {
	_ = unix.Kill(pid, unix.SIGKILL)
	_, _ = unix.Wait4(pid, nil, 0, nil)
}

func reexec(flags uintptr, socket int) (int, error) {
	null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer closeFD(null)
	// In a session of its own, the terminal's signals reach paddock alone, which then ends commands in good order.
	sys := &syscall.SysProcAttr{Setsid: true}
	if flags != 0 {
		// Go forks this way always but for a user namespace, whose child would wait for its id maps.
		// This one gets them after the exec instead, which saves copying the host program's memory.
		sys.Cloneflags, sys.AmbientCaps = flags|unix.CLONE_VFORK|unix.CLONE_VM, setupCapabilities
	}
	// /proc/self/exe is still this program after the file has been replaced or removed.
	// A holder makes little garbage, so GOGC costs it no time, and stops its heap at 1 MB rather than 4.
	return syscall.ForkExec("/proc/self/exe", []string{Name}, &syscall.ProcAttr{
		Dir: "/", Env: []string{"GOMAXPROCS=2", "GOGC=25", "GODEBUG=containermaxprocs=0,updatemaxprocs=0"},
		Files: []uintptr{uintptr(null), uintptr(null), uintptr(null), uintptr(socket)}, Sys: sys,
	})
}

// mapIdentity keeps the user who they are. Root maps every id if it may, or other users' files would be closed to it.
func mapIdentity(pid int) error {
	write := func(file, text string) error {
		fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/"+file, unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			_, err = unix.Write(fd, []byte(text))
			closeFD(fd)
		}
		return failure("write "+file, err)
	}
	mapIDs := func(file string, own int) error {
		if os.Geteuid() == 0 && write(file, knownIDs(file)) == nil {
			return nil
		}
		if file == "gid_map" {
			_ = write("setgroups", "deny") // if this fails, so does the map
		}
		return write(file, strconv.Itoa(own)+" "+strconv.Itoa(own)+" 1\n")
	}
	return errors.Join(mapIDs("uid_map", os.Geteuid()), mapIDs("gid_map", os.Getegid()))
}

// knownIDs returns a map of each id that this process's own namespace has to itself.
func knownIDs(file string) string {
	table, _ := os.ReadFile("/proc/self/" + file)
	var identity strings.Builder
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			identity.WriteString(fields[0] + " " + fields[0] + " " + fields[2] + "\n")
		}
	}
	return identity.String()
}
