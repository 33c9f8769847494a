//go:build unix

package autorun

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
)

// actor is a paddock with one command. Once killed, it is the holder that stands in for it.
type actor struct {
	*Watcher
	options        Options
	since          time.Time
	exempt, killed bool
}

// play is a workspace that several paddocks and the user share.
type play struct {
	options Options
	actors  []*actor
	written int
	// mustStay says for each path whether its latest content must stay or go. Where a known limit applies, it is absent.
	mustStay map[string]bool
}

func (p *play) exempted() string { return filepath.Join(p.options.Workspace, ".mcp.json") }

func (p *play) start(exempt bool) *actor {
	a := &actor{options: p.options, since: time.Now(), exempt: exempt}
	if exempt {
		a.options.Exempt = []string{p.exempted()}
	}
	a.Watcher = Open(a.options)
	a.Begin("")
	p.actors = append(p.actors, a)
	return a
}

func (p *play) write(t *rapid.T) string {
	p.written++
	names := []string{".mcp.json", ".cursor/mcp.json", fmt.Sprintf("new%d/.mcp.json", p.written)}
	path := filepath.Join(p.options.Workspace, rapid.SampledFrom(names).Draw(t, "file"))
	content := fmt.Appendf(nil, `{"mcpServers": {"x": {"command": "%d"}}}`, p.written)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func (p *play) commandWrites(t *rapid.T, a *actor) {
	path := p.write(t)
	p.mustStay[path] = a.exempt && path == p.exempted()
	if !p.mustStay[path] {
		return
	}
	a.Check()
	if slices.ContainsFunc(p.actors, func(other *actor) bool { return !other.exempt || other.killed }) {
		delete(p.mustStay, path)
	}
}

func (p *play) finish(a *actor) {
	p.actors = slices.DeleteFunc(p.actors, func(other *actor) bool { return other == a })
	if !a.killed {
		a.Check()
		a.End()
		return
	}
	if stay, known := p.mustStay[p.exempted()]; known && !stay {
		delete(p.mustStay, p.exempted())
	}
	Sweep(a.options, a.since, time.Now(), a.memory.presence)
}

func (p *play) step(t *rapid.T) {
	act := rapid.SampledFrom([]string{"start", "write", "write", "check", "kill", "finish", "finish"}).Draw(t, "act")
	switch {
	case act == "start":
		p.start(rapid.Bool().Draw(t, "exempt"))
	case len(p.actors) == 0:
		tick()
		p.mustStay[p.write(t)] = true
		tick()
		time.Sleep(maxClockLag) // a sweep reaches that far back
	default:
		a := p.actors[rapid.IntRange(0, len(p.actors)-1).Draw(t, "actor")]
		switch {
		case act == "finish":
			p.finish(a)
		case act == "write" && (!a.killed || !a.exempt):
			p.commandWrites(t, a)
		case act == "check" && !a.killed:
			a.Check()
		case act == "kill":
			a.killed, _ = true, a.memory.file.Close()
		}
	}
}

func TestInAnyOrderCommandsFilesAreHeldAndTheUsersAreNot(t *testing.T) {
	root := t.TempDir()
	testenv.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		p := play{options: Options{Workspace: filepath.Join(realPath(dir), "ws"), MemoryFile: filepath.Join(dir, "memory")}, mustStay: map[string]bool{}}
		if err := errors.Join(err, os.Mkdir(p.options.Workspace, 0o700)); err != nil {
			t.Fatal(err)
		}
		p.start(false)
		for range rapid.IntRange(1, 16).Draw(t, "steps") {
			p.step(t)
		}
		for len(p.actors) > 0 {
			p.finish(p.actors[0])
		}
		p.finish(p.start(false))
		for path, stay := range p.mustStay {
			if _, err := os.Stat(path); stay != (err == nil) {
				t.Errorf("%s should stay: %v", path, stay)
			}
		}
	})
}
