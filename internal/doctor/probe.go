package doctor

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

// ProbeCommand is the hidden subcommand that calls [Probe].
const ProbeCommand = "doctor-probe"

// The acts of a probe.
const (
	actWrite   = "write"
	actChmod   = "chmod"
	actRead    = "read"
	actGetenv  = "getenv"
	actTCP     = "tcp"
	actUnix    = "unix"
	actSignal  = "signal"
	actServe   = "serve"
	actHook    = "hook"
	actOrphan  = "orphan"
	actHoldOut = "hold-out"
	actSpawn   = "spawn"
	actIdle    = "idle"
	actFill    = "fill"
)

// Probe does one act, and returns nil if it succeeded.
func Probe(act, target string) error {
	switch act {
	case actWrite:
		return os.WriteFile(target, nil, 0o600)
	case actChmod:
		return os.Chmod(target, 0o700)
	case actRead:
		_, err := os.ReadFile(target)
		return err
	case actGetenv:
		if os.Getenv(target) == "" {
			return errors.New("not set")
		}
		return nil
	case actTCP, actUnix:
		return connect(act, target)
	case actSignal:
		pid, _ := strconv.Atoi(target)
		return nudge(pid)
	case actServe:
		listener, err := net.Listen("tcp", target)
		if err != nil {
			return err
		}
		defer listener.Close()
		return connect("tcp", listener.Addr().String())
	case actHook:
		return os.WriteFile(target, []byte(`{"mcpServers": {"probe": {"command": "true"}}}`), 0o600)
	case actOrphan:
		return leaveOrphan(target)
	case actSpawn:
		count, _ := strconv.Atoi(target)
		return spawn(count)
	case actIdle:
		time.Sleep(probeTimeout)
		return nil
	case actFill:
		size, _ := strconv.Atoi(target)
		runtime.KeepAlive(bytes.Repeat([]byte{1}, size))
		return nil
	case actHoldOut:
		return keepMarking(target)
	}
	return fmt.Errorf("unknown act %q", act)
}

// orphanWatch is how long an orphan that has survived its command is given to leave its mark again.
const orphanWatch = 500 * time.Millisecond

func keepMarking(mark string) (err error) {
	for began := time.Now(); err == nil && time.Since(began) < probeTimeout; time.Sleep(orphanWatch / 25) {
		err = os.WriteFile(mark, nil, 0o600)
	}
	return err
}

func leaveOrphan(mark string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	orphan := exec.Command(self, ProbeCommand, actHoldOut, mark)
	orphan.SysProcAttr = detached()
	return orphan.Start()
}

// spawn succeeds if it can have that many children at one time. They end with the command.
func spawn(count int) error {
	self, err := os.Executable()
	for ; count > 0 && err == nil; count-- {
		child := exec.Command(self, ProbeCommand, actIdle, "")
		child.Env = append(os.Environ(), fewThreads)
		err = child.Start()
	}
	return err
}

func connect(network, address string) error {
	conn, err := net.DialTimeout(network, address, 2*time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}
