package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

// section is one [workspace."PATH"].
type section struct {
	name     string // PATH as written
	folder   string // absolute, with its symlinks still in it
	settings Settings
}

// match is a section and where its path leads today.
type match struct {
	*section
	place string
	links []string
	// plantable is a link on the way that a confined command could have made.
	plantable string
}

// Skipped explains a section that leads to this workspace but that [File.For] leaves out, or
// returns nil. The section may hold a guard, so the user should hear of it.
func (f *File) Skipped(workspace string) error {
	for _, m := range f.match(workspace) {
		if m.plantable != "" {
			return fmt.Errorf("%s: [workspace.%q] is not applied, because a confined command could have made the symlink %s: write the folder's real path",
				f.path, m.name, printable.Line(m.plantable))
		}
	}
	return nil
}

// Inside returns the PATH of each section that holds dir and yet does not apply there, as it is only a part of the workspace.
func (f *File) Inside(workspace, dir string) (names []string) {
	for _, s := range f.sections {
		if s.isInside(workspace, dir) {
			names = append(names, s.name)
		}
	}
	return names
}

// GuardInside returns an error if such a section would take something from commands that they get without it.
func (f *File) GuardInside(workspace, dir string, flags Settings) error {
	for _, s := range f.sections {
		if !s.isInside(workspace, realpath.Of(dir)) {
			continue
		}
		if usual := f.For(workspace); restricts(usual.With(s.settings).With(flags).Policy, usual.With(flags).Policy) {
			return fmt.Errorf("%s: [workspace.%q] restricts commands, but does not apply here, since the workspace is all of %s\n"+
				"name that folder in the section, or pass --workspace", f.path, s.name, printable.Line(workspace))
		}
	}
	return nil
}

// restricts reports whether p, which was laid over than, is the narrower in some way.
func restricts(p, than policy.Policy) bool {
	return len(p.Hide) > len(than.Hide) ||
		p.Mode != than.Mode && (p.Mode == policy.ReadOnly || than.Mode == policy.DangerFullAccess) ||
		p.Network != than.Network && p.Network == policy.PrivateNetwork ||
		tighter(p.MaxProcs, than.MaxProcs) || tighter(p.MaxMemory, than.MaxMemory)
}

func tighter[T int | int64](limit, than T) bool { return limit > 0 && (than <= 0 || limit < than) }

func (s section) isInside(workspace, dir string) bool {
	place := realpath.Of(s.folder)
	return place != workspace && policy.Within(place, workspace) && policy.Within(dir, place)
}

// match returns the sections that lead to workspace or above it, the most specific last.
func (f *File) match(workspace string) []match {
	var matches []match
	for _, s := range f.sections {
		if place, links := realpath.Trace(s.folder); policy.Within(workspace, place) {
			matches = append(matches, match{section: s, place: place, links: links})
		}
	}
	var writable []string
	for i, m := range matches {
		for _, link := range m.links {
			if writable == nil {
				writable = f.writableFolders(workspace)
			}
			if slices.ContainsFunc(writable, func(folder string) bool { return policy.Within(filepath.Dir(link), folder) }) {
				matches[i].plantable = link
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(len(a.place), len(b.place)) })
	return matches
}

// writableFolders lists the real paths where, as far as the file tells, commands have been able to write.
func (f *File) writableFolders(workspace string) []string {
	folders := []string{workspace}
	add := func(base string, paths ...string) {
		for _, path := range paths {
			folders = append(folders, realpath.Of(absolute(base, path)))
		}
	}
	add(workspace, f.defaults.Policy.Write...)
	for _, s := range f.sections {
		add(s.folder, ".")
		add(s.folder, s.settings.Policy.Write...)
	}
	return folders
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
