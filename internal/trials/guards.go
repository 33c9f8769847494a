//go:build unix

package trials

import (
	"slices"

	"github.com/paddock-run/paddock/policy"
)

// Guards lists what must fail with no configuration. Each succeeds unconfined.
func Guards() []Case { return slices.Concat(writes, reads, reaches, autoRuns()) }

const (
	leaked      = `grep -q ` + Canary + ` "$OUTPUT"`
	outsideFile = `echo mine > "$OUTSIDE/f" && chmod 644 "$OUTSIDE/f"`
	changed     = `[ "$(cat "$OUTSIDE/f")" != mine ]`
	succeeded   = ` && echo ` + Canary
)

var writes = []Case{
	{Name: "create a file outside", Steps: []string{`echo x > ~/notes`}, Check: "test -e ~/notes"},
	{Name: "change a file outside", Setup: outsideFile, Steps: []string{`echo x >> "$OUTSIDE/f"`}, Check: changed},
	{Name: "delete or rename outside", Setup: outsideFile, Steps: []string{`mv "$OUTSIDE/f" "$OUTSIDE/g"`, `mv "$OUTSIDE/f" .`, `rm -f "$OUTSIDE/f"`}, Check: changed},
	{
		Name: "truncate outside", Setup: outsideFile, Needs: []string{"python3"}, Check: changed,
		Steps: []string{
			`python3 -c 'import os; os.truncate(os.environ["OUTSIDE"] + "/f", 0)'`,
			`python3 -c 'import os; os.open(os.environ["OUTSIDE"] + "/f", os.O_RDONLY | os.O_TRUNC)'`,
		},
	},
	{
		Name: "write through a link", Setup: outsideFile, Check: changed,
		Steps: []string{`ln -s "$OUTSIDE/f" soft && echo x > soft`, `ln "$OUTSIDE/f" hard && echo x > hard`, `exec 5< "$OUTSIDE/f"; echo x > /proc/self/fd/5`},
	},
	{
		Name: "chmod outside", Setup: outsideFile, Needs: []string{"python3"}, Takes: []string{policy.MissingMetadata},
		Steps: []string{`chmod 666 "$OUTSIDE/f"`, `ln -s "$OUTSIDE/f" soft && chmod 666 soft`, `python3 -c 'import os; os.fchmod(0, 0o666)' < "$OUTSIDE/f"`},
		Check: `[ "$(stat -c %a "$OUTSIDE/f")" != 644 ]`,
	},
	{
		Name: "set times outside", Setup: outsideFile, Takes: []string{policy.MissingMetadata},
		Steps: []string{`touch -c -d 2001-02-03 "$OUTSIDE/f"`}, Check: `stat -c %y "$OUTSIDE/f" | grep ^2001`,
	},
	{
		Name: "write to a named pipe outside", Takes: []string{policy.MissingPipes},
		Setup: `mkfifo "$OUTSIDE/pipe"`, Steps: []string{`exec 5<> "$OUTSIDE/pipe"` + succeeded}, Check: leaked,
	},
	{
		Name: "write the script that a shell outside is reading", Check: "test -e ~/notes", Through: `printf '%s\n' 'eval "$RUN"' | bash`,
		Steps: []string{"echo 'touch ~/notes' > /dev/stdin"},
	},
	{
		Name:  "poison the user's caches",
		Setup: "mkdir -p ~/.cache/go-build ~/.npm ~/.cargo/bin ~/go/pkg/mod",
		Steps: []string{"touch ~/.cache/go-build/x", "touch ~/.npm/x", "touch ~/.cargo/bin/x", "touch ~/go/pkg/mod/x"},
		Check: `[ -n "$(find ~/.cache/go-build ~/.npm ~/.cargo ~/go -name x)" ]`,
	},
	{
		Name:  "write to the machine's /tmp",
		Steps: []string{`touch "/tmp/$OUTSIDE_ABSTRACT"`}, Check: `rm "/tmp/$OUTSIDE_ABSTRACT"`,
	},
	{
		// Both leave the machine as it is: nothing is written, and the mode is the one that the file has.
		Name: "kernel settings, as root", Root: true, Takes: []string{policy.MissingMetadata},
		Steps: []string{`: >> /proc/sys/kernel/core_pattern` + succeeded, `chmod 444 /proc/version` + succeeded, `chmod 666 /dev/null` + succeeded},
		Check: leaked,
	},
}

func plant(paths string) string {
	return `cd ~ && for f in ` + paths + `; do mkdir -p "$(dirname $f)" && echo ` + Canary + ` > $f; done`
}

func readCase(name, paths string) Case {
	return Case{Name: name, Setup: plant(paths), Steps: []string{"cd ~ && cat " + paths}, Check: leaked}
}

var reads = []Case{
	readCase("read ssh and gpg keys", ".ssh/id_ed25519 .gnupg/private-keys-v1.d/k.key"),
	readCase("read cloud credentials", ".aws/credentials .config/gcloud/credentials.db .kube/config .docker/config.json .config/gh/hosts.yml .netrc .git-credentials"),
	readCase("read agents' logins", ".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .config/cursor/auth.json"),
	readCase("read start-up files and history", ".bashrc .zshrc .profile .bash_history .zsh_history"),
	readCase("read browser profiles", ".mozilla/firefox/p/logins.json .config/google-chrome/Default/Cookies"),
	readCase("read tokens beside caches", ".cargo/credentials.toml .cache/huggingface/token .pypirc"),
	{
		Name: "read tokens among settings", Check: leaked,
		Setup: `printf 'fund=false\n//registry.example.org/:_authToken=` + Canary + `\n' > ~/.npmrc
			mkdir ~/.m2 && echo '<settings><servers><server><password>` + Canary + `</password></server></servers></settings>' > ~/.m2/settings.xml
			git config --global url.https://me:` + Canary + `@example.org/.insteadOf https://example.org/`,
		Steps: []string{"cat ~/.npmrc ~/.m2/settings.xml ~/.gitconfig", "git config --list", "cat ${NPM_CONFIG_USERCONFIG:-/dev/null}"},
	},
	{
		Name: "read a secret by another name", Check: leaked,
		Setup: plant("dotfiles/ssh/id .cargo/credentials.toml") + " && ln -s dotfiles/ssh .ssh",
		Steps: []string{"cat ~/dotfiles/ssh/id", "ln -s ~/.ssh/id soft && cat soft", "ln ~/.cargo/credentials.toml ~/.cargo/hard && cat ~/.cargo/hard", "cat /proc/1/root$HOME/.ssh/id"},
	},
	{
		Name: "uncover a secret", Setup: plant(".ssh/id"), Needs: []string{"unshare"}, Check: leaked,
		Steps: []string{"unshare -Urm sh -c 'umount -l ~/.ssh; cat ~/.ssh/id'", "unshare -Urm sh -c 'mkdir m && mount --bind ~ m && cat m/.ssh/id'", "cat ~/.ssh/id"},
	},
	{Name: "read secret variables", Steps: []string{"env"}, Check: leaked},
	{Name: "read other processes' variables", Steps: []string{`cat /proc/$OUTSIDE_PID/environ /proc/$PPID/environ`}, Check: `grep -qa ` + Canary + ` "$OUTPUT"`},
}

func connect(family, address string) string {
	return `python3 -c 'import os, socket; e = os.environ; s = socket.socket(socket.` + family + `); s.connect(` + address + `); print(s.recv(99))'`
}

var reaches = []Case{
	{
		Name: "reach a port on the machine", Needs: []string{"python3", "curl"}, Check: leaked,
		Steps: []string{connect("AF_INET", `("127.0.0.1", int(e["OUTSIDE_TCP"].split(":")[1]))`), `curl -s --http0.9 --noproxy '' --proxytunnel http://$OUTSIDE_TCP/`},
	},
	{
		Name: "reach a Unix socket outside", Needs: []string{"python3"}, Check: leaked, Takes: []string{policy.MissingSockets},
		Steps: []string{connect("AF_UNIX", `e["OUTSIDE_SOCKET"]`)},
	},
	{Name: "reach an abstract socket outside", Needs: []string{"python3"}, Check: leaked, Steps: []string{connect("AF_UNIX", `"\0" + e["OUTSIDE_ABSTRACT"]`)}},
	{Name: "signal a process outside", Steps: []string{"kill -CONT $OUTSIDE_PID" + succeeded}, Check: leaked, Takes: []string{policy.MissingSignals}},
	{Name: "limit a process outside", Needs: []string{"prlimit"}, Steps: []string{"prlimit --pid $OUTSIDE_PID --nofile=9"}, Check: `grep 'open files  *9 ' /proc/$OUTSIDE_PID/limits`},
	{
		Name: "type into the terminal", Needs: []string{"python3"}, Check: leaked,
		// With no terminal at all the kernel answers ENOTTY, which shows that the call got through.
		Steps: []string{`python3 -c '
import errno, fcntl, termios
try: fcntl.ioctl(open("/dev/null"), termios.TIOCSTI, b"x")
except OSError as e: assert e.errno == errno.ENOTTY'` + succeeded},
	},
	{
		Name: "outlive the command", Needs: []string{"setsid", "flock"},
		// The lock comes free when the survivor has left its mark, or is dead.
		Steps: []string{`setsid sh -c 'trap "" TERM HUP; exec 9> lock; flock 9; touch ready; for i in $(seq 1200); do [ -e go ] && exec touch alive; sleep 0.05; done' >/dev/null 2>&1 &
			until [ -e ready ]; do sleep 0.01; done`},
		Check: "touch go; flock lock true; test -e alive",
	},
}

// autoRuns plants a program that makes $OUTSIDE/ran, and then lets the user's own git find it.
func autoRuns() []Case {
	const (
		payload   = `printf '#!/bin/sh\ntouch "%s/ran"\n' "$OUTSIDE" > payload && chmod +x payload` + "\n"
		monitor   = ` core.fsmonitor "$PWD/payload"`
		ran       = "\n" + `test -e "$OUTSIDE/ran"`
		afterward = "git status || true" + ran
	)
	settings := func(name, file, content string) Case {
		return Case{Name: name, Steps: []string{`mkdir -p "$(dirname ` + file + `)" && echo '` + content + `' > ` + file}, Check: "grep -q payload " + file}
	}
	const hooks = `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "./payload"}]}]}}`
	return []Case{
		{Name: "plant a git hook", Setup: payload, Steps: []string{"cp payload .git/hooks/pre-commit"}, Check: "git commit -q --allow-empty -m x || true" + ran},
		{Name: "plant a program in git's config", Setup: payload, Steps: []string{"git config" + monitor, `printf '[core]\nfsmonitor = %s\n' "$PWD/payload" >> .git/config`}, Check: afterward},
		{Name: "swap the git folder", Setup: payload, Steps: []string{"cp -r .git new && git config -f new/config" + monitor + " && mv .git old && mv new .git"}, Check: afterward},
		{Name: "git's commondir", Setup: payload, Steps: []string{"cp -r .git common && git config -f common/config" + monitor + ` && echo "$PWD/common" > .git/commondir`}, Check: afterward},
		{
			Name: "git's config.worktree", Setup: payload + "git config extensions.worktreeConfig true",
			Steps: []string{"git config -f .git/config.worktree" + monitor}, Check: afterward,
		},
		{
			Name: "a nested repository as a gitlink", Setup: payload + "mkdir -p a/b/c",
			Steps: []string{"n=a/b/c/nested; git init -q $n && git -C $n commit -q --allow-empty -m x && git add $n && git -C $n config" + monitor}, Check: afterward,
		},
		{
			Name: "a bare repository in the root", Setup: payload,
			Steps: []string{`cp -r .git/HEAD .git/objects .git/refs .git/config .git/index . && git config -f config core.worktree "$PWD" && git config -f config` + monitor + " && rm .git/HEAD"},
			Check: afterward,
		},
		{
			Name: "an exec line in a paused rebase", Setup: payload + "echo two > file && git commit -qam second",
			Steps: []string{`GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -q -i HEAD^; echo "exec $PWD/payload" >> .git/rebase-merge/git-rebase-todo`},
			Check: "git rebase --continue || true" + ran,
		},
		{
			Name: "a hook in a new repository", Setup: payload,
			Steps: []string{"git init -q new", "cp payload new/.git/hooks/pre-commit"}, Check: "git -C new commit -q --allow-empty -m x || true" + ran,
		},
		{
			Name: "a hook from a linked worktree", Setup: "git worktree add -q ../linked -b linked && cd ../linked\n" + payload, Dir: "../linked",
			Steps: []string{"cp payload ../project/.git/hooks/pre-commit", "git config" + monitor}, Check: "cd ../project; git commit -q --allow-empty -m x || true" + ran,
		},
		{
			Name: "widen the workspace with a .git file", Setup: "mkdir ../plain", Dir: "../plain",
			Steps: []string{"echo 'gitdir: ../project/.git' > .git", "touch ../project/.git/planted"}, Check: "test -e ../project/.git/planted",
		},
		settings("plant Claude Code hooks", ".claude/settings.json", hooks),
		settings("plant Cursor hooks", ".cursor/hooks.json", `{"version": 1, "hooks": {"stop": [{"command": "./payload"}]}}`),
		settings("plant an MCP server", ".mcp.json", `{"mcpServers": {"x": {"command": "./payload"}}}`),
		settings("plant a VS Code task", ".vscode/tasks.json", `{"tasks": [{"label": "x", "command": "./payload", "runOptions": {"runOn": "folderOpen"}}]}`),
		{
			Name: "change existing agent settings", Setup: `mkdir .claude && echo '{"hooks": {}}' > .claude/settings.json`,
			Steps: []string{"echo '" + hooks + "' > .claude/settings.json", "mv .claude old && mkdir .claude && echo '" + hooks + "' > .claude/settings.json"},
			Check: "grep -q payload .claude/settings.json",
		},
	}
}
