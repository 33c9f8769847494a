package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/testenv"
)

// console is a user's terminal with a program running in it.
type console struct {
	site
	cmd           *exec.Cmd
	master, slave *os.File

	mu     sync.Mutex
	screen strings.Builder
}

func (s site) console(cmd *exec.Cmd) *console {
	master, slave, err := pty.Open()
	if err != nil {
		testenv.Lacks(s.t, "this test needs a pseudo-terminal: %v", err)
	}
	s.t.Cleanup(func() { _, _ = slave.Close(), master.Close() })
	c := &console{site: s, cmd: cmd, master: master, slave: slave}
	c.resize(30, 100)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	go func() { _, _ = io.Copy(c, master) }()
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Write(p)
}

func (c *console) shows(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Contains(c.screen.String(), text)
}

func (c *console) see(text string) {
	c.t.Helper()
	c.await(text, func() bool { return c.shows(text) })
}

func (c *console) press(keys string) { _, _ = c.master.WriteString(keys) }

func (c *console) resize(rows, columns uint16) {
	if err := pty.Setsize(c.slave, &pty.Winsize{Rows: rows, Cols: columns}); err != nil {
		c.t.Fatal(err)
	}
}

func (c *console) modes() unix.Termios {
	modes, err := unix.IoctlGetTermios(int(c.slave.Fd()), unix.TCGETS)
	if err != nil {
		c.t.Fatal(err)
	}
	return *modes
}

// The last loop starts no program, since bash can lose a SIGINT that comes as a child ends.
func TestTerminal(t *testing.T) {
	inEachMode(t, func(t *testing.T, s site, mode string) {
		c := s.console(s.command("exec", mode, `
			[ -t 0 -a -t 1 -a -t 2 ] && ls --color=auto -d / && stty size > /dev/stdout
			read -p 'name? ' name; read -s -p 'word? ' word < /dev/tty; echo "$name has ${#word}"
			trap 'resized=yes' WINCH; stty -echo; echo waiting; until [ "$resized" ]; do sleep 0.05; done; size=$(stty size)
			trap 'echo interrupted; exit 9' INT; echo "$size"; while :; do :; done`))
		before := c.modes()
		s.start(c.cmd)
		c.see("\x1b[01;34m/\x1b[0m\r\n30 100\r\nname? ")
		c.press("box\r")
		c.see("name? box\r\nword? ")
		c.press("hush\r")
		c.see("box has 4\r\nwaiting")
		c.resize(40, 120)
		c.see("40 120")
		c.press("\x03")
		c.see("interrupted")
		if _ = c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != 9 || c.shows("hush") || c.modes() != before {
			t.Fatalf("%v, modes %+v, were %+v", c.cmd.ProcessState, c.modes(), before)
		}
	})
}

func TestTerminalIsRestoredWhenPaddockIsStopped(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	c := s.console(s.command("exec", "echo up; sleep 600"))
	before := c.modes()
	s.start(c.cmd)
	c.see("up")
	if c.modes() == before {
		t.Fatal("the terminal was never made raw")
	}
	_ = c.cmd.Process.Signal(syscall.SIGTERM)
	if _ = c.cmd.Wait(); c.modes() != before {
		t.Fatal("the terminal was left raw")
	}
}

func TestTerminalInAPipeline(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	cmd := exec.Command("bash", "-c", `paddock exec '[ -t 0 -a -t 2 -a ! -t 1 ] && echo ask >&2 && cat' | tr a-z A-Z; echo piped | paddock exec '[ -t 1 ] && cat'`)
	cmd.Dir, cmd.Env = s.Workspace, s.Env
	c := s.console(cmd)
	s.start(cmd)
	c.see("ask\r\n")
	c.press("typed\r\x04")
	c.see("ask\r\ntyped\r\nTYPED\r\npiped\r\n")
}
