package sandbox_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/sandbox"
)

// hopper changes its pid and its session as fast as it can, and holds a lock while it lives.
// It ends by itself, and waits rather than leave more than 200 zombies.
const hopper = `
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
int main(int count, char **arguments) {
	static int past[200];
	time_t end = time(0) + 120;
	signal(SIGTERM, SIG_IGN);
	flock(open(arguments[1], O_RDWR | O_CREAT, 0600), LOCK_EX);
	for (int n = 0; time(0) < end && access(arguments[1], F_OK) == 0;) {
		if (past[n % 200] && kill(past[n % 200], 0) == 0) { usleep(100); continue; }
		past[n++ % 200] = getpid();
		if (n == 300) close(creat(arguments[2], 0600));
		if (fork() > 0) _exit(0);
		setsid();
	}
}`

func TestACancelEndsATreeThatKeepsChangingItsPid(t *testing.T) {
	testenv.Need(t, "cc")
	dir := testenv.Dir(t)
	if err := os.WriteFile(filepath.Join(dir, "hopper.c"), []byte(hopper), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command("cc", "-o", filepath.Join(dir, "hopper"), filepath.Join(dir, "hopper.c")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, c := range []struct {
		name   string
		mode   policy.Mode
		beside bool
	}{{"alone", "", false}, {"beside another command", "", true}, {"under a subreaper", policy.DangerFullAccess, false}} {
		t.Run(c.name, func(t *testing.T) {
			box := openWith(t, sandbox.Policy{Workspace: dir, Mode: c.mode})
			bystander := box.Command(t.Context(), "sleep", "600")
			if c.beside {
				if err := bystander.Start(); err != nil {
					t.Fatal(err)
				}
			}
			for range 2 {
				cancelHopper(t, box, dir)
			}
			if _ = box.Close(); c.beside {
				if exit, err := bystander.Wait(); err != nil || !exit.Stopped {
					t.Errorf("the other command did not last: %+v, %v", exit, err)
				}
			}
		})
	}
}

func cancelHopper(t *testing.T, box *sandbox.Sandbox, dir string) {
	t.Helper()
	lock, ready := filepath.Join(dir, "lock"), filepath.Join(dir, "ready")
	defer os.Remove(lock) // which ends a survivor
	defer os.Remove(ready)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd := box.Command(ctx, "sh", "-c", "./hopper lock ready; sleep 600")
	cmd.Grace = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	isFree := func() bool {
		file, err := os.Open(lock)
		defer func() { _ = file.Close() }()
		return err == nil && unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
	}
	if !holder.Await(time.Minute, func() bool { return unix.Access(ready, unix.F_OK) == nil }) || isFree() {
		t.Fatal("the hopper is not running")
	}
	cancel()
	if exit, err := cmd.Wait(); err != nil || !exit.Stopped {
		t.Fatalf("%+v, %v", exit, err)
	}
	if !holder.Await(time.Second, isFree) {
		t.Fatal("the hopper outlived its command")
	}
}
