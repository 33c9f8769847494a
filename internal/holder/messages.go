package holder

// Op is what a [Request] asks for.
type Op int

// The requests. Setup comes first, once.
const (
	OpSetup    Op = iota + 1 // answered by Failed, or Ready with its Sockets; its descriptors stay open until the holder exits
	OpGuard                  // no answer: a failure fails the running commands, and each later Start
	OpStart                  // answered by Failed, or by Started and then Exited or Failed
	OpStop                   // ends the lane's process tree
	OpRetire                 // frees an idle lane
	OpSocket                 // answered by Opened or Failed: a TCP socket in the holder's network
	OpTerminal               // answered by Opened or Failed: a new pseudo-terminal
)

// Request is a message to the holder.
type Request struct {
	Op Op
	// Lane is above zero for the requests that concern a command.
	Lane   int
	Setup  Setup
	Guards []Mount
	Start  Start
	Family int
	// GraceMS is for OpStop: the milliseconds between SIGTERM and SIGKILL.
	GraceMS int
}

// Setup describes the sandbox.
type Setup struct {
	// Confine is false for a holder that only bounds process trees.
	Confine bool
	// Namespaces says that the holder was started in namespaces of its own.
	Namespaces  bool
	HostNetwork bool
	// Landlock is the ABI version to use, or zero for none.
	Landlock int
	// Supervise lets the holder stand in for the calls that Landlock does not govern.
	Supervise bool
	// WritableRoot leaves the machine's mounts writable.
	WritableRoot bool
	// Mounts are attached in order.
	Mounts []Mount
	// Sockets are the families of TCP sockets to send with Ready, up to the first that cannot be made.
	Sockets []int
	Will    string
	// Presence names a file in the folder that comes with the setup. It is touched while commands run,
	// and those that outlive the parent run under a shared lock on it.
	Presence string
}

// MountKind is what a [Mount] puts at its path.
type MountKind int

// The kinds for [Setup.Mounts].
const (
	MountWritable MountKind = iota + 1 // Source, as it is
	MountReadable                      // Source, read-only
	MountView                          // Source, read-only, with its sockets and pipes dead
	MountOverlay                       // Source, with what is written going to Upper; else read-only
	MountMemory                        // an empty writable folder
	MountScaffold                      // a read-only folder with only the mounts beneath it
	MountUnsynced                      // Source, as it is, but if possible with no sync waiting for the disk
)

// The kinds for [Request.Guards]. They cover a path in place, and may be sent again.
const (
	GuardHide    MountKind = iota + 10 // a folder looks empty, and a file cannot be opened
	GuardReplace                       // the file holds the text in Source
	GuardFreeze                        // read-only
	GuardPin                           // cannot be renamed or removed
)

// Mount is one change to the view. No symbolic link in its paths is followed.
type Mount struct {
	Kind         MountKind
	Path, Source string
	// Create makes the mount point, which lies in a folder of paddock's own.
	Create bool
	// Upper, Work and Layers are for MountOverlay. Layers lie between Upper and Source, topmost first.
	// MountUnsynced has Work too, and an empty folder as its one layer.
	Upper, Work string
	Layers      []string
}

// Start describes a command. Its descriptors come with the request.
type Start struct {
	Args, Env []string
	Dir       string
	// Streams has bit N set if the command's descriptor N was sent. The others are the null device.
	Streams int
	// Terminal makes standard input the controlling terminal.
	Terminal bool
	// Grants, Connect and Bind confine the command. In namespaces, the grants come once, with the setup.
	Grants        []Grant
	Connect, Bind []int
	// Doors counts the descriptors, sent after the streams, through which the command joins its cgroups.
	Doors int
	// MaxProcs, if not zero, is kept by RLIMIT_NPROC, or on Windows by a job.
	MaxProcs int

	// The rest is for Windows, where Args holds the program and its whole command line.

	// Handles are the command's standard streams, already copied into the holder.
	Handles []int
	// CodePage, if not zero, is set on the console.
	CodePage int
	// SIDs, if there are any, restrict the command's writes to what one of them is granted.
	SIDs []string
	// MaxMemory, if not zero, is kept by the same job. Bounds is its handle, already copied into the holder.
	MaxMemory int64
	Bounds    int
}

// Grant lets a command read, and perhaps change, what lies at and beneath Path.
type Grant struct {
	Path  string
	Write bool
}

// Event is what a [Reply] tells.
type Event int

// The replies.
const (
	Ready Event = iota + 1
	Started
	Exited
	Opened
	Failed
)

// Fault says whose failure a [Failed] reply reports.
type Fault int

// The faults.
const (
	FaultSandbox    Fault = iota // something else that paddock tried
	FaultNamespaces              // this machine gives namespaces that cannot be used
	FaultDir                     // the command's folder
	FaultProgram                 // the command's program
)

// Reply is a message from the holder.
type Reply struct {
	Event Event
	Lane  int
	// Number is the pid for Started, the wait status for Exited and the errno for Failed.
	Number int
	// Stopped says that OpStop came before the command's own end.
	Stopped bool
	// Full says that the tree was seen to have [Start.MaxProcs] tasks.
	Full  bool
	Fault Fault
	Text  string
	// Skipped lists the paths of overlays and views that this machine could not mount.
	Skipped []string
}

func (r *Request) code(c *coder) {
	number(c, &r.Op)
	number(c, &r.Lane)
	r.Setup.code(c)
	list(c, &r.Guards, codeMount)
	r.Start.code(c)
	number(c, &r.Family)
	number(c, &r.GraceMS)
}

func (s *Setup) code(c *coder) {
	flags(c, &s.Confine, &s.Namespaces, &s.HostNetwork, &s.Supervise, &s.WritableRoot)
	number(c, &s.Landlock)
	list(c, &s.Mounts, codeMount)
	list(c, &s.Sockets, number)
	text(c, &s.Will)
	text(c, &s.Presence)
}

func codeMount(c *coder, m *Mount) {
	number(c, &m.Kind)
	text(c, &m.Path)
	text(c, &m.Source)
	flags(c, &m.Create)
	text(c, &m.Upper)
	text(c, &m.Work)
	list(c, &m.Layers, text)
}

func (s *Start) code(c *coder) {
	list(c, &s.Args, text)
	list(c, &s.Env, text)
	text(c, &s.Dir)
	number(c, &s.Streams)
	flags(c, &s.Terminal)
	list(c, &s.Grants, func(c *coder, g *Grant) {
		text(c, &g.Path)
		flags(c, &g.Write)
	})
	list(c, &s.Connect, number)
	list(c, &s.Bind, number)
	list(c, &s.Handles, number)
	number(c, &s.CodePage)
	list(c, &s.SIDs, text)
	number(c, &s.Doors)
	number(c, &s.MaxProcs)
	number(c, &s.MaxMemory)
	number(c, &s.Bounds)
}

func (r *Reply) code(c *coder) {
	number(c, &r.Event)
	number(c, &r.Lane)
	number(c, &r.Number)
	flags(c, &r.Stopped, &r.Full)
	number(c, &r.Fault)
	text(c, &r.Text)
	list(c, &r.Skipped, text)
}
