package holder

import (
	"math"

	"golang.org/x/sys/unix"
)

const socketTypeMask = 0xf

// filterRules closes what neither mounts nor Landlock can.
func filterRules(setup *Setup) []rule {
	const ownNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWUTS
	rules := []rule{
		// Typing into a terminal.
		refuse(unix.EPERM, unix.SYS_IOCTL, is(1, unix.TIOCSTI)),
		refuse(unix.EPERM, unix.SYS_IOCTL, is(1, unix.TIOCLINUX)),
		// The user's key ring.
		refuse(unix.ENOSYS, unix.SYS_KEYCTL),
		refuse(unix.ENOSYS, unix.SYS_ADD_KEY),
		refuse(unix.ENOSYS, unix.SYS_REQUEST_KEY),
		// Calls whose arguments a filter cannot see. Programs fall back when they seem absent.
		refuse(unix.ENOSYS, unix.SYS_IO_URING_SETUP),
		refuse(unix.ENOSYS, unix.SYS_CLONE3),
		// Leaving the view or the lane's mark. Other namespaces stay open, for Chromium's own sandbox.
		refuse(unix.EPERM, unix.SYS_CLONE, hasAny(0, ownNamespaces)),
		refuse(unix.EPERM, unix.SYS_UNSHARE, hasAny(0, ownNamespaces)),
		refuse(unix.EPERM, unix.SYS_SETNS),
		refuse(unix.EPERM, unix.SYS_OPEN_BY_HANDLE_AT),
		// Setting another process's limits, which could starve the holder.
		refuse(unix.EPERM, unix.SYS_PRLIMIT64, isNot(0, 0), isNot(2, 0)),
		refuse(unix.EPERM, unix.SYS_PRLIMIT64, isNot(0, 0), isNot(2, 0).inHighHalf()),
		// Families such as vsock and Bluetooth belong to no network namespace.
		refuse(unix.EAFNOSUPPORT, unix.SYS_SOCKET, isNot(0, unix.AF_UNIX), isNot(0, unix.AF_INET), isNot(0, unix.AF_INET6),
			isNot(0, unix.AF_NETLINK), isNot(0, unix.AF_PACKET)),
	}
	if setup.Namespaces {
		// The holder would ignore the signal; this tells the sender so.
		return append(rules, refuse(unix.EPERM, unix.SYS_KILL, is(0, 1)))
	}
	return append(rules, rulesWithoutNamespaces(setup)...)
}

func rulesWithoutNamespaces(setup *Setup) []rule {
	rules := []rule{
		refuse(unix.EPERM, unix.SYS_KILL, is(0, math.MaxUint32)),
		refuse(unix.EPERM, unix.SYS_SOCKET, is(0, unix.AF_NETLINK), isNot(2, unix.NETLINK_ROUTE)),
	}
	// System V objects and message queues are shared with the whole machine.
	for _, call := range []uint32{
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
	} {
		rules = append(rules, refuse(unix.ENOSYS, call))
	}
	if setup.Landlock < abiTruncate {
		rules = append(rules, truncateRules()...)
	}
	if setup.Landlock < ABIUnixSockets {
		// A stream pair reaches only itself, and runtimes need one. A datagram pair can be aimed elsewhere.
		rules = append(rules,
			refuse(unix.EACCES, unix.SYS_SOCKET, is(0, unix.AF_UNIX)),
			refuse(unix.EACCES, unix.SYS_SOCKETPAIR,
				masked(1, socketTypeMask, unix.SOCK_STREAM).not(), masked(1, socketTypeMask, unix.SOCK_SEQPACKET).not()))
	}
	if !setup.HostNetwork {
		rules = append(rules, networkRules(setup)...)
	}
	if setup.Supervise {
		rules = append(rules, metadataRules()...)
	}
	return rules
}

// truncateRules refuses the ways to empty a file without opening it for writing.
func truncateRules() []rule {
	rules := []rule{refuse(unix.EACCES, unix.SYS_TRUNCATE), refuse(unix.ENOSYS, unix.SYS_OPENAT2)}
	for _, open := range openCalls {
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
			rules = append(rules, refuse(unix.EACCES, open.call, masked(open.flagsArg, unix.O_TRUNC|unix.O_ACCMODE, unix.O_TRUNC|mode)))
		}
	}
	return rules
}

type openCall struct{ call, flagsArg uint32 }

// networkRules allows only the TCP sockets that the supervisor ties to the loopback.
func networkRules(setup *Setup) []rule {
	var rules []rule
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		if setup.Supervise && setup.Landlock >= ABITCP {
			stream := masked(1, socketTypeMask, unix.SOCK_STREAM)
			rules = append(rules, rule{unix.SYS_SOCKET, unix.SECCOMP_RET_USER_NOTIF, []condition{is(0, family), stream}})
		}
		rules = append(rules, refuse(unix.EACCES, unix.SYS_SOCKET, is(0, family)))
	}
	// TCP Fast Open connects without passing Landlock's check of the port.
	return append(rules,
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDTO, hasAny(3, unix.MSG_FASTOPEN)),
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDMSG, hasAny(2, unix.MSG_FASTOPEN)),
		refuse(unix.EOPNOTSUPP, unix.SYS_SENDMMSG, hasAny(3, unix.MSG_FASTOPEN)))
}
