package dsh

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/segmentio/encoding/json"

	"github.com/paddock-run/paddock/internal/tool"
)

type server struct {
	boxes    *boxes
	withheld []string

	writing sync.Mutex
	out     *json.Encoder

	mu    sync.Mutex
	open  map[int]*exchange
	calls sync.WaitGroup
	idle  chan func()
}

// exchange is one call, and the job that it may become.
type exchange struct {
	*server
	id      int
	cancel  context.CancelFunc
	answers chan string
}

// Serve answers the plugin until in or ctx ends, and then ends every command.
// in ends however dsh does, so nothing outlives dsh.
func Serve(ctx context.Context, in io.Reader, out io.Writer, warn func(error)) error {
	s := &server{out: json.NewEncoder(out), open: map[int]*exchange{}, idle: make(chan func())}
	requests := bufio.NewReader(in)
	if err := s.greet(requests, warn); err != nil {
		return err
	}
	defer s.boxes.close()
	defer s.awaitCalls()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	go func() {
		for ctx.Err() == nil {
			r, err := readRequest(requests)
			if err != nil {
				stop(err)
				return
			}
			s.dispatch(ctx, r)
		}
	}()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// awaitCalls comes once the context has ended, when dispatch begins no more.
func (s *server) awaitCalls() {
	s.mu.Lock()
	close(s.idle)
	s.mu.Unlock()
	s.calls.Wait()
}

func readRequest(lines *bufio.Reader) (r request, err error) {
	line, err := lines.ReadBytes('\n')
	if len(line) > 0 {
		err = json.Unmarshal(line, &r)
	}
	return r, err
}

func (s *server) greet(requests *bufio.Reader, warn func(error)) error {
	r, err := readRequest(requests)
	if err != nil || r.Hello == nil || r.Hello.Protocol != protocol {
		return errors.New(`the dsh plugin is not the one that this paddock came with: run "paddock dsh install" again`)
	}
	settings, err := parseSettings(r.Hello.Settings)
	if err != nil {
		return err
	}
	home, err := findHome("")
	if err != nil {
		return err
	}
	settings.Warn, s.withheld = warn, withheld(os.Environ())
	if s.boxes, err = openBoxes(settings, home); err != nil {
		return err
	}
	tools, err := s.boxes.definitions()
	if err != nil {
		s.boxes.close()
		return err
	}
	s.write(reply{ID: r.ID, Tools: tools, Last: true})
	return nil
}

// write ignores failure: dsh is gone then, and the input ends too.
func (s *server) write(r reply) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.out.Encode(r)
}

func (s *server) dispatch(ctx context.Context, r request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.open[r.ID]
	switch {
	case ctx.Err() != nil:
	case e == nil && r.Call != nil:
		e = &exchange{server: s, id: r.ID, answers: make(chan string, 1)}
		ctx, e.cancel = context.WithCancel(ctx)
		s.open[r.ID] = e
		s.work(func() { e.finish(e.run(ctx, r.Call)) })
	case e == nil: // it has just ended
	case r.Cancel:
		e.cancel()
	case r.Answer != nil && len(e.answers) == 0:
		e.answers <- *r.Answer
	}
}

// work gives a call to an idle goroutine if there is one, since its stack has already grown.
func (s *server) work(call func()) {
	select {
	case s.idle <- call:
	default:
		s.calls.Go(func() {
			for ; call != nil; call = <-s.idle {
				call()
			}
		})
	}
}

func (e *exchange) send(r reply) {
	r.ID = e.id
	e.write(r)
}

func (e *exchange) finish(last reply, err error) {
	e.cancel()
	e.mu.Lock()
	delete(e.open, e.id)
	e.mu.Unlock()
	if err != nil {
		last = reply{Error: err.Error()}
	}
	last.Last = true
	e.send(last)
}

// ask returns the plugin's answer, which is empty if the call is cancelled first.
func (e *exchange) ask(ctx context.Context, question reply) string {
	e.send(question)
	select {
	case answer := <-e.answers:
		return answer
	case <-ctx.Done():
		return ""
	}
}

func (e *exchange) run(ctx context.Context, c *call) (reply, error) {
	box, err := e.boxes.forCall(c)
	if err != nil {
		return reply{}, err
	}
	request, err := box.Prepare(ctx, e.translate(c))
	if err != nil {
		return reply{}, err
	}
	if request.Background {
		return e.runJob(ctx, request)
	}
	r, err := request.Run(ctx)
	if err != nil {
		return reply{}, err
	}
	return reply{Result: &result{Text: r.Text, ExitCode: r.Ran.ExitCode, Signal: r.Ran.Signal}}, nil
}

func (e *exchange) translate(c *call) tool.Call {
	translated := tool.Call{
		Name: c.Tool, Arguments: c.Arguments, Workspace: c.Workspace, Mode: c.Mode, IgnoreNarrower: true,
		Session: "dsh-" + cmp.Or(strings.TrimPrefix(c.Session, "session-"), "host"),
		Env:     slices.DeleteFunc(slices.Clone(e.withheld), func(name string) bool { return c.Env[name] != "" }),
	}
	for name, value := range c.Env {
		translated.Env = append(translated.Env, name+"="+value)
	}
	if c.CanAsk {
		translated.Approve = func(ctx context.Context, asked tool.Escalation) tool.Outcome {
			return tool.Outcome(e.ask(ctx, reply{Ask: asked.Reason}))
		}
	}
	return translated
}
