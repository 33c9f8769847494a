package git

import (
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/git/gittest"
)

func TestGitReadsObjectsOfEverySize(t *testing.T) {
	lab := gittest.New(t)
	own := Own{Dir: lab.Path("own"), Hash: SHA1}
	if err := own.Init(); err != nil {
		t.Fatal(err)
	}
	largestStored := maxStored - len(header("blob", maxStored))
	for _, size := range []int{0, 1, largestStored, largestStored + 1, 4 * maxStored} {
		content := strings.Repeat("x", size)
		id, err := own.WriteBlob(strings.NewReader(content+"more"), int64(size))
		var back strings.Builder
		if err != nil || own.CopyBlob(&back, id) != nil || back.String() != content || lab.Run("own", "git cat-file blob "+id.String()) != content {
			t.Errorf("%d bytes did not come back: %v", size, err)
		}
		if _, err := own.WriteBlob(strings.NewReader(content), int64(size)+1); err == nil {
			t.Errorf("%d bytes passed for one more", size)
		}
	}
	lab.Run("own", "git fsck --full")
}
