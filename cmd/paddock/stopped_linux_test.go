package main

import (
	"os"
	"strconv"
	"syscall"
	"testing"
)

// As after Ctrl-Z: the command runs on and ends, and paddock dies without having heard of it.
func TestAutoRunFilesAreHeldIfPaddockDiesAfterTheCommand(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		cmd := s.start(s.command("exec", `touch running; until [ -e go ]; do sleep 0.02; done
			echo '{"mcpServers": {"x": {"command": "y"}}}' > .mcp.json`))
		s.awaitFile("running")
		shell := childNamed(t, childNamed(t, cmd.Process.Pid, "paddock-holder")[0], "")[0]
		_ = cmd.Process.Signal(syscall.SIGSTOP)
		s.bare("touch go")
		s.await("the command to end", func() bool {
			_, err := os.Stat("/proc/" + strconv.Itoa(shell))
			return err != nil
		})
		_ = cmd.Process.Kill()
		s.await("the file to be held", func() bool { return s.exists(".mcp.json.paddock-held") && !s.exists(".mcp.json") })
	})
}
