package git

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/git/gittest"
)

func TestSettingsAreWhatGitLists(t *testing.T) {
	for _, c := range []struct {
		name, setup, variable string
		needsGit              bool
	}{
		{name: "every usual file", setup: `mkdir -p ~/.config/git; printf '[User]\nname = a\n[a "B"]\nbare' > ~/.config/git/config; git config user.name c`},
		{name: "another config folder", setup: `mkdir -p ../x/git; git config -f ../x/git/config a.b c`, variable: "XDG_CONFIG_HOME=$LAB/x"},
		{name: "BOM and CRLF", setup: `printf '\357\273\277[user]\r\n\r\nname = a\r\n' > ~/.gitconfig`},
		{name: "no system file", variable: "GIT_CONFIG_NOSYSTEM=1"},
		{name: "a linked work tree", setup: `git config a.b c; cd ..; mv ws main; git -C main worktree add -q ../ws`},
		{name: "an include", setup: `git config -f ~/more a.b c; git config --global Include.path more`, needsGit: true},
		{name: "an include on a condition", setup: `git config -f ~/more a.b c; git config includeIf.onbranch:main.path ~/more`, needsGit: true},
		{name: "a work tree's own", setup: `git config extensions.worktreeConfig true; git config --worktree a.b c`, needsGit: true},
		{name: "another global file", setup: `git config -f ../x a.b c`, variable: "GIT_CONFIG_GLOBAL=$LAB/x", needsGit: true},
		{name: "a tab in a value", setup: `printf '[user]\nname = a\tb\n' > ~/.gitconfig`, needsGit: true},
		{name: "a fault", setup: `echo '[' >> ~/.gitconfig`, needsGit: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			lab := gittest.New(t)
			lab.Run(".", "repo ws; cd ws\n"+c.setup)
			for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
				t.Setenv(name, "")
				_ = os.Unsetenv(name)
			}
			if name, value, ok := strings.Cut(c.variable, "="); ok {
				t.Setenv(name, strings.ReplaceAll(value, "$LAB", lab.Dir))
			}
			t.Setenv("HOME", lab.Home)
			program := Find(func(string) bool { return false })
			repo, _ := RepositoryOf(lab.Path("ws"))
			got, err := program.Settings(t.Context(), repo)
			want, wantErr := program.askSettings(t.Context(), repo)
			if !slices.Equal(got, want) || (err == nil) != (wantErr == nil) || len(want) == 0 && c.name != "a fault" {
				t.Errorf("got %v, %v\ngit lists %v, %v", got, err, want, wantErr)
			}
			if _, read := program.readSettings(repo); program.usualConfigFiles() != nil && read == c.needsGit {
				t.Errorf("read without git: %v", read)
			}
		})
	}
}
