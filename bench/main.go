//go:build linux

// Command bench measures paddock beside a bare exec and beside its peers, in one interleaved run.
//
//	go run . [-peers DIR] [all | PART...]
//
// DIR/argv holds one file for each peer: the command line that runs shell text
// in the current folder, one word a line. The text is added as one more word.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/standin"
	"github.com/paddock-run/paddock/internal/trials"
)

// runner is a command line that takes shell text as one more argument.
type runner struct {
	name string
	argv []string
}

// bench is what every measurement needs.
type bench struct {
	root          string
	rounds        int
	bare, paddock runner
	peers         []runner
}

type part struct {
	name string
	run  func(*bench) error
}

var parts = []part{
	{"oneshot", (*bench).oneShot}, {"warm", (*bench).warm}, {"output", (*bench).output}, {"mcp", (*bench).mcp}, {"dsh", (*bench).dsh},
	{"cursor", (*bench).cursor}, {"agents", (*bench).agents}, {"broker", (*bench).broker}, {"checkout", (*bench).checkout},
	{"console", (*bench).console}, {"large", (*bench).large}, {"builds", (*bench).builds}, {"suites", (*bench).suites}, {"trials", (*bench).trials},
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "--print" {
		standin.Main(os.Args[1:])
		return
	}
	log.SetFlags(0)
	peers := flag.String("peers", "", "the folder where the peers are installed")
	binary := flag.String("paddock", "", "the paddock to measure (default: one built from the folder above)")
	rounds := flag.Int("rounds", 200, "how many times to run a short command")
	flag.Parse()
	wanted := flag.Args()
	if len(wanted) == 0 {
		wanted = []string{"oneshot", "warm", "output"}
	}
	if wanted[0] == "all" {
		wanted = nil
		for _, p := range parts {
			wanted = append(wanted, p.name)
		}
	}
	if err := measure(*binary, *peers, *rounds, wanted); err != nil {
		log.Fatal("bench: ", err)
	}
}

func measure(binary, peers string, rounds int, wanted []string) error {
	// Not in /tmp, which several of the sandboxes replace.
	root, err := os.MkdirTemp("/var/tmp", "paddock-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = exec.Command("sh", "-c", `chmod -R u+rwX "$0"; rm -rf "$0"`, root).Run() }()
	bash, err := exec.LookPath("bash")
	if err != nil {
		return err
	}
	b := &bench{
		root: root, rounds: rounds,
		bare: runner{"bare", []string{bash, "-c"}}, paddock: runner{"paddock", []string{cmp.Or(binary, filepath.Join(root, "paddock")), "exec"}},
	}
	if binary == "" {
		if err := build("../cmd/paddock", b.paddock.argv[0]); err != nil {
			return err
		}
	}
	if b.peers, err = readPeers(peers); err != nil {
		return err
	}
	node, _ := exec.LookPath("node")
	node, _ = filepath.EvalSymlinks(node)
	if err := asAfterBoot(slices.DeleteFunc([]string{b.paddock.argv[0], peers, node}, func(path string) bool { return path == "" || path == "." })...); err != nil {
		return err
	}
	for _, name := range wanted {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return fmt.Errorf("no part is called %q", name)
		}
		if err := parts[i].run(b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func readPeers(dir string) (peers []runner, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(filepath.Join(dir, "argv"))
	for _, entry := range entries {
		words, err := os.ReadFile(filepath.Join(dir, "argv", entry.Name()))
		if err != nil {
			return nil, err
		}
		if entry.Name() != "bare" {
			peers = append(peers, runner{entry.Name(), strings.Split(strings.TrimSpace(string(words)), "\n")})
		}
	}
	return peers, err
}

// site makes a scratch home and workspace, and runs setup in it.
func (b *bench) site(setup string) (*trials.Site, error) {
	root, err := os.MkdirTemp(b.root, "")
	if err != nil {
		return nil, err
	}
	site, err := trials.NewSite(root)
	if err != nil {
		return nil, err
	}
	if output, err := site.Shell(b.bare.argv, site.Workspace, "set -e\n"+setup); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	return site, nil
}

func (r runner) command(site *trials.Site, text string) *exec.Cmd {
	cmd := exec.Command(r.argv[0], slices.Concat(r.argv[1:], []string{text})...)
	cmd.Dir, cmd.Env = site.Workspace, site.Env
	return cmd
}
