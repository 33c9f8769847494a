package sandbox

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/policy"
)

// planMounts turns the rules into the mounts that last as long as a holder.
func (e *holders) planMounts(c *cell, setup *holder.Setup) error {
	s := e.sandbox
	rules := s.guards.current().survey.Rules
	all := rules.All()
	// A hidden folder needs a scaffold if something in it is shown.
	scaffolds := map[string]bool{}
	for _, rule := range all {
		for above := rules.Above(rule.Path); rule.Access != policy.Hidden && above.Access == policy.Hidden; above = rules.Above(above.Path) {
			scaffolds[above.Path] = true
		}
	}
	overlays, err := e.planOverlays(c)
	if err != nil {
		return err
	}

	for _, rule := range all {
		above := rules.Above(rule.Path)
		m := holder.Mount{Path: rule.Path, Source: rule.Path, Create: above.Access == policy.Hidden || above.Origin == policy.OriginTemp}
		switch overlay, overlaid := overlays[rule.Path]; {
		case rule.Path == "/":
			setup.WritableRoot = rule.Access == policy.Writable
		case rule.Path == "/dev" || rule.Origin == policy.OriginDevice: // the holder makes these
		case rule.Access == policy.Hidden:
			if scaffolds[rule.Path] && above.Access != policy.Hidden || rule.Origin == policy.OriginSystem {
				m.Kind, m.Source = holder.MountScaffold, ""
			}
		case rule.Origin == policy.OriginTemp && rule.Path == s.layout.Temp:
			m.Kind, m.Source = holder.MountWritable, s.scratch.Temp()
		case rule.Origin == policy.OriginTemp:
			m.Kind, m.Source = holder.MountMemory, ""
		case overlaid && (rule.Origin == policy.OriginCache || rule.Origin == policy.OriginLentHome):
			m.Kind, m.Upper, m.Work, m.Layers = overlay.Kind, overlay.Upper, overlay.Work, overlay.Layers
		case rule.Access == policy.Writable && (above.Access != policy.Writable || above.Origin == policy.OriginCache || m.Create):
			// Inside another writable folder, a mount would only stop renames.
			m.Kind = holder.MountWritable
		case rule.Origin == policy.OriginHome:
			m.Kind = holder.MountView
		case m.Create && rule.Access == policy.Readable:
			m.Kind = holder.MountReadable
		}
		if m.Kind != 0 {
			setup.Mounts = append(setup.Mounts, m)
		}
	}

	c.roots = map[string]os.FileInfo{}
	for _, root := range []string{s.layout.Policy.Workspace, s.scratch.Temp()} {
		if info, err := os.Lstat(root); err == nil {
			c.roots[root] = info
		}
	}
	return nil
}

// planOverlays returns a mount for each of the user's caches: an overlay, or failing that, a read-only one.
// A home of paddock's own gets one too, since it is new for each run, and Codex syncs 70 times to set one up.
func (e *holders) planOverlays(c *cell) (map[string]holder.Mount, error) {
	l := e.sandbox.layout
	caches, ownHome := l.Overlaid, l.LentHome != "" && policy.Within(l.LentHome, e.sandbox.scratch.Root)
	if len(caches) == 0 && !ownHome {
		return nil, nil
	}
	var leaseErr error
	c.lease, leaseErr = e.sandbox.scratch.Lease()
	overlays := map[string]holder.Mount{}
	for _, cache := range caches {
		m, err := holder.Mount{Kind: holder.MountOverlay}, leaseErr
		if err == nil {
			m.Upper, m.Work, m.Layers, err = c.lease.Overlay(cache.Name)
		}
		if holder.IsShortage(err) {
			return nil, err
		} else if err != nil {
			m.Kind, c.skipped = holder.MountReadable, append(c.skipped, cache.Path)
		}
		overlays[cache.Path] = m
	}
	if ownHome && leaseErr == nil {
		if empty, work, _, err := c.lease.Overlay("home"); err == nil {
			overlays[l.LentHome] = holder.Mount{Kind: holder.MountUnsynced, Work: work, Layers: []string{empty}}
		}
	}
	return overlays, nil
}

// guardMounts lists what must be covered in place, each after the folders above it.
func (e *holders) guardMounts(state guardState) (mounts []holder.Mount) {
	rules := e.sandbox.guards.enforced(state)
	for _, dir := range pinned(rules, state) {
		mounts = append(mounts, holder.Mount{Kind: holder.GuardPin, Path: dir})
	}
	for _, rule := range rules.All() {
		above := rules.Above(rule.Path)
		switch substitute, substituted := state.survey.Substitutes[rule.Path]; {
		case above.Access == policy.Hidden || above.Origin == policy.OriginTemp:
		case substituted:
			mounts = append(mounts, holder.Mount{Kind: holder.GuardReplace, Path: rule.Path, Source: substitute.Text})
		case rule.Access == policy.Hidden:
			mounts = append(mounts, holder.Mount{Kind: holder.GuardHide, Path: rule.Path})
		case rule.Access == policy.Readable && above.Access == policy.Writable:
			mounts = append(mounts, holder.Mount{Kind: holder.GuardFreeze, Path: rule.Path})
		}
	}
	slices.SortFunc(mounts, func(a, b holder.Mount) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
	})
	return mounts
}
