//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/internal/trials"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

// scenes are the surroundings in which calls are timed.
var scenes = []struct{ name, setup string }{
	{"an empty home and a small repository", "git init -q; echo x > file; git add .; git commit -qm first; sleep 1"},
	{"a home with secrets and four caches, and a repository of 50,000 files", `
		for dir in $(seq 500); do mkdir -p src/$dir; (cd src/$dir; touch $(seq 100)); done
		mkdir .vscode .claude; echo '{}' > .vscode/settings.json; echo '{"hooks": {}}' > .claude/settings.json
		git init -q; git add .; git -c gc.auto=0 commit -qm first
		cd; mkdir -p .ssh .aws .gnupg .config/gh .cache/go-build go/pkg/mod .npm/_cacache .cargo/{bin,registry}
		touch .ssh/id .aws/credentials .bashrc .profile .bash_history .netrc .cargo/credentials.toml
		for cache in .cache/go-build go/pkg/mod .npm/_cacache .cargo/registry; do (cd $cache; touch $(seq 1000)); done
		echo '//registry.example.org/:_authToken=x' > .npmrc; git config --global user.name Test; sync; sleep 1`},
}

func (b *bench) oneShot() error {
	floor := runner{"floor", append([]string{filepath.Join(b.root, "floor")}, b.bare.argv...)}
	if err := errors.Join(build("floor", floor.argv[0]), asAfterBoot(floor.argv[0])); err != nil {
		return err
	}
	for _, scene := range scenes {
		site, err := b.site(scene.setup)
		if err != nil {
			return err
		}
		var entrants []*entrant
		for _, r := range slices.Concat([]runner{b.bare, b.paddock, floor}, b.peers) {
			entrants = append(entrants, &entrant{name: r.name, run: func() error {
				_, err := r.command(site, "true").Output()
				return err
			}})
		}
		const warmUp = 5
		if err := race(warmUp, b.rounds, entrants); err != nil {
			return err
		}
		if err := b.checkRecorded(site, warmUp+b.rounds); err != nil {
			return err
		}
		printTimes("One-shot `true`, in "+scene.name, entrants[1], entrants)
	}
	return nil
}

// checkRecorded makes sure that the times are those of paddock with recording on.
func (b *bench) checkRecorded(site *trials.Site, want int) error {
	runs, err := site.Shell([]string{b.paddock.argv[0], "runs", "--outcome=ok"}, site.Workspace, "--json")
	if got := strings.Count(runs, `"id"`); err != nil || got != want {
		return errors.Join(fmt.Errorf("%d runs are recorded, not %d", got, want), err)
	}
	return nil
}

func (b *bench) warm() error {
	for _, scene := range scenes {
		site, err := b.site(scene.setup)
		if err != nil {
			return err
		}
		if err := b.warmAt(site, scene.name); err != nil {
			return err
		}
	}
	return nil
}

// setEnvironment makes this process's environment the given one, and returns the old.
func setEnvironment(environ []string) []string {
	old := os.Environ()
	os.Clearenv()
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
	return old
}

func (b *bench) warmAt(site *trials.Site, scene string) error {
	defer setEnvironment(setEnvironment(site.Env))
	p := policy.Policy{Workspace: site.Workspace}
	library, err := shell.Open(p)
	if err != nil {
		return err
	}
	defer library.Close()
	recorded, err := run.Open(config.Settings{Policy: p})
	if err != nil {
		return err
	}
	defer recorded.Close()

	command := shell.Command{Text: "true"}
	check := func(result shell.Result, err error) error {
		if err == nil && !result.OK() {
			return fmt.Errorf("%+v", result)
		}
		return err
	}
	// A turn is many calls, so that the work that recording puts off falls on its own entrant.
	const turn, warmUp = 20, 2
	repeat := func(call func() error) func() error {
		return func() (err error) {
			for i := 0; i < turn && err == nil; i++ {
				err = call()
			}
			return err
		}
	}
	entrants := []*entrant{
		{name: "bare", run: repeat(func() error {
			_, err := b.bare.command(site, command.Text).Output()
			return err
		})},
		{name: "Session.Run", run: repeat(func() error { return check(library.Run(context.Background(), command)) })},
		{name: "Session.Run, recorded", run: repeat(func() error {
			result, err := recorded.Run(context.Background(), command)
			return check(result.Result, err)
		})},
	}
	if err := race(warmUp, b.rounds, entrants); err != nil {
		return err
	}
	if err := errors.Join(recorded.Close(), b.checkRecorded(site, turn*(warmUp+b.rounds))); err != nil {
		return err
	}
	for _, e := range entrants {
		for i := range e.times {
			e.times[i] /= turn
		}
	}
	printTimes("Warm `true`, in "+scene, entrants[0], entrants)
	return nil
}
