package checkout

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestEvictionGivesAKilledRunsIgnoredFilesTheirTime(t *testing.T) {
	for _, age := range []time.Duration{MaxAge, 0} {
		l := newLab(t, `repo ws; echo out/ > ws/.gitignore`)
		c := l.create("killed")
		l.agent(c, `mkdir out; echo report > out/report.md`)
		l.must(c.Close())
		for evicted := range 2 {
			l.Run("state/work", `touch -t 200001010000 killed/work.json`)
			if n, err := l.store.Evict(age); n != evicted || err != nil {
				t.Fatalf("age %v: evicted %d, want %d: %v", age, n, evicted, err)
			}
			if evicted == 0 {
				l.equal("named", leftOutOf(l.find("killed")), "out")
				l.equal("saved", l.Run("state/work", `cat killed/ignored/out/report.md`), "report")
			}
		}
	}
}

func TestARunDoesNotCollectAKilledRunsWork(t *testing.T) {
	l := newLab(t, `repo ws`)
	c := l.create("killed")
	l.agent(c, `touch new`)
	l.must(c.Close())
	l.finish(l.create("unchanged"), "unchanged")
	l.Run("state/work", `touch -t 200001010000 */work.json`)
	l.must(os.Remove(l.Path("state/work/" + evictedMark)))
	l.create("next")
	l.equal("what is left", strings.Join(l.store.IDs(), " "), "killed next")
	_, r, err := l.store.load("killed")
	l.must(err)
	l.equal("the killed run", string(r.State), string(Running))
	l.equal("its work", summary(l.find("killed")), "added new")
}
