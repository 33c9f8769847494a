//go:build linux

// Command floor is the least that a sandbox of paddock's shape can cost: a Go program
// that starts itself in new namespaces, and there runs bash. It mounts, guards and records nothing.
package main

import (
	"os"
	"syscall"
)

const inside = "floor-inside"

func main() {
	program, args := os.Args[1], os.Args[1:]
	attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}}
	if os.Args[0] != inside {
		program, args = "/proc/self/exe", append([]string{inside}, args...)
		attributes.Sys = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_VFORK | syscall.CLONE_VM |
			syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWNET}
	}
	var status syscall.WaitStatus
	pid, err := syscall.ForkExec(program, args, attributes)
	if err == nil {
		_, err = syscall.Wait4(pid, &status, 0, nil)
	}
	if err != nil {
		panic(err)
	}
	os.Exit(status.ExitStatus())
}
