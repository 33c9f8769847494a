package sandbox

import (
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/paddock-run/paddock/internal/autorun"
	"github.com/paddock-run/paddock/internal/holder"
)

// If paddock is killed, nobody is left outside to hold the auto-run files that
// its commands planted last. The holder has then ended them, and comes here.
func init() {
	if holder.Will == nil {
		return
	}
	if will, err := url.ParseQuery(holder.Will.Text); err == nil {
		for _, name := range autorun.Variables {
			_ = os.Setenv(name, will.Get(name))
		}
		autorun.Sweep(autorun.Options{
			Workspace: will.Get("workspace"), GitDirs: will["git"], Writable: will["writable"], Exempt: will["exempt"], Home: will.Get("home"),
			// The state folder is hidden here, but for the descriptor that came with the setup.
			MemoryFile: "/proc/self/fd/" + strconv.Itoa(holder.Will.Files[0]) + "/" + will.Get("memory"),
		}, holder.Will.Since, holder.Will.Until, holder.Will.Presence)
	}
	os.Exit(0)
}

// will returns what the holder needs for that, in a form that carries any path, and the name of the lock to take.
func (s *Sandbox) will() (text, presence string) {
	if s.guards.watcher == nil {
		return "", ""
	}
	o := autoRunOptions(s.layout, s.scratch)
	will := url.Values{
		"workspace": {o.Workspace}, "git": o.GitDirs, "writable": o.Writable, "exempt": o.Exempt,
		"home": {o.Home}, "memory": {filepath.Base(o.MemoryFile)},
	}
	for _, name := range autorun.Variables {
		will.Set(name, os.Getenv(name))
	}
	return will.Encode(), filepath.Base(autorun.PresenceFile(o.MemoryFile))
}
