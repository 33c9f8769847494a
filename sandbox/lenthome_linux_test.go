package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/sandbox"
)

// inHome runs shell text in a lent home, and reports whether its syncs skipped the disk.
func inHome(t *testing.T, home, text string) (volatile bool) {
	t.Helper()
	box, err := sandbox.Settings{Home: home}.Open(sandbox.Policy{Workspace: testenv.Dir(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	var output strings.Builder
	cmd := box.Command(t.Context(), "sh", "-ec", "cd; "+text+`; grep -F " $HOME " /proc/self/mounts`)
	cmd.Stdout, cmd.Stderr = &output, &output
	if exit, err := cmd.Run(); err != nil || exit.Code != 0 {
		t.Fatalf("%+v, %v: %s", exit, err, &output)
	}
	return strings.Contains(output.String(), "volatile")
}

func TestOnlyAHomeOfPaddocksOwnSkipsTheDisk(t *testing.T) {
	testenv.NeedOverlays(t)
	state := testenv.Dir(t)
	t.Setenv("PADDOCK_STATE_DIR", state)
	own := filepath.Join(state, "home")
	if err := os.Mkdir(own, 0o700); err != nil {
		t.Fatal(err)
	}
	if inHome(t, testenv.Dir(t), "true") {
		t.Error("a caller's own folder must keep its syncs")
	}
	first := inHome(t, own, "mkdir a; echo one > a/kept; touch a/gone; sync a/kept")
	again := inHome(t, own, "mv a b; rm b/gone; echo two >> b/kept")
	kept, _ := os.ReadFile(filepath.Join(own, "b/kept"))
	all, _ := filepath.Glob(filepath.Join(own, "*", "*"))
	if !first || !again || string(kept) != "one\ntwo\n" || len(all) != 1 {
		t.Errorf("volatile: %v and %v; the home has %v, and %q", first, again, all, kept)
	}
}
