// Package holder is the half of the sandbox that runs in a re-executed copy of
// the host program. It sets up the view of the machine, starts commands in it,
// and ends them when told to or when its parent is gone.
//
// With namespaces, one holder is pid 1 and serves many commands at once, each
// on a lane: a thread that has confined itself and forks for it. Without them,
// a holder is a subreaper and serves one command at a time, so that all its
// descendants are that command's.
//
// On Windows a holder is the runner of one command: it has the hidden console
// that a restricted process could not make, and starts the command with its token.
//
// The holder takes over in this package's initialiser, so the host's main never
// runs. Go initialises a package after its imports: every import added here
// delays every command.
package holder

import (
	"os"
	"time"
)

// Name is the argv[0] that makes a process a holder.
const Name = "paddock-holder"

// Will is set in a holder whose parent died after it had started commands. The holder has
// ended them; the initialiser of package sandbox does what is left and exits.
var Will *Testament

// Testament is what a dead parent left undone.
type Testament struct {
	// Text is [Setup.Will], which means nothing to the holder.
	Text string
	// Since and Until bound the latest time during which commands ran without a pause.
	// Even if it is over, the parent may have been stopped, or too slow, to see its end.
	Since, Until time.Time
	// Files are the descriptors that came with the setup.
	Files []int
	// Presence is [Setup.Presence], still locked. It is nil if no command outlived the parent.
	Presence *os.File
}
