package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/realpath"
)

// Program is the full path of git. It is empty on a machine without git.
type Program string

// ErrNoProgram is what running an empty [Program] gives.
var ErrNoProgram = errors.New("found no git on PATH, outside the folders that commands write")

// Find returns the first git on PATH that neither lies in, nor is reached through, a plantable place.
func Find(plantable func(realPath string) bool) Program {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, "git")); err == nil {
			if place, links := realpath.Trace(path); !slices.ContainsFunc(append(links, place), plantable) {
				return Program(path)
			}
		}
	}
	return ""
}

// Call is one run of git.
type Call struct {
	Args   []string
	Stdin  io.Reader
	Stdout io.Writer
	// Borrow are further object folders to read.
	Borrow []string
}

// Run runs git in a folder of paddock's own, with no settings but that folder's.
func (p Program) Run(ctx context.Context, own Own, call Call) error {
	var borrowed []string
	for _, dir := range call.Borrow {
		borrowed = append(borrowed, QuotePath(dir))
	}
	return p.run(ctx, own.Dir, call, []string{
		"GIT_DIR=" + own.Dir, "HOME=" + own.Dir, "XDG_CONFIG_HOME=" + own.Dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(borrowed, string(filepath.ListSeparator)),
	})
}

// QuotePath returns a path as git reads it in a list of object folders.
func QuotePath(path string) string {
	if !strings.ContainsAny(path, "\n\""+string(filepath.ListSeparator)) {
		return path
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

func (p Program) run(ctx context.Context, dir string, call Call, env []string) error {
	if p == "" {
		return ErrNoProgram
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, string(p), call.Args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, call.Stdin, call.Stdout, &stderr, 5*time.Second
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "GIT_") })
	cmd.Env = slices.Concat(inherited, []string{"LC_ALL=C"}, env)
	err := cmd.Run()
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("git %s: %w: %.500s", call.Args[0], err, bytes.TrimSpace(stderr.Bytes()))
}
