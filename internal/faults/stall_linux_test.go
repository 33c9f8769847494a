package faults

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Each door faces a reader that comes back, a deadline, a request to end, and a reader that leaves.
func TestStalledReader(t *testing.T) {
	t.Parallel()
	const text = `{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"%0900d"}]}}`
	for _, door := range []struct {
		name string
		// flood writes without end, by the program "yes".
		flood func(l *lab, flags ...string) *call
	}{
		{"exec", func(l *lab, flags ...string) *call {
			return l.paddock(append([]string{"exec", stray + " yes"}, flags...)...)
		}},
		{"agent", func(l *lab, flags ...string) *call {
			program := l.home + "/flood"
			l.check(os.WriteFile(program, []byte("#!/bin/sh\n"+stray+"\nyes \"$(printf '"+text+"' 0)\"\n"), 0o700))
			return l.paddock(append([]string{"agent", "cursor", "--json", "--bin", program, "go"}, flags...)...)
		}},
	} {
		isolate(t, door.name+"-deadline", func(l *lab) {
			s := l.stall(door.flood(l, "--timeout=12s")) // an agent's checkout and start count against it
			s.start()
			s.awaitFull()
			l.await("the deadline to end the tree", func() bool { _, lives := find(os.Getpid(), "yes"); return !lives })
			// Having waited in vain, paddock leaves by itself.
			if s.status() != 124 {
				l.Fatalf("%v", s)
			}
			l.recovers(l.before)
		})
		isolate(t, door.name+"-signal", func(l *lab) {
			s := l.stall(door.flood(l))
			s.start()
			s.awaitFull()
			s.staysSmall()
			if l.check(s.Process.Signal(syscall.SIGTERM)); s.status() != 128+int(syscall.SIGTERM) {
				l.Fatalf("%v", s)
			}
			l.recovers(l.before)
		})
		isolate(t, door.name+"-leaves", func(l *lab) {
			s := l.stall(door.flood(l))
			s.start()
			s.awaitFull()
			if l.check(s.reader.Close()); s.status() <= 0 {
				l.Fatalf("%v", s)
			}
			l.recovers(l.before)
		})
	}
	isolate(t, "exec-returns", execReaderReturns)
	isolate(t, "agent-returns", agentReaderReturns)
	isolate(t, "mcp-returns", serverReaderReturns)
	isolate(t, "mcp-signal", serverIsEnded(func(s *server) error { return s.Process.Signal(syscall.SIGTERM) }))
	isolate(t, "mcp-input-ends", serverIsEnded(func(s *server) error { return s.input.Close() }))
}

// stalled is a call whose output nobody reads.
type stalled struct {
	*call
	reader, writer *os.File
}

func (l *lab) stall(c *call) stalled {
	reader, writer, err := os.Pipe()
	l.check(err)
	l.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	c.Stdout, c.Stderr = writer, writer // as after 2>&1, so that paddock's own notes meet the full pipe too
	return stalled{c, reader, writer}
}

func (s stalled) awaitFull() {
	s.lab.Helper()
	s.lab.await("the pipe to fill", func() bool {
		if s.ended() {
			s.lab.Fatalf("it ended before the pipe was full: %v", s)
		}
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(s.writer.Fd()), Events: unix.POLLOUT}}, 0)
		return err == nil && ready == 0
	})
}

// staysSmall gives a flood the time to pile up, were there nothing to hold it back.
func (s stalled) staysSmall() {
	s.lab.Helper()
	before := peakMemory(s.Process.Pid)
	time.Sleep(time.Duration(rounds(1, 10)) * time.Second)
	if after := peakMemory(s.Process.Pid); before == 0 || after-before > 48<<20 {
		s.lab.Fatalf("memory grew from %d to %d bytes", before, after)
	}
}

// resume reads on, and returns a channel that is closed at the end of the output.
func (s stalled) resume() <-chan struct{} {
	s.lab.check(s.writer.Close())
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(&s.stdout, s.reader)
		close(drained)
	}()
	return drained
}

// pause stalls a call that has no deadline: in the long form, for longer than paddock would wait after one.
func (s stalled) pause() <-chan struct{} {
	s.awaitFull()
	time.Sleep(time.Duration(rounds(2, 15)) * time.Second)
	return s.resume()
}

func execReaderReturns(l *lab) {
	s := l.stall(l.paddock("exec", "seq 400000"))
	s.start()
	drained := s.pause()
	s.succeeds()
	if <-drained; s.stdout.String() != l.command("seq", "400000").start().succeeds().stdout.String() {
		l.Fatalf("output was lost: %v", s)
	}
	l.recovers(l.before)
}

func agentReaderReturns(l *lab) {
	const calls = 6
	s := l.stall(l.agent(strings.Repeat("shell seq 5000\n", calls)))
	s.start()
	drained := s.pause()
	s.succeeds()
	if <-drained; strings.Count(s.stdout.String(), `\n4999\n5000\n`) != calls {
		l.Fatalf("events were lost: %v", s)
	}
	l.recovers(l.before)
	l.applies(s.result().Run)
}

// stalledServer has a job that floods, and more answers to give than the pipe holds.
func stalledServer(l *lab) (s *server, pipe stalled, marks []string) {
	pipe = l.stall(l.paddock("mcp"))
	s = l.serve(pipe.call)
	s.sendBash(stray+" while :; do seq 200000; sleep 0.05; done", true)
	for range 8 {
		marks = append(marks, s.sendBash("seq 20000", false))
	}
	pipe.awaitFull()
	return s, pipe, marks
}

func serverReaderReturns(l *lab) {
	s, pipe, marks := stalledServer(l)
	pipe.staysSmall()
	pipe.resume()
	for _, mark := range marks {
		if answer := s.answer(mark); !strings.Contains(answer, `19999\n20000`) {
			l.Fatalf("an answer was lost: %.300s", answer)
		}
	}
	s.works()
	s.leave()
	l.recovers(l.before)
}

func serverIsEnded(end func(*server) error) func(*lab) {
	return func(l *lab) {
		s, _, _ := stalledServer(l)
		l.check(end(s))
		s.succeeds()
		l.recovers(l.before)
	}
}
