package journal

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

func TestASessionCatchesUpOnceTheDatabaseIsUnlocked(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mustRecord(t, dir, Limits{}, "first", "")
	db := execute(t, dir, "BEGIN IMMEDIATE")
	j := Open(dir, Limits{})
	j.Begin(Start{Command: "delayed"}).Finish(End{Outcome: OK})
	await(t, "the warning", func() bool { return j.Err() != nil })
	must(t, db.Close())
	await(t, "the retry", func() bool { return commands(t, dir, Filter{Outcome: OK}) == "delayed first" })
	must(t, j.Close())
}

func TestTheQueueIsBounded(t *testing.T) {
	dir := t.TempDir()
	mustRecord(t, dir, Limits{}, "first", "")
	db := execute(t, dir, "BEGIN IMMEDIATE")
	j := Open(dir, Limits{})
	const runs, size = 40, 1 << 20
	for range runs {
		j.Begin(Start{Command: strings.Repeat("x", size)}).Finish(End{Outcome: Failed})
	}
	must(t, db.Close())
	err := j.Close()
	if kept := len(list(t, dir, Filter{Outcome: Failed})); err == nil || kept != maxQueuedBytes/size {
		t.Fatalf("%d runs were kept: %v", kept, err)
	}
}

func TestRunsThatStartInOneTickAreAllKept(t *testing.T) {
	dir := t.TempDir()
	j := &Journal{folder: folder(dir)}
	var batch []change
	for _, name := range []string{"a", "b", "c"} {
		r := j.Begin(Start{Command: name})
		r.started = time.Now().Truncate(time.Hour).UnixNano()
		batch = append(batch, change{run: r, end: End{Outcome: Running}}, change{run: r, end: End{Outcome: OK}})
	}
	w := newWriter(j.folder, Limits{}.orDefaults())
	defer w.close()
	must(t, w.save(batch))
	if got := commands(t, dir, Filter{Outcome: OK}); got != "c b a" {
		t.Fatal(got)
	}
}

func TestAnUpgradeUnderASessionIsRefused(t *testing.T) {
	dir := t.TempDir()
	j := Open(dir, Limits{})
	j.Begin(Start{}).Finish(End{Outcome: OK})
	await(t, "the first run", j.queue.written)
	db := execute(t, dir, "PRAGMA user_version = 3")
	j.Begin(Start{}).Finish(End{Outcome: OK})
	err := j.Close()
	var runs int
	must(t, db.QueryRow("SELECT count(*) FROM runs").Scan(&runs))
	if !errors.Is(err, errNewerSchema) || runs != 1 {
		t.Fatal(err, runs)
	}
}

func TestOrphansAreSweptOnceTheyAreOld(t *testing.T) {
	dir := t.TempDir()
	owned := mustRecord(t, dir, Limits{}, "", strings.Repeat("x", 50_000))
	old, young, long := NewID(), NewID(), time.Now().Add(-2*orphanGrace)
	for _, name := range []string{old, young, "notes.txt"} {
		must(t, os.WriteFile(folder(dir).outputFile(name), nil, 0o600))
	}
	for _, name := range []string{owned, old, "notes.txt"} {
		must(t, os.Chtimes(folder(dir).outputFile(name), long, long))
	}
	pruned, err := Prune(dir, Limits{})
	left, _ := os.ReadDir(folder(dir).outputs())
	if _, statErr := os.Stat(folder(dir).outputFile(old)); err != nil || statErr == nil || pruned.Orphans != 1 || len(left) != 3 {
		t.Fatalf("%+v, %v, left %v", pruned, err, left)
	}
}

func TestTheDatabaseShrinksToItsLimit(t *testing.T) {
	dir := t.TempDir()
	j := Open(dir, Limits{})
	for range 2000 {
		r := j.Begin(typicalStart)
		_, _ = io.WriteString(r.Stdout(), strings.Repeat("x", 1000))
		r.Finish(End{Outcome: OK})
	}
	must(t, j.Close())
	const limit = 1 << 20
	pruned, err := Prune(dir, Limits{MaxBytes: limit})
	must(t, err)
	if size := sizeOf(folder(dir).database()); size > limit || pruned.KeptBytes < limit/2 || pruned.Runs+len(list(t, dir, Filter{})) != 2000 {
		t.Fatalf("%+v, and the file has %d bytes", pruned, size)
	}
}
