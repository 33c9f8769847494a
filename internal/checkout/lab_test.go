package checkout

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/git/gittest"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		os.Exit(play(role))
	}
	m.Run()
}

// lab has a store, and a workspace "ws" that a script has set up.
type lab struct {
	gittest.Lab
	t         *testing.T
	store     Store
	workspace string
}

func newLab(t *testing.T, setup string) *lab {
	t.Helper()
	l := &lab{Lab: gittest.New(t), t: t, workspace: "ws"}
	l.store = Store(l.Path("state"))
	t.Setenv("HOME", l.Home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("PADDOCK_STATE_DIR", string(l.store))
	t.Cleanup(func() { _ = removeIn(l.Dir, "state", "ws") })
	l.Run(".", setup)
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) equal(what, got, want string) {
	l.Helper()
	if got != want {
		l.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func (l *lab) create(id string, omit ...string) *Checkout {
	l.Helper()
	c, err := l.store.Create(l.t.Context(), id, l.Path(l.workspace), Options{Omit: omit})
	l.must(err)
	l.Cleanup(func() { _ = c.Close() })
	return c
}

func (l *lab) user(script string) string {
	l.Helper()
	return l.Run(l.workspace, script)
}

// agent runs a script in a checkout, without the user's git config.
func (l *lab) agent(c *Checkout, script string) string {
	l.Helper()
	dir, err := filepath.Rel(l.Dir, c.Path())
	l.must(err)
	// A recent git's upkeep would go on in the checkout after the script has ended.
	const noUpkeep = "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=maintenance.auto GIT_CONFIG_VALUE_0=false\n"
	return l.Run(dir, noUpkeep+"HOME=$LAB/nowhere\n"+script)
}

func (l *lab) finish(c *Checkout, id string) *Work {
	l.Helper()
	_, err := c.Freeze(l.t.Context())
	l.must(err)
	l.must(c.Close())
	return l.find(id)
}

func (l *lab) find(id string) *Work {
	l.Helper()
	work, err := l.store.Find(l.t.Context(), id)
	l.must(err)
	return work
}

// run is a whole run of an agent.
func (l *lab) run(script string) *Work {
	l.Helper()
	c := l.create("one")
	l.agent(c, script)
	return l.finish(c, "one")
}

func (l *lab) apply(work *Work) Outcome {
	l.Helper()
	outcome, err := work.Apply(l.t.Context(), ApplyOptions{})
	l.must(err)
	return outcome
}

func (l *lab) patch(work *Work) string {
	l.Helper()
	var patch strings.Builder
	l.must(work.Patch(l.t.Context(), &patch, PatchOptions{Binary: true}))
	return patch.String()
}

// The first lists the files of a folder but for git's, and the second every name and byte in it.
const (
	listFiles = `find . -name .git -prune -o -type f -printf '%p %m ' -exec sh -c 'cksum < "$0"' {} \; -o -type l -printf '%p -> %l\n' | sort`
	listAll   = `find . -printf '%p %y %m %l\n' | sort; find . -type f -exec cksum {} + | sort`
)

func summary(work *Work) string {
	var files []string
	for _, file := range work.Files {
		files = append(files, strings.Join(strings.Fields(string(file.Kind)+" "+file.OldPath+" "+file.Path), " "))
	}
	return strings.Join(files, ", ")
}

func leftOutOf(work *Work) string {
	var paths []string
	for _, left := range work.LeftOut {
		paths = append(paths, left.Path)
	}
	return strings.Join(paths, ", ")
}
