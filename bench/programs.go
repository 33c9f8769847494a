//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// build compiles the package in a folder, as a release is compiled.
func build(folder, binary string) error {
	cmd := exec.Command("go", "build", "-trimpath", "-o", binary, ".")
	cmd.Dir, cmd.Env, cmd.Stderr = folder, append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("build %s (run this from paddock's bench folder): %w", folder, err)
	}
	return nil
}

// asAfterBoot drops the files at and beneath each path from the page cache, so that the first runs read them back.
// A program that has just been written lies there in larger pieces, which start up to a sixth faster and count as more memory.
func asAfterBoot(paths ...string) (err error) {
	unix.Sync()
	for _, root := range paths {
		err = errors.Join(err, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close())
		}))
	}
	return err
}
