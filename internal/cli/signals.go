package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// signals turns a fatal signal into the end of a context.
type signals struct {
	ctx      context.Context
	catching chan struct{}
}

// catchSignals does so in the background, since it takes a while.
// Until then a signal kills paddock, so nothing may be made or promised before ready.
func catchSignals() signals {
	ctx, cancel := context.WithCancelCause(context.Background())
	s := signals{ctx, make(chan struct{})}
	go func() {
		// A closed pipe must be an error, which is passed on to the command. The holder does not inherit this.
		signal.Ignore(syscall.SIGPIPE)
		arrivals := make(chan os.Signal, 1)
		for _, fatal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
			if !signal.Ignored(fatal) { // as under nohup
				signal.Notify(arrivals, fatal)
			}
		}
		close(s.catching)
		number, _ := (<-arrivals).(syscall.Signal)
		cancel(exitStatus(number))
		hurry()
	}()
	return s
}

// ready returns the context once signals are being caught.
func (s signals) ready() context.Context {
	<-s.catching
	return s.ctx
}

// or returns the status for the signal that was caught, or else err.
func (s signals) or(err error) error {
	if number, caught := errors.AsType[exitStatus](context.Cause(s.ctx)); caught {
		return 128 + number
	}
	return err
}

// readyWriter lets a server start meanwhile: its client can count on nothing before the first answer.
type readyWriter struct {
	signals signals
	out     io.Writer
}

func (w readyWriter) Write(p []byte) (int, error) {
	w.signals.ready()
	return w.out.Write(p)
}
