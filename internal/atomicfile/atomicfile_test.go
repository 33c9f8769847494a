package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteKeepsTheOldContentAndNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	holds := func(want string) {
		t.Helper()
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(dir); string(got) != want || len(entries) != 1 {
			t.Fatalf("%q among %v, want %q alone", got, entries, want)
		}
	}
	if err := Write(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	holds("old")
	if err := os.Mkdir(path+".new", 0o700); err != nil || Write(path, []byte("new")) == nil {
		t.Fatal("the write did not fail", err)
	}
	holds("old")
	if err := Write(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	holds("new")
}
