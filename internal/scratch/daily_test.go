package scratch

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAChoreIsDoneOnceADay(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "mark")
	runs := func(outcome error) (ran bool) {
		Daily(mark, func() error { ran = true; return outcome })
		return ran
	}
	if !runs(os.ErrDeadlineExceeded) || !runs(os.ErrPermission) || runs(nil) {
		t.Error("a chore must go on until it ends within its time, and then rest")
	}
	for hours, want := range map[time.Duration]bool{-25: true, -23: false, 1: false, 1000: true} {
		when := time.Now().Add(hours * time.Hour)
		if err := os.Chtimes(mark, when, when); err != nil || runs(nil) != want {
			t.Errorf("with a mark %d hours from now: %v, and ran is not %v", hours, err, want)
		}
	}
}
