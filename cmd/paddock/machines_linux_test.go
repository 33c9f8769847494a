package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/doctor"
	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
)

func TestEachMachineSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	const noMounts = "own-loopback private-tmp read-only-auto-run-files own-terminals"
	for m, want := range map[testenv.Machine]string{
		newest:                          "",
		{Namespaces: true, Landlock: 4}: "outside-sockets",
		noLandlock:                      "outside-sockets outside-named-pipes",
		noNamespaces:                    noMounts,
		{Landlock: 6}:                   noMounts + " own-unix-sockets",
		ubuntu2404:                      noMounts + " own-unix-sockets outside-signals",
		{Landlock: 1}:                   noMounts + " own-unix-sockets outside-signals",
	} {
		t.Run(m.String(), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, m)
			report := s.result("true").Sandbox
			if strings.Join(report.Missing, " ") != want || (report.Enforcement == policy.Full) != (want == "") {
				t.Errorf("%+v, want missing %q", report, want)
			}

			got := s.paddock("doctor", "--json")
			var examined doctor.Report
			if err := json.Unmarshal([]byte(got.stdout), &examined); err != nil || got.status != 0 || len(examined.Checks) < 10 {
				t.Fatalf("%v: %+v", err, got)
			}
			lacking := 0
			for _, check := range examined.Checks {
				if check.Status != doctor.Holds {
					lacking++
				}
			}
			if (lacking == 0) != (want == "") || (len(examined.Fixes) == 0) != (want == "") {
				t.Errorf("doctor says %+v", examined)
			}
		})
	}
}

func TestAMachineThatCannotConfineRefuses(t *testing.T) {
	onEach(t, []testenv.Machine{{}, {Hollow: true}}, func(t *testing.T, s site) {
		for _, mode := range []string{"workspace-write", "read-only"} {
			s.refuses("cannot confine commands: Landlock is off and user namespaces are refused", "--mode", mode, "touch ran")
			s.refuses(`run "paddock doctor" for the fix, or pass --mode danger-full-access`, "--mode", mode, "touch ran")
		}
		if got := s.paddock("doctor"); s.exists("ran") || got.status != 1 || !strings.Contains(got.stdout, "lsm=") {
			t.Fatalf("%+v", got)
		}
		if r := s.result("--mode=danger-full-access", "touch ran"); r.Sandbox.Enforcement != policy.None || !s.exists("ran") {
			t.Fatalf("%+v", r)
		}
	})
}

func TestAGuardThatCannotBeHadIsAnError(t *testing.T) {
	t.Parallel()
	newSite(t, noNamespaces).refuses("cannot hide", "--hide", ".env", "true")
	newSite(t, noNamespaces).refuses("read-only", "--write", "../home", "true")
	newSite(t, testenv.Machine{Landlock: 3}).refuses("cannot allow single hosts", "--allow-host", "registry.test", "true")
	newSite(t, full).refuses("cannot hide a path", "--mode=danger-full-access", "--hide", ".env", "true")
}

func TestPaddockRunsInsidePaddock(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	binary, _ := exec.LookPath("paddock")
	s.bare("mkdir inner")
	s.expect("in\n", "--read", binary, binary+` exec --workspace inner 'touch ../out; touch in' 2>/dev/null; ls inner; test ! -e out`)
}

func TestAFullStateFolderCostsOnlyTheRecord(t *testing.T) {
	t.Parallel()
	testenv.Need(t, "unshare", "mount")
	s := newSite(t, full)
	got := s.bare(`mkdir ../state; export PADDOCK_STATE_DIR=$PWD/../state
		unshare -Urm bash -c 'mount -t tmpfs -o size=64k tmpfs ../state && mount -t tmpfs tmpfs /dev/shm && mount --bind "$(dirname "$(command -v paddock)")" /mnt &&
			mount -t tmpfs tmpfs /tmp && { cat /dev/zero > ../state/fill; } 2>/dev/null
			/mnt/paddock exec "seq 100000 > /tmp/f; cat /tmp/f; exit 3" | wc -l; echo ${PIPESTATUS[0]}' 2>warning; cat warning`)
	if !strings.HasPrefix(got, "100000\n3\npaddock: warning: not recorded") {
		t.Fatal(got)
	}
}

// An overlay needs its work folder on the same mount as the home.
func TestAnAgentsHomeThatTakesNoOverlayIsStillWritable(t *testing.T) {
	testenv.Need(t, "unshare", "mount")
	got := newProject(t).bare(`mkdir -p ../state/homes; export PADDOCK_STATE_DIR=$PWD/../state
		unshare -Urm bash -c 'mount -t tmpfs tmpfs ../state/homes && paddock agent cursor "gate touch ~/new && stat -f -c %T ~ > kind" --in-place' >&2
		cat kind`)
	if !strings.HasSuffix(got, "\ntmpfs\n") {
		t.Fatal(got)
	}
}

// With just too few inodes, the kernel would mount the overlay read-only.
func TestAnAgentsHomeIsNeverReadOnlyOnAFullDisk(t *testing.T) {
	testenv.Need(t, "unshare", "mount")
	got := newProject(t).bare(`mkdir ../state; export PADDOCK_STATE_DIR=$PWD/../state
		printf '#!/bin/sh\ntouch ~/new && echo written >&2' > ../agent; chmod +x ../agent
		for inodes in $(seq 10 45); do
			unshare -Urm bash -c "mount -t tmpfs -o nr_inodes=$inodes tmpfs ../state && paddock agent cursor --bin ../agent --in-place hello" 2>&1 || true
		done`)
	if strings.Contains(got, "Read-only") || !strings.Contains(got, " written\n") || !strings.Contains(got, "o space left") {
		t.Fatal(got)
	}
}
