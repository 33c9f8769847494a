package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// usersWork makes a repository with staged, unstaged, untracked and ignored files.
// Git's maintenance is off, since it would go on in the background, with a lock file in the tree.
const usersWork = `mkdir ~/.cache ~/.ssh src old
	echo secret-key > ~/.ssh/id_ed25519; printf 'fund=false\n_authToken=secret-key\n' > ~/.npmrc
	for i in {1..40}; do seq $i 900 > src/$i; echo old $i > old/$i; done
	echo ignored > .gitignore; echo plain > shape; echo 'echo hi' > run
	git init -q --template= -b main; git add .; git -c maintenance.auto=false -c user.name=Test -c user.email=test@example.org commit -qm first
	git repack -qad
	echo staged >> src/1; git add src/1; echo unstaged >> src/2; echo only copy > notes; echo only copy > ignored`

// agentsWork makes each kind of change. It is one line, as a step of the stand-in must be.
const agentsWork = `set -e; for f in src/*; do echo agent >> $f; done; rm -r old shape; mkdir -p new/deep shape; echo in > shape/file; ` +
	`seq 50000 > new/deep/big; ln -s ../notes new/link; chmod +x run; echo agent >> notes`

// worked is what the agent says once its work is whole.
const worked = "all-edits-made"

// stray starts a process that leaves its session, and would stay.
const stray = "setsid sleep 600 </dev/null >/dev/null 2>&1 &"

func (l *lab) furnish() {
	l.bash(usersWork)
	l.before = l.snapshot()
	l.bash(agentsWork)
	l.after = l.snapshot()
	l.restore()
}

// agent returns a run of the stand-in that does the work, and then takes more steps.
func (l *lab) agent(steps ...string) *call {
	script := append([]string{"gate " + stray, "gate " + agentsWork, "say " + worked}, steps...)
	return l.paddock("agent", "cursor", "--json", strings.Join(script, "\n"))
}

type result struct {
	Type, Run, Status string
	Failure           struct{ Kind string }
}

// result returns the last event of an agent's run, which must be its only result.
func (c *call) result() (last result) {
	c.lab.Helper()
	c.status()
	for line := range strings.Lines(c.stdout.String()) {
		if last.Type == "result" || json.Unmarshal([]byte(line), &last) != nil {
			c.lab.Fatalf("a broken line, or one after the result: %v", c)
		}
	}
	if last.Type != "result" {
		c.lab.Fatalf("no result: %v", c)
	}
	return last
}

// pendingWork returns a run whose work waits to be applied.
func (l *lab) pendingWork() string {
	l.Helper()
	return l.agent().start().succeeds().result().Run
}

// newestAgentRun finds a run as its user would, who has not been told its id.
func (l *lab) newestAgentRun() string {
	l.Helper()
	var runs []struct{ ID, Kind string }
	l.check(json.Unmarshal([]byte(l.paddock("runs", "--json", "--limit=50").start().succeeds().stdout.String()), &runs))
	for _, run := range runs {
		if run.Kind == "agent" {
			return run.ID
		}
	}
	return ""
}

// applies checks that none of a run's work is lost, and then takes it out of the workspace again.
func (l *lab) applies(run string) {
	l.Helper()
	l.paddock("apply", run).start().succeeds()
	l.holds(l.after)
	l.restore()
}

// tree is every entry of the workspace, git's own too, by its relative path.
type tree map[string]entry

type entry struct {
	mode    fs.FileMode
	content string
}

func (l *lab) snapshot() tree {
	l.Helper()
	found, files := tree{}, os.DirFS(l.workspace)
	l.check(fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		info, statErr := fs.Lstat(files, name)
		if err = errors.Join(err, statErr); err != nil {
			return err
		}
		e := entry{mode: info.Mode()}
		if e.mode.IsRegular() {
			var content []byte
			content, err = fs.ReadFile(files, name)
			e.content = string(content)
		} else if !e.mode.IsDir() {
			e.content, err = fs.ReadLink(files, name)
		}
		found[name] = e
		return err
	}))
	return found
}

func (t tree) differences(other tree) (names []string) {
	for name, e := range t {
		if other[name] != e {
			names = append(names, name)
		}
	}
	for name := range other {
		if _, shared := t[name]; !shared {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// holds returns which of the trees the workspace is.
func (l *lab) holds(trees ...tree) int {
	l.Helper()
	now, report := l.snapshot(), ""
	for i, want := range trees {
		names := now.differences(want)
		if len(names) == 0 {
			return i
		}
		report += fmt.Sprintf("\n%d paths differ from tree %d: %q", len(names), i, names[:min(len(names), 8)])
	}
	l.Fatal("the user's files are damaged or half changed:", report)
	return -1
}

// restore makes the workspace what it was before, even if it is gone.
func (l *lab) restore() {
	l.Helper()
	l.check(os.MkdirAll(l.workspace, 0o755))
	for _, name := range l.snapshot().differences(l.before) {
		path := filepath.Join(l.workspace, name)
		if _, err := os.Lstat(path); err == nil {
			l.check(os.RemoveAll(path))
		}
		if e, wanted := l.before[name]; e.mode.IsDir() {
			l.check(os.Mkdir(path, e.mode.Perm()))
		} else if wanted {
			l.check(os.WriteFile(path, []byte(e.content), e.mode))
		}
	}
}
