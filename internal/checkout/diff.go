package checkout

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/paddock-run/paddock/internal/git"
)

// diff has git compare the two sides of some changes. Paths in its output start at the repository's root, as git apply wants them.
func (f folder) diff(ctx context.Context, r *record, changes []change, output io.Writer, format ...string) error {
	own := f.own(r)
	var before, after []git.TreeFile
	for _, c := range changes {
		if c.Old.exists() && !own.Has(c.Old.ID) {
			var err error
			if c.Old.ID, err = own.WriteBlob(strings.NewReader(""), 0); err != nil {
				return err
			}
		}
		if c.Old.exists() {
			before = append(before, git.TreeFile{Path: string(r.Prefix) + c.oldPath(), Mode: c.Old.Mode, ID: c.Old.ID})
		}
		if c.New.exists() {
			after = append(after, git.TreeFile{Path: string(r.Prefix + c.Path), Mode: c.New.Mode, ID: c.New.ID})
		}
	}
	old, errOld := own.WriteTree(before)
	fresh, errNew := own.WriteTree(after)
	if err := errors.Join(errOld, errNew); err != nil {
		return err
	}
	args := slices.Concat([]string{"diff-tree", "-r", "-M", "-l1000"}, format, []string{old.String(), fresh.String()})
	return f.program(r).Run(ctx, own, git.Call{Args: args, Stdout: output})
}

// measure counts the lines of each change, and joins the two halves of each rename. Without git it does neither.
func (f folder) measure(ctx context.Context, r *record) error {
	if f.program(r) != "" && countPlainly(f.own(r), r.Changes) {
		return nil
	}
	return f.measureByGit(ctx, r)
}

func (f folder) measureByGit(ctx context.Context, r *record) error {
	var counts strings.Builder
	if err := f.diff(ctx, r, r.Changes, &counts, "--numstat", "-z"); errors.Is(err, git.ErrNoProgram) {
		return nil
	} else if err != nil {
		return err
	}
	byPath := map[string]*change{}
	for i, c := range r.Changes {
		byPath[string(r.Prefix+c.Path)] = &r.Changes[i]
	}
	// A line is ADDED, REMOVED and the path. That of a rename has no path, and two follow it.
	for fields := strings.Split(counts.String(), "\x00"); len(fields) > 1; fields = fields[1:] {
		added, rest, _ := strings.Cut(fields[0], "\t")
		removed, path, _ := strings.Cut(rest, "\t")
		c := byPath[path]
		if path == "" && len(fields) > 2 && byPath[fields[1]] != nil && byPath[fields[2]] != nil {
			from := byPath[fields[1]]
			c, fields = byPath[fields[2]], fields[2:]
			c.From, c.Old, *from = from.Path, from.Old, change{}
		}
		if c == nil {
			return errors.New("git diff-tree names a file that did not change: " + path)
		}
		c.Added, _ = strconv.Atoi(added)
		c.Removed, _ = strconv.Atoi(removed)
		c.Binary = added == "-"
	}
	r.Changes = slices.DeleteFunc(r.Changes, func(c change) bool { return c.Path == "" })
	return nil
}
