package autorun

import (
	"slices"

	"github.com/paddock-run/paddock/internal/git"
)

// maxNested bounds the nested sites that are remembered.
const maxNested = 256

// phase says who can have made the changes since the previous survey.
type phase int

const (
	busy       phase = iota // a command
	idle                    // only the user
	recovering              // either: the ledger decides
)

// origin says how a survey came to a place.
type origin int

const (
	familiar   origin = iota // the previous survey saw it, so the phase decides whose a change is
	discovered               // it is new to paddock, so the ledger decides
	redirected               // it is new, and a command made the link to it: nothing in it is the user's
)

// scope is what a file's place says about it.
type scope struct {
	origin origin
	// primary is true for a writable root's own settings and repository, and its submodules.
	primary bool
}

// survey reads every known place once, and judges what it finds.
type survey struct {
	view
	previous *state
	next     state
	ledger   *ledger
	phase    phase
	// atJoin is [Watcher.atJoin], and excuses are those of [excused] that hold here, once they are needed.
	atJoin  map[string]record
	excuses map[digest]bool
	// usersOwn is what runs in the workspace already. A copy, as in a new work tree, adds nothing.
	usersOwn map[digest]bool
	// moved is what the user's files in nested folders ran, if they are gone. They may turn up under a new name.
	moved map[digest]bool
	// exempt are the user's exempt paths that proved to be auto-run folders.
	exempt     []string
	userConfig gitConfig
	sites      map[string]bool
	repos      map[string]*repository
	// linkedTrees are the linked work trees inside the workspace.
	linkedTrees []string
	guards      []guarded
	planted     []planted
	// sought and hookDirs are where files and hooks were looked for, whether they are there or not.
	sought   []sought
	hookDirs []file
}

func newSurvey(r *reach, previous *state, l *ledger, now phase) *survey {
	s := &survey{
		view: newView(r), previous: previous, ledger: l, phase: now,
		next:     state{options: r.digest, records: map[string]record{}, indexes: map[string]parsedIndex{}, topFolders: previous.topFolders},
		usersOwn: map[digest]bool{}, moved: map[digest]bool{}, sites: map[string]bool{}, repos: map[string]*repository{},
	}
	for path, known := range previous.records {
		var gone bool
		if !known.primary && len(known.allowed) > 0 {
			now, _ := lstat(path)
			gone = !now.exists()
		}
		for _, allowed := range known.allowed {
			s.usersOwn[allowed] = s.usersOwn[allowed] || known.primary
			s.moved[allowed] = s.moved[allowed] || gone
		}
	}
	return s
}

func (s *survey) run(workdirs, found []string) state {
	s.readUserConfig()
	s.site(s.reach.workspace, true)
	if !s.has(s.reach.workspace, ".git") {
		// The repository around the workspace may keep hooks or includes in it.
		if enclosing, ok := git.WorkTree(s.reach.workspace); ok {
			s.site(enclosing, true)
		}
	}
	for _, dir := range s.reach.gitDirs {
		s.gitDir(s.find(dir), scope{discovered, true})
	}
	for _, dir := range s.reach.writable {
		s.site(dir, true)
	}
	for _, dir := range slices.Concat(s.previous.nested, found, workdirs, s.linkedTrees) {
		if !slices.Contains(s.next.nested, dir) && (s.isSite(dir) || slices.Contains(workdirs, dir)) && s.site(dir, false) {
			s.next.nested = append(s.next.nested, dir)
		}
	}
	s.next.nested = lastOf(s.next.nested, maxNested)
	s.next.stamps, s.next.racy, s.next.pending = s.stamps, s.racy, len(s.planted) > 0
	s.finishGuards()
	return s.next
}
