package autorun

import (
	"path/filepath"
	"slices"

	"github.com/paddock-run/paddock/internal/git"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/policy"
)

// repository is a git folder: a repository's main one, or a linked work tree's.
type repository struct {
	dir string
	// shared is the config that the repository's work trees have in common; config adds this one's own.
	shared, config gitConfig
	own            bool
}

func (s *survey) gitDir(found file, in scope) *repository {
	dir := found.path
	if repo := s.repos[dir]; repo != nil || !found.mode.IsDir() {
		return repo
	}
	repo := &repository{dir: dir}
	s.repos[dir] = repo
	// The key differs from a site's, since a site can become a git folder.
	key := dir + separator
	if s.previous.knows(key) {
		in.origin = familiar
	}
	s.next.records[key] = record{}
	s.autoRunFolder(dir)

	if main := s.commonDir(dir, in); main != nil {
		repo.shared, repo.own = main.shared, main.own
	} else {
		repo.shared = s.userConfig.clone()
		repo.own = s.config(filepath.Join(dir, "config"), dir, in, &repo.shared, 0).own
		s.hooks(filepath.Join(dir, "hooks"), in, repo.own && in.primary)
	}
	repo.config = repo.shared.clone()
	s.config(filepath.Join(dir, "config.worktree"), dir, in, &repo.config, 0)
	if repo.own && in.primary {
		s.guards = append(s.guards, guarded{file: found})
	}
	// Hooks run in the git folder itself if the repository is bare, or is being pushed to.
	for _, path := range repo.config.hooksPaths {
		s.hooks(realpath.Join(dir, path), in, false)
	}
	s.rebase(dir, in)
	s.linkedWorkTrees(repo, in)
	s.modules(s.findIn(dir, "modules"), in)
	if tree := repo.config.workTree; tree != "" {
		s.workTree(s.find(tree).path, repo, in)
	}
	return repo
}

// commonDir follows the commondir file, with which a git folder takes its config and hooks from another.
func (s *survey) commonDir(dir string, in scope) *repository {
	path := filepath.Join(dir, "commondir")
	pointer := s.find(path)
	var common file
	runs := s.inspect(pointer, func(content []byte) ([]digest, error) {
		if len(content) == 0 {
			return nil, nil
		}
		common = s.findIn(dir, git.ParsePath(content))
		if shared, ok := git.SharedDir(dir); ok && common.path == shared {
			return nil, nil
		}
		return []digest{digestOf("commondir", path, common.path)}, nil
	})
	if v := s.vet(path, pointer, in, runs, remedy{}); len(v.refused) > 0 || common.path == dir {
		return nil
	}
	if in.primary && !policy.Within(common.path, s.reach.workspace) && common.exists() {
		s.guardCheckout(common.path)
	}
	return s.gitDir(common, in)
}

func (s *survey) linkedWorkTrees(main *repository, in scope) {
	folder := s.findIn(main.dir, "worktrees")
	for _, name := range s.list(folder) {
		dir := s.findIn(folder.path, name)
		if !dir.mode.IsDir() {
			continue
		}
		backLink := s.findIn(dir.path, "gitdir")
		var tree file
		if content, err := git.ReadFile(backLink.path); err == nil && len(content) > 0 {
			tree = s.find(filepath.Dir(realpath.Join(dir.path, git.ParsePath(content))))
		}
		// One that lies in a writable root, or is gone, must stay open to git worktree remove and prune.
		elsewhere := tree.exists() && !s.reach.canWrite(tree.path)
		guarded := in.primary && main.own && (elsewhere || tree.path == s.reach.workspace)
		s.gitDir(dir, scope{in.origin, guarded})
		if guarded {
			s.guard(backLink)
			s.guard(s.findIn(dir.path, "commondir"))
		}
		if guarded && elsewhere {
			s.guardCheckout(dir.path)
		}
		if tree.exists() && policy.Within(tree.path, s.reach.workspace) {
			s.linkedTrees = append(s.linkedTrees, tree.path)
		}
	}
}

// guardCheckout guards the state of another work tree. Its folder stays writable, for the locks that git gc takes.
func (s *survey) guardCheckout(dir string) {
	s.guard(s.findIn(dir, "HEAD"))
	s.guard(s.findIn(dir, "index"))
}

// modules surveys the git folders of submodules, whose names may have slashes.
func (s *survey) modules(folder file, in scope) {
	if !s.reach.canWrite(folder.path) {
		return
	}
	for _, name := range s.list(folder) {
		dir := s.findIn(folder.path, name)
		if !dir.mode.IsDir() {
			continue
		}
		isGitDir := slices.ContainsFunc([]string{"HEAD", "config"}, func(name string) bool {
			found := s.findIn(dir.path, name)
			return found.exists() && !found.mode.IsDir()
		})
		if isGitDir {
			s.gitDir(dir, in)
		} else if len(dir.links) == 0 && len(folder.links) == 0 {
			s.modules(dir, in)
		}
	}
}
