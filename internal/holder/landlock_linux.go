package holder

import (
	"errors"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The Landlock ABI version that brought each feature.
const (
	ABIRefer       = 2
	abiTruncate    = 3
	ABITCP         = 4
	ABIScopes      = 6
	ABIUnixSockets = 9
)

// MaxLandlock caps what [LandlockABI] reports, so that tests can run as an older kernel.
var MaxLandlock = math.MaxInt

// LandlockABI returns the kernel's Landlock version, or zero if Landlock is off.
func LandlockABI() int {
	version, _, errno := unix.RawSyscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(int(version), MaxLandlock)
}

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_READ_FILE
	// fileAccess is all that a rule on anything but a folder may name.
	fileAccess = readAccess | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

func handledAccess(setup *Setup) unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{
		Handled_access_fs: unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
			unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
			unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG |
			unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
			unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_SYM,
	}
	abi := setup.Landlock
	if abi >= ABIRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= ABIUnixSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	// Where a namespace does the job, Landlock is left out of it: it would also
	// part the commands of one session from each other.
	if abi >= ABIScopes && (setup.HostNetwork || !setup.Namespaces) {
		attr.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if setup.Namespaces {
		return attr
	}
	attr.Handled_access_fs |= readAccess
	if abi >= ABIScopes {
		attr.Scoped |= unix.LANDLOCK_SCOPE_SIGNAL
	}
	if abi >= ABITCP && !setup.HostNetwork {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	return attr
}

// ruleset is a Landlock ruleset under construction.
type ruleset struct {
	fd      uintptr
	handled unix.LandlockRulesetAttr
}

// applyLandlock acts on the calling thread alone.
func applyLandlock(setup *Setup, l *launch) error {
	r := ruleset{handled: handledAccess(setup)}
	var errno unix.Errno
	r.fd, _, errno = unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&r.handled)), unsafe.Sizeof(r.handled), 0)
	if errno != 0 {
		return errno
	}
	defer closeFD(int(r.fd))

	var err error
	for _, grant := range l.Grants {
		err = errors.Join(err, r.allowPath(grant))
	}
	for _, fd := range l.fds {
		// The command's own terminal, so that /dev/stdout can be opened again.
		if _, notTerminal := unix.IoctlGetTermios(fd, unix.TCGETS); notTerminal == nil {
			err = errors.Join(err, r.allowFile(fd, fileAccess))
		}
	}
	err = errors.Join(err,
		r.allowPorts(l.Connect, unix.LANDLOCK_ACCESS_NET_CONNECT_TCP),
		r.allowPorts(l.Bind, unix.LANDLOCK_ACCESS_NET_BIND_TCP))
	if err != nil {
		return err
	}
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0, 0)
	return asError(errno)
}

func (r *ruleset) allowPath(grant Grant) error {
	fd, err := openPath(grant.Path)
	if isAbsent(err) {
		return nil // a missing grant only allows less
	} else if err != nil {
		return failure(grant.Path, err)
	}
	defer closeFD(fd)
	access := uint64(readAccess)
	if grant.Write {
		access = math.MaxUint64
	}
	if !isDir(fd) {
		access &= fileAccess
	}
	return failure(grant.Path, r.allowFile(fd, access))
}

func (r *ruleset) allowFile(fd int, access uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled.Handled_access_fs, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
	return asError(errno)
}

func (r *ruleset) allowPorts(ports []int, access uint64) error {
	const netPortRule = 2
	for _, port := range ports {
		rule := struct{ access, port uint64 }{access, uint64(port)}
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, r.fd, netPortRule, uintptr(unsafe.Pointer(&rule))); errno != 0 {
			return errno
		}
	}
	return nil
}

func asError(errno unix.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
