// Package realpath resolves paths that may not exist, and tells which links they lead through.
package realpath

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	// maxLinks is above every kernel's own limit, so that what a program can follow, Walk can.
	maxLinks = 64
)

// Of returns the absolute path with its symbolic links resolved. What does not exist is kept as it is written.
func Of(path string) string {
	resolved, _ := Trace(path)
	return resolved
}

// Trace is [Of], and also returns the real place of each link that was followed.
func Trace(path string) (resolved string, links []string) { return trace(path, Readlink) }

// Tracer returns a [Trace] for many paths at one moment. It looks at each step that they share once.
func Tracer() func(path string) (resolved string, links []string) {
	targets := map[string]string{} // no link has an empty target
	readlink := func(step string) (string, bool) {
		target, known := targets[step]
		if !known {
			target, _ = Readlink(step)
			targets[step] = target
		}
		return target, target != ""
	}
	return func(path string) (string, []string) { return trace(path, readlink) }
}

func trace(path string, readlink func(step string) (target string, isLink bool)) (resolved string, links []string) {
	if !filepath.IsAbs(path) {
		cwd, _ := os.Getwd()
		path = Join(cwd, path)
	}
	if hasNoLinks(path) {
		return filepath.Clean(path), nil
	}
	resolved, err := Walk(path, func(step string) (string, bool) {
		target, isLink := readlink(step)
		if isLink {
			links = append(links, step)
		}
		return target, isLink
	})
	if err != nil {
		return filepath.Clean(path), links // a cycle, which nothing can open
	}
	return canonical(resolved), links
}

// Join returns path as seen from the folder base. Unlike [filepath.Join] it
// keeps "..", whose meaning depends on the links before it.
func Join(base, path string) string {
	path = filepath.FromSlash(path)
	switch {
	case filepath.IsAbs(path):
		return path
	case strings.HasPrefix(path, separator):
		return filepath.VolumeName(base) + path
	}
	return strings.TrimSuffix(base, separator) + separator + path
}

// Walk returns the real path for an absolute one, which need not exist. It
// calls readlink with the real path of each step, so the caller sees every link
// that the answer depends on.
func Walk(path string, readlink func(step string) (target string, isLink bool)) (string, error) {
	resolved, rest := splitVolume(filepath.FromSlash(path))
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		switch name {
		case "", ".":
			continue
		case "..":
			resolved = filepath.Dir(resolved)
			continue
		}
		step := Join(resolved, name)
		target, isLink := readlink(step)
		if !isLink {
			resolved = step
			continue
		}
		if links++; links > maxLinks {
			return "", fmt.Errorf("%s leads through too many links", path)
		}
		resolved, rest = splitVolume(Join(resolved, target) + separator + rest)
	}
	return resolved, nil
}

func splitVolume(path string) (top, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, path[len(volume):]
}

// Readlink is the plain readlink for [Walk].
func Readlink(path string) (target string, isLink bool) {
	target, err := os.Readlink(path)
	return target, err == nil
}

// Existing returns path, or else the nearest folder above it that exists.
func Existing(path string) string {
	for {
		if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
			return path
		}
		path = filepath.Dir(path)
	}
}
