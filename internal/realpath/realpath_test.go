//go:build unix

package realpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
)

func TestShortCutsAgreeWithTheWalk(t *testing.T) {
	root := Of(t.TempDir())
	if err := os.MkdirAll(filepath.Join(root, "dir", "dir"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(root, "file"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"link": "dir/dir", "dir/link": root, "dangling": "absent/file"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	shared := Tracer()
	step := rapid.SampledFrom([]string{"dir", "file", "link", "dangling", "absent", "..", ".", ""})
	testenv.Check(t, func(t *rapid.T) {
		path := root + "/" + strings.Join(rapid.SliceOfN(step, 0, 5).Draw(t, "steps"), "/")
		var wantLinks []string
		want, _ := Walk(path, func(step string) (string, bool) {
			target, isLink := Readlink(step)
			if isLink {
				wantLinks = append(wantLinks, step)
			}
			return target, isLink
		})
		for _, trace := range []func(string) (string, []string){Trace, shared} {
			if got, links := trace(path); got != want || !slices.Equal(links, wantLinks) {
				t.Fatalf("%s: got %s through %q, want %s through %q", path, got, links, want, wantLinks)
			}
		}
	})
}
