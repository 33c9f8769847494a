package autorun

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/policy"
)

type guarded struct {
	file
	readOnly bool
}

// autoRunFolder notes that all in dir is exempt if the user named dir.
func (s *survey) autoRunFolder(dir string) {
	if dir != s.reach.workspace && slices.Contains(s.reach.exempt, dir) {
		s.exempt = append(s.exempt, dir)
	}
}

func (s *survey) isExempt(path string) bool {
	return slices.Contains(s.reach.exempt, path) || withinAny(s.exempt, path)
}

func (s *survey) guard(f file) {
	if f.exists() {
		s.guards = append(s.guards, guarded{f, true})
	}
}

func (s *survey) finishGuards() {
	slices.SortStableFunc(s.guards, func(a, b guarded) int { return strings.Compare(a.path, b.path) })
	var identity codec
	for _, g := range s.guards {
		guard := Guard{Path: g.path, ReadOnly: g.readOnly}
		covered := slices.ContainsFunc(s.next.guards, func(other Guard) bool {
			return other == guard || other.ReadOnly && policy.Within(g.path, other.Path)
		})
		// A read-only folder would override the exemption of a file in it.
		holdsExempt := g.readOnly && slices.ContainsFunc(s.reach.exempt, func(path string) bool { return policy.Within(path, g.path) })
		if covered || holdsExempt || s.isExempt(g.path) || !s.reach.canWrite(g.path) || slices.Contains(s.reach.roots, g.path) {
			continue
		}
		s.next.guards = append(s.next.guards, guard)
		identity.text(&g.path)
		identity.number(&g.inode)
		if g.readOnly {
			identity.number(&g.changed) // an inode's number is soon used again
		}
	}
	s.next.guardsDigest = sha256.Sum256(identity.data)
}
