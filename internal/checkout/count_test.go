package checkout

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/testenv"
)

func TestPlainCountsAreGits(t *testing.T) {
	l := newLab(t, `mkdir own`)
	f, base := folder(l.Path("own")), record{Hash: git.SHA1, Git: text(git.Find(func(string) bool { return false }))}
	own := f.own(&base)
	l.must(own.Init())
	pieces := rapid.SampledFrom([]string{"a\n", "b\n", "c\n", "a\n", "\n", "}\n", "a\r\n", "a", "\r"})
	lines := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(all []string) string { return strings.Join(all, "") })
	plain, rounds := 0, 0
	testenv.Check(t, func(t *rapid.T) {
		r := base
		for _, name := range []text{"one", "two"}[:rapid.IntRange(1, 2).Draw(t, "files")] {
			start, end := lines.Draw(t, "start"), lines.Draw(t, "end")+rapid.SampledFrom([]string{"", "", "", "", "", "\x00"}).Draw(t, "binary")
			side := func() version {
				content := start + lines.Draw(t, "middle") + end
				id, err := own.WriteBlob(strings.NewReader(content), int64(len(content)))
				l.must(err)
				file := version{git.ModeFile, id}
				return rapid.SampledFrom([]version{file, file, {}, file, {git.ModeExecutable, id}, file, {git.ModeSymlink, id}}).Draw(t, "kind")
			}
			r.Changes = append(r.Changes, change{Path: name, Old: side(), New: side()})
		}
		r.Changes = tidy(r.Changes)
		got := slices.Clone(r.Changes)
		if rounds++; !countPlainly(own, got) {
			if !slices.Equal(got, r.Changes) {
				t.Fatalf("what was left to git changed: %+v", got)
			}
			return
		}
		plain++
		if err := f.measureByGit(t.Context(), &r); err != nil || !slices.Equal(got, r.Changes) {
			t.Fatalf("counted %+v\ngit has %+v, %v", got, r.Changes, err)
		}
	})
	if plain < rounds/10 {
		t.Errorf("only %d of %d were counted without git", plain, rounds)
	}
}

func TestAFolderOfManyFilesIsCopiedWhole(t *testing.T) {
	l := newLab(t, `repo ws; cd ws; for i in $(seq 150); do echo $i > f$i; done; for i in $(seq 40); do mkdir d$i; echo $i > d$i/f; done; git add f1* d1*`)
	c := l.create("one")
	l.equal("files", l.agent(c, listFiles), l.user(listFiles))
	l.equal("status", l.agent(c, `git status --porcelain`), l.user(`git status --porcelain`))
	l.equal("changes", summary(l.finish(c, "one")), "")
}
