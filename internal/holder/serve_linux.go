package holder

import (
	"math"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// parentFD is the holder's end of the socket to its parent.
const parentFD = 3

func init() {
	if len(os.Args) != 1 || os.Args[0] != Name {
		return
	}
	// An initialiser owns the main thread, so no lane can land on it: Go never
	// retires that thread, and a lane's confinement cannot be undone.
	will := make(chan *Testament)
	go func() { will <- serve() }()
	if Will = <-will; Will == nil {
		unix.Exit(0)
	}
}

type server struct {
	conn  *Conn
	setup Setup
	view  *view
	// grants confine every lane in namespaces, once viewed is closed.
	grants []Grant
	viewed chan struct{}
	// guardErr fails every command until the guards have been put right.
	guardErr error
	lanes    map[int]chan *launch

	// mu is held across a fork, so that no child is ever unaccounted for.
	mu      sync.Mutex
	running map[int]*command // by lane
	closing bool
	forked  chan struct{}
	trees   sync.WaitGroup
	// busySince is when a command last began with no other running.
	busySince, lastEnd time.Time
	presence           presence
}

// serve answers the parent until it closes the socket or dies.
func serve() *Testament {
	conn, err := newConn(parentFD)
	if err != nil {
		return nil
	}
	var first Request
	kept, err := conn.Receive(&first)
	if err != nil || first.Op != OpSetup {
		return nil
	}
	s := &server{
		conn: conn, setup: first.Setup, grants: first.Start.Grants, viewed: make(chan struct{}),
		lanes: map[int]chan *launch{}, running: map[int]*command{}, forked: make(chan struct{}, 1),
	}
	if len(kept) > 0 {
		s.presence = presence{dir: kept[0], name: s.setup.Presence}
	}
	skipped, err := s.prepare()
	if err != nil {
		s.fail(0, err)
		return nil
	}
	s.ready(skipped)
	go s.reap()

	for {
		var request Request
		fds, err := conn.Receive(&request)
		if err != nil {
			break
		}
		s.handle(&request, fds)
	}
	var locked *os.File
	if orphans := s.takeNoMore(); orphans > 0 && s.presence.name != "" {
		locked = s.presence.standIn()
	}
	if s.stopAll(); !s.busySince.IsZero() && s.setup.Will != "" {
		return &Testament{Text: s.setup.Will, Since: s.busySince, Until: s.lastEnd, Files: kept, Presence: locked}
	}
	return nil
}

func (s *server) prepare() (skipped []string, err error) {
	if err := sealInheritedFiles(); err != nil {
		return nil, err
	}
	// Commands run as the same user: this is what keeps them out of the holder's memory and descriptors.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, failure("protect the holder", err)
	}
	if !s.setup.Namespaces {
		go closeOnSignal()
		return nil, failure("become a subreaper", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	ignoreSignals()
	s.laneFor(1) // the first lane readies itself while the mounts are made
	defer close(s.viewed)
	if s.view, err = buildView(&s.setup); err != nil {
		return nil, err
	}
	return s.view.skipped, nil
}

func (s *server) ready(skipped []string) {
	var sockets []int
	for _, family := range s.setup.Sockets {
		socket, err := newSocket(family)
		if err != nil {
			break
		}
		sockets = append(sockets, socket)
	}
	s.reply(&Reply{Event: Ready, Skipped: skipped}, sockets...)
	closeAll(sockets)
}

func newSocket(family int) (int, error) {
	return unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

// sealInheritedFiles keeps from commands whatever paddock's own parent left open.
func sealInheritedFiles() error {
	if unix.CloseRange(parentFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil {
		return nil
	}
	return failure("list open files", SealListed("/proc/self/fd"))
}

func (s *server) handle(r *Request, fds []int) {
	switch r.Op {
	case OpGuard:
		if s.guardErr = s.view.guard(r.Guards); s.guardErr != nil {
			s.abort(s.guardErr)
		}
	case OpStart:
		s.start(&launch{Start: r.Start, lane: r.Lane, fds: fds})
	case OpStop:
		s.stop(r.Lane, time.Duration(r.GraceMS)*time.Millisecond)
	case OpRetire:
		if lane, ok := s.lanes[r.Lane]; ok {
			close(lane)
			delete(s.lanes, r.Lane)
		}
	case OpSocket:
		s.hand(newSocket(r.Family))
	case OpTerminal:
		s.hand(OpenTerminal())
	case OpSetup:
	}
}

// OpenTerminal returns the master of a new pseudo-terminal.
func OpenTerminal() (int, error) {
	return unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
}

// hand gives the parent something that only the holder's namespaces can make.
func (s *server) hand(fd int, err error) {
	if err != nil {
		s.fail(0, err)
		return
	}
	s.reply(&Reply{Event: Opened}, fd)
	closeFD(fd)
}

func (s *server) reply(r *Reply, fds ...int) {
	_ = s.conn.Send(r, fds...) // a parent that is gone shows in Receive
}

func (s *server) fail(lane int, err error) { s.reply(failed(lane, err)) }
