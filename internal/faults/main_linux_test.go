package faults

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/standin"
	"github.com/paddock-run/paddock/internal/testenv"
)

var (
	long     = flag.Bool("long", false, "run the long form: a thousand kills, and finer sweeps")
	seed     = flag.Uint64("seed", 1, "the seed of every random choice")
	binary   = flag.String("paddock", "", "the binary to drive (default: paddock-under-test on PATH, or else one built here)")
	isolated = flag.Bool("isolated", false, "set by the suite, in the process that runs one test")
)

const (
	agentName  = "cursor-agent"
	holderName = "paddock-holder"
	// binaryVariable makes the test binary become a lesser machine, and then that program.
	binaryVariable = "PADDOCK_TEST_BINARY"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == agentName {
		standin.Main(os.Args[1:])
		return
	}
	run := func() error { return runTests(m) }
	if os.Getenv(binaryVariable) != "" {
		run = becomePaddock
	}
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func becomePaddock() error {
	if err := testenv.BecomeMachine(); err != nil {
		return err
	}
	os.Args[0] = os.Getenv(binaryVariable)
	return syscall.Exec(os.Args[0], os.Args, os.Environ())
}

func runTests(m *testing.M) error {
	_ = flag.Set("test.parallel", "16") // they mostly wait
	flag.Parse()
	if *isolated {
		m.Run()
		return nil
	}
	dir, err := os.MkdirTemp("/var/tmp", "paddock-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if *binary == "" {
		*binary, _ = exec.LookPath("paddock-under-test")
	}
	steps := [][]string{{"cp", *binary, dir + "/paddock"}, {"cp", os.Args[0], dir + "/" + agentName}}
	if *binary == "" {
		steps[0] = []string{"go", "build", "-o", dir + "/paddock", "../../cmd/paddock"}
	}
	for _, step := range steps {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%q: %w\n%s", step, err, output)
		}
	}
	*binary = dir + "/paddock"
	m.Run()
	return nil
}

// isolate runs a test in a process of its own, which adopts every orphan. So whatever
// is left behind is its descendant, and nothing else on the machine is.
func isolate(t *testing.T, name string, test func(*lab)) { isolateWith(t, name, nil, test) }

// isolateMounts also gives that process namespaces in which it may mount.
func isolateMounts(t *testing.T, name string, test func(*lab)) {
	isolateWith(t, name, &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, Unshareflags: unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}, test)
}

func isolateWith(t *testing.T, name string, attributes *syscall.SysProcAttr, test func(*lab)) {
	t.Run(name, func(t *testing.T) {
		if *isolated {
			if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
				t.Fatal(err)
			}
			test(newLab(t))
			return
		}
		testenv.NeedMachine(t, testenv.Machine{Namespaces: true, Landlock: 2})
		testenv.Need(t, "bash", "git", "setsid")
		if _, err := os.Stat("/proc/thread-self/children"); err != nil {
			testenv.Lacks(t, "this test needs the kernel to list a process's children: %v", err)
		}
		t.Parallel()
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$", "-isolated",
			"-paddock="+*binary, fmt.Sprint("-long=", *long), fmt.Sprint("-seed=", *seed))
		cmd.SysProcAttr = attributes
		output, err := cmd.CombinedOutput()
		if t.Logf("%s", output); err == nil && strings.Contains(string(output), "--- SKIP: "+t.Name()+" ") {
			t.SkipNow()
		} else if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
			t.Errorf("with -seed=%d: %v", *seed, err)
		}
	})
}

// rounds returns the count for the form that runs.
func rounds(short, many int) int {
	if *long {
		return many
	}
	return short
}
