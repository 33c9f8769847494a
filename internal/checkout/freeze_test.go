package checkout

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/scratch"
	"github.com/paddock-run/paddock/internal/testenv"
)

func TestFreeze(t *testing.T) {
	const setup = `echo SECRET > secret; repo lib; repo ws; cd ws; echo '*.log' > .gitignore; echo 1 > kept.log; git add -f .; git submodule -q add ../lib lib; git commit -qm more`
	for _, test := range []struct{ name, agent, changes, leftOut string }{
		{"commits", `echo 2 > file; git commit -qam two; git switch -qc next; touch new; git add new; git commit -qm three`, "modified file, added new", ""},
		{"a branch left behind", `git switch -qc side; touch new; git add new; git commit -qm side; git switch -q main`, "", ".git/refs/heads/side"},
		{"a packed branch left behind", `git switch -qc side; git commit -q --allow-empty -m side; git switch -q main; git pack-refs --all`, "", ".git/refs/heads/side"},
		{"packed branches that were merged", `git switch -qc side; echo 2 > file; git commit -qam side; git switch -qc next; git commit -q --allow-empty -m next; git gc -q`, "modified file", ""},
		{"a detached HEAD left behind", `git switch -qd; echo 2 > file; git commit -qam two; git switch -q main`, "", ".git"},
		{"a detached HEAD that got a branch", `git switch -qd HEAD~; git switch -qd main; echo 2 > file; git commit -qam two; git switch -qc next; git commit -q --amend -m three`, "modified file", ""},
		{"a submodule put back", `git -C lib switch -qd; echo 2 > lib/file; git -C lib commit -qam two; git submodule -q update`, "", "lib/.git"},
		{"a stash in a submodule", `echo 2 > lib/file; git -C lib stash -q`, "", "lib/.git/refs/stash"},
		{"a stash", `echo 2 > file; git stash -q`, "", ".git/refs/stash"},
		{"nested repository", `git init -q inner; touch inner/a`, "added inner/a", ""},
		{"submodule", `cd lib; echo 2 > file; git commit -qam two; touch a.log`, "added lib/a.log, modified lib/file", ""},
		{"same size and time", `touch -r file time; echo 2 > file; touch -r time file; rm time`, "modified file", ""},
		{"index tricks", `git update-index --assume-unchanged file; echo 2 > file; git rm -q --cached kept.log`, "modified file", ""},
		{"ignored", `touch a.log b.log; git add -f b.log; echo 2 > kept.log`, "added b.log, modified kept.log", "a.log"},
		{"no longer ignored", `echo > .gitignore; touch a.log`, "modified .gitignore, added a.log", ""},
		{"newly ignored", `echo '*' >> .gitignore; echo '*' > .git/info/exclude; mkdir target src node_modules; touch target/a src/b node_modules/c`, "modified .gitignore, added src/b", "target"},
		{"FIFOs", `rm -rf .gitignore .git/index .git/HEAD; mkfifo .gitignore .git/index .git/HEAD pipe; mkdir d; echo 'a.*' > d/.gitignore; touch d/a.log`, "deleted .gitignore, added d/.gitignore", ".gitignore, d/a.log, pipe"},
		{"no git folder", `rm -rf .git; echo "gitdir: $LAB/ws/.git" > .git; echo 2 > file`, "modified file", ""},
		{"symlinks", `ln -s $LAB/secret a; ln -s $LAB b; ln -sf $LAB/secret file`, "added a, added b, modified file", ""},
		{"hard links", `ln $LAB/secret stolen; echo x > a; ln a b`, "added a, added b", "stolen"},
		{"unreadable", `mkdir d; echo x > d/a; chmod 0 d/a d .`, "added d/a", ""},
		{"huge", `truncate -s 1T huge; truncate -s 1T file; touch small`, "added small", "file, huge"},
		{"git's names", `mkdir .GIT git~1; touch .GIT/config git~1/config '.git. '`, "", ".GIT, .git. , git~1"},
		{"odd names", `touch -- "$(printf 'a\nb')" "$(printf '\377')" -x ':(top)*' 'q"\'`, "added -x, added :(top)*, added a b, added q\"\\, added \xff", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			l := newLab(t, setup)
			work := l.run(test.agent)
			l.equal("changes", summary(work), test.changes)
			l.equal("left out", leftOutOf(work), test.leftOut)
			if patch := l.patch(work); strings.Contains(patch, "SECRET") || work.State != Pending {
				t.Errorf("the work is %s, with the patch:\n%s", work.State, patch)
			}
			if outcome := l.apply(work); (len(outcome.Kept) > 0) != (work.Path != "") || outcome.Applied != len(work.Files) {
				t.Errorf("%+v, and the checkout is at %q", outcome, work.Path)
			}
		})
	}
}

func TestIgnoredFilesOutlastTheCheckout(t *testing.T) {
	const setup = `repo ws; printf '%s\n' .env notes dist target env '*.bin' > ws/.gitignore`
	l := newLab(t, setup)
	work := l.run(`mkdir -p notes/empty dist target env; echo a > .env; echo b > notes/b; ln -s b notes/link; mkfifo notes/pipe; echo c > dist/c
		truncate -s 65M target/big; touch env/pyvenv.cfg`)
	l.equal("left out", leftOutOf(work), ".env, dist, notes, target")
	l.equal("saved", l.Run("state/work/one", `test ! -e tree; cd ignored; ls -A; cat .env notes/link dist/c`), ".env\ndist\nnotes\na\nb\nc")
	if work.State != None || !strings.HasSuffix(work.LeftOut[0].Why, l.Path("state/work/one/ignored")) {
		t.Errorf("the work is %s: %+v", work.State, work.LeftOut)
	}

	l = newLab(t, setup)
	work = l.run(`echo a > .env; truncate -s 65M model.bin`)
	if outcome := l.apply(work); strings.Join(outcome.Kept, " ") != "model.bin" || !strings.Contains(work.LeftOut[0].Why, work.Path) {
		t.Errorf("%+v: %+v", outcome, work.LeftOut)
	}
	l.Run("state/work/one", `test -s tree/ws/model.bin; test -s ignored/.env`)
	l.must(work.Discard(t.Context()))
	l.Run("state/work/one", `test ! -e tree; test ! -e ignored`)
}

func TestDeepFolders(t *testing.T) {
	l := newLab(t, `repo ws`)
	work := l.run(`mkdir -p $(printf 'deep-folder/%.0s' $(seq 300)); touch a`)
	if summary(work) != "added a" || len(work.LeftOut) != 1 || !work.LeftOut[0].Kept {
		t.Errorf("%s; %+v", summary(work), work.LeftOut)
	}
	l.must(work.Discard(t.Context()))
}

func TestStatAndOneFilesPatch(t *testing.T) {
	l := newLab(t, `repo ws; seq 20 > ws/long`)
	c := l.create("one")
	l.agent(c, `mv long moved; echo 21 >> moved; printf '2\n3\n' > file`)
	if stat, err := c.Freeze(t.Context()); err != nil || stat != (Stat{Files: 2, Added: 3, Removed: 1}) {
		t.Errorf("%+v, %v", stat, err)
	}
	var patch strings.Builder
	l.must(l.finish(c, "one").Patch(t.Context(), &patch, PatchOptions{Path: "moved"}))
	if got := patch.String(); !strings.Contains(got, "rename from long") || strings.Contains(got, "a/file") {
		t.Error(got)
	}
}

func TestNoChangeLeavesNothing(t *testing.T) {
	l := newLab(t, `repo ws; echo 2 > ws/file`)
	c := l.create("one")
	lent, err := scratch.Open(c.Path())
	l.must(err)
	l.must(lent.Close())
	l.agent(c, `touch file; git commit -qam theirs`)
	if work := l.finish(c, "one"); work.State != None || l.store.Pending("one") {
		t.Errorf("the work is %s", work.State)
	}
	l.Run(".", `test ! -e state/work/one/tree; test ! -e `+lent.Path)
}

func TestWorkOutlivesTheUsersHistory(t *testing.T) {
	const rewrite = `git checkout -q --orphan fresh; echo other > file; git commit -qam fresh; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now`
	for _, frozen := range []bool{true, false} {
		l := newLab(t, `repo ws`)
		c := l.create("one")
		l.agent(c, `echo 2 >> file`)
		want := "\n+1\n+2\n"
		if frozen {
			l.user(`rm file`) // so that the original comes from git
			l.finish(c, "one")
			want = "\n 1\n+2\n"
		}
		l.must(c.Close())
		l.user(rewrite)
		work := l.find("one")
		if patch := l.patch(work); !strings.HasSuffix(patch, want) {
			t.Error(patch)
		}
		l.user(`echo 1 > file`)
		l.apply(work)
		l.equal("applied", l.user(`cat file`), "1\n2")
	}
}

func TestResume(t *testing.T) {
	l := newLab(t, `repo ws`)
	first := l.create("one")
	resume := func(earlier, id string) *Checkout {
		c, err := l.store.Resume(t.Context(), earlier, id, Options{})
		l.must(err)
		l.equal("path", c.Path(), first.Path())
		return c
	}
	if _, err := l.store.Resume(t.Context(), "one", "early", Options{}); !errors.Is(err, ErrRunning) {
		t.Errorf("resuming a live run: %v", err)
	}
	l.agent(first, `echo a > a; echo '{"mcpServers": {"x": {"command": "x"}}}' > .mcp.json`)
	l.finish(first, "one")
	if _, err := l.store.Resume(t.Context(), "one", "hiding", Options{Omit: []string{"file"}}); err == nil {
		t.Error("a newly hidden file stayed in reach")
	}
	c := resume("one", "two")
	l.agent(c, `cp a b`)
	l.equal("under the new id", summary(l.finish(c, "two")), "added .mcp.json, added a, added b")
	l.apply(l.find("one"))

	c = resume("two", "three")
	l.agent(c, `echo more >> a; rm .mcp.json`)
	l.equal("after a part was applied", summary(l.finish(c, "three")), "modified a")
	l.apply(l.find("three"))

	l.user(`echo users > c`)
	c = resume("three", "four")
	l.equal("the fresh checkout", l.agent(c, `cat a c; rm b`), "a\nmore\nusers")
	l.equal("its changes", summary(l.finish(c, "four")), "deleted b")
}

func TestRewind(t *testing.T) {
	l := newLab(t, project)
	c := l.create("one")
	want := l.agent(c, `echo 2 > file; mv long moved; rm binary; touch new .mcp.json.paddock-held; `+listFiles)
	_, err := c.Freeze(t.Context())
	l.must(err)
	frozen := summary(l.find("one"))
	l.agent(c, `echo 3 > file; rm -r new dir; touch coverage.out binary; mv moved again`)
	l.must(c.Rewind(t.Context()))
	l.equal("files", l.agent(c, listFiles), want)
	l.equal("changes", summary(l.finish(c, "one")), frozen)
}

func TestEvictionSparesPendingWork(t *testing.T) {
	l := newLab(t, `repo ws`)
	for _, id := range []string{"applied", "discarded", "pending", "killed", "running"} {
		c := l.create(id)
		l.agent(c, `touch `+id)
		switch id {
		case "applied":
			work := l.finish(c, id)
			l.apply(work)
			if !strings.Contains(l.patch(l.find(id)), "b/applied") || work.Discard(t.Context()) == nil {
				t.Error("applied work has lost its patch, or can be discarded")
			}
		case "discarded":
			l.must(c.Discard())
		case "pending":
			l.finish(c, id)
		case "killed":
			l.must(c.Close())
		}
	}
	l.must(l.create("killed-idle").Close())
	l.equal("trees", l.Run("state/work", `LC_ALL=C; echo */tree`), "killed-idle/tree killed/tree pending/tree running/tree")
	if n, err := l.store.Evict(time.Hour); n != 0 || err != nil {
		t.Errorf("evicted %d young ones: %v", n, err)
	}
	l.Run("state/work", `printf applied > resumed; mkdir -p half-made/tree; touch -d '1 year ago' * */work.json`)
	l.must(os.Remove(l.Path("state/work/" + evictedMark)))
	if n, err := l.store.Evict(time.Hour); n != 4 || err != nil {
		t.Errorf("evicted %d: %v", n, err)
	}
	l.equal("what is left", strings.Join(l.store.IDs(), " "), "killed pending running")
	l.equal("the killed run's work", summary(l.find("killed")), "added killed")

	l.must(l.find("pending").Discard(t.Context()))
	l.Run("state/work", `touch -d '1 year ago' pending/work.json`)
	l.create("next")
	l.equal("after the next run", strings.Join(l.store.IDs(), " "), "killed next running")
}

func TestManifestRoundTrip(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOf(rapid.Byte()).Draw(t, "name"))
		file := original{name, version{git.ModeFile, git.SHA256.BlobID([]byte(name))}, stamp{1, 2, 3, 4}, rapid.Int64().Draw(t, "offset")}
		encoded, _ := (&manifest{Lent: []text{text(name)}, files: []original{file}}).encode()
		if m, err := decodeManifest(encoded, git.SHA256); err != nil || m.files[0] != file || string(m.Lent[0]) != name {
			t.Fatalf("%+v, %v", m, err)
		}
		if _, err := decodeManifest(encoded[:len(encoded)-1], git.SHA256); err == nil {
			t.Fatal("a manifest that is cut short was read")
		}
	})
}

func FuzzManifest(f *testing.F) {
	encoded, _ := (&manifest{files: []original{{path: "a", version: version{git.ModeFile, git.SHA1.BlobID(nil)}}}}).encode()
	f.Add(encoded)
	f.Fuzz(func(_ *testing.T, encoded []byte) { _, _ = decodeManifest(encoded, git.SHA1) })
}
