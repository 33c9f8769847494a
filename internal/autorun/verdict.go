package autorun

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/paddock-run/paddock/internal/git"
)

// judge says what a file's content runs.
type judge func(content []byte) (runs []digest, err error)

// inspect returns what a file runs. One that cannot be read or understood counts as running.
func (s *survey) inspect(f file, runsOf judge) []digest {
	switch {
	case f.path == "" && len(f.links) > 0:
		return opaque(s.lstat(f.links[0]))
	case !f.exists() || f.mode.IsDir():
		return nil
	case !f.mode.IsRegular():
		return opaque(f.stamp)
	}
	// A command that has mapped the file into memory can write it again under the same stamp.
	s.racy = s.racy || s.phase == busy && f.changedSince(s.ledger.latest().start)
	content, readErr := git.ReadFile(f.path)
	if errors.Is(readErr, fs.ErrPermission) && s.unlocker.open(f.path) {
		content, readErr = git.ReadFile(f.path)
	}
	if errors.Is(readErr, fs.ErrNotExist) {
		return nil
	}
	runs, err := runsOf(content)
	if readErr != nil || err != nil {
		return append(runs, opaque(f.stamp)...)
	}
	return runs
}

// verdict is a survey's judgement of one auto-run file.
type verdict struct {
	record
	// refused are the things it runs that a command put there.
	refused map[digest]bool
}

// vet judges the file that is looked for at path, and lists it to be held if a command made it run something.
func (s *survey) vet(path string, f file, in scope, runs []digest, how remedy) (v verdict) {
	s.sought = append(s.sought, sought{path, f})
	if !f.exists() && len(f.links) == 0 {
		return v
	}
	before, seen := s.previous.records[path]
	usersWork := s.isUsersWork(f, in.origin)
	v.record = record{own: before.own || !seen && usersWork, primary: in.primary || s.next.records[path].primary}
	target, canHold := s.holdTarget(f)
	allowedBefore := setOf(before.allowed)
	for _, one := range runs {
		switch {
		case allowedBefore[one] || s.usersOwn[one]:
		case usersWork || in.origin == discovered && s.moved[one]:
			v.own = true
		case !canHold:
			continue // out of this session's reach, but perhaps not of another's
		case s.isExempt(path) || s.isExempt(f.path) || s.wasExcused(one):
			one = excused(one)
		default:
			if v.refused == nil {
				v.refused = map[digest]bool{}
			}
			v.refused[one] = true
			continue
		}
		v.allowed = append(v.allowed, one)
	}
	s.next.records[path] = v.record
	if len(v.refused) > 0 && !slices.ContainsFunc(s.planted, func(p planted) bool { return p.path == target }) {
		s.planted = append(s.planted, planted{path: target, refused: v.refused, remedy: how})
	}
	return v
}

// excused is how a thing is recorded that only an exemption allows. Any paddock's command
// may have written it, so one without that exemption must not take it as allowed.
func excused(one digest) digest { return digestOf("excused", string(one[:])) }

// wasExcused reports whether a thing was excused before this process's commands began, or by its own exemptions.
func (s *survey) wasExcused(one digest) bool {
	if s.excuses == nil {
		var all []digest
		for _, known := range s.atJoin {
			all = append(all, known.allowed...)
		}
		for path, known := range s.previous.records {
			if s.isExempt(path) {
				all = append(all, known.allowed...)
			}
		}
		s.excuses = setOf(all)
	}
	return s.excuses[excused(one)]
}

// deservesGuard is false for what commands made, and for harmless files of nested folders, which must stay removable.
func (v verdict) deservesGuard() bool { return v.own && (v.primary || len(v.allowed) > 0) }

func (s *survey) isUsersWork(f file, from origin) bool {
	switch {
	case from == redirected:
		return false
	case from == familiar && s.phase != recovering:
		return s.phase == idle
	}
	return s.ledger.isUsers(f.stamp) && !slices.ContainsFunc(f.links, s.isCommandsWork)
}

func (s *survey) isCommandsWork(path string) bool { return !s.ledger.isUsers(s.lstat(path)) }

// holdTarget returns what to rename so that the file is no longer found. A
// command's link comes first, because the file behind it may be the user's.
func (s *survey) holdTarget(f file) (path string, ok bool) {
	if i := slices.IndexFunc(f.links, s.isCommandsWork); i >= 0 {
		return f.links[i], true
	}
	if f.exists() && !f.mode.IsDir() && s.reach.canWrite(f.path) {
		return f.path, true
	}
	if len(f.links) > 0 {
		return f.links[0], true
	}
	return "", false
}

func setOf(digests []digest) map[digest]bool {
	set := make(map[digest]bool, len(digests))
	for _, one := range digests {
		set[one] = true
	}
	return set
}
