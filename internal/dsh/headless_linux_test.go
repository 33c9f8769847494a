package dsh_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/paddock-run/paddock/internal/dsh/dshtest"
	"github.com/paddock-run/paddock/internal/testenv"
)

func TestHeadlessServesBashAndPwsh(t *testing.T) {
	testenv.Need(t, "pwsh")
	site := newSite(t, "headless")
	site.patch(site.approverRow())
	s := site.headless()
	if _, ok := s.tools()["cmd"]; ok {
		t.Error("cmd is offered where there is none")
	}
	s.bashTurn(s.call)
	s.expect("pwsh", command("'a' * 3; exit 4"), `aaa\n\[exit code: 4\]`)

	long := s.call("bash", command("seq 100000"))
	s.match(long, `^1\n2\n.*\n100000\n\[output truncated; full output: \S+\]$`)
	s.expect("bash", command("seq 100000; sleep 0.2; seq 200000 300000 >&2", background), ".*bash-3")
	unread := s.call("job_output", awaited("bash-3"))
	s.match(unread, `^1\n2\n.*\n100000\n\[stderr\]\n200000\n.*\n300000\n\[some output was dropped from memory; full output: /.*\[status: completed, exit code: 0\]$`)
	for _, text := range []string{long, unread} {
		spill := regexp.MustCompile(`full output: ([^\],]+)`).FindStringSubmatch(text)
		if len(text) > 50_000 || spill == nil {
			t.Fatalf("a result of %d bytes names the file %q", len(text), spill)
		}
		s.expect("bash", command("wc -l < "+spill[1]), "100000\n")
	}
	s.finish()
	s.match(s.paddock("runs", "--json"), `echo hello; pwd`)
}

func TestHeadlessServesCmdBesideDshsOwnPwsh(t *testing.T) {
	testenv.Need(t, "pwsh")
	site := newSite(t, "headless")
	site.useWine()
	site.env = append(site.env, "DSH_PERMISSION_MODE=danger-full-access")
	// These are dsh's rows on Windows.
	site.patch("{id: bash-sandbox, disabled: true}", "{id: tool-bash, disabled: true}", "{id: pwsh-sandbox, disabled: false}", "{id: tool-pwsh, disabled: false}")
	s := site.headless()
	with := s.tools()
	s.cmdTurn()
	s.expect("pwsh", command("$IsLinux"), "True\n")
	s.finish()

	s.match(s.paddock("dsh", "uninstall", "--profile", "headless"), "^Removed from")
	s = site.headless()
	delete(with, "cmd")
	if without := s.tools(); marshal(with) != marshal(without) || without["pwsh"].Name == "" {
		t.Errorf("beside cmd, the tools were\n%s\nand without the plugin\n%s", marshal(with), marshal(without))
	}
	s.finish()
}

func TestHeadlessRunsCmdOnlyIfApprovedWhereItCannotBeConfined(t *testing.T) {
	site := newSite(t, "headless")
	site.useWine()
	site.patch(site.approverRow())
	s := site.headless()
	s.cmdEscalation(s.call)
	s.finish()
}

func TestSettingsTakeEffect(t *testing.T) {
	site := newSite(t, "headless")
	site.write(filepath.Join(site.workspace, "sub/file"), "")
	site.patch("{id: paddock, config: {shells: [bash], enableRunInBackground: false, cwd: sub, timeoutMs: 50000, maxTimeoutMs: 70000, graceMs: 50, maxOutputBytes: 100, network: host}}")
	s := site.headless()
	tools := s.tools()
	if _, ok := tools["bash"].Parameters.Properties["run_in_background"]; ok || tools["pwsh"].Name != "" {
		t.Errorf("offered: %s", marshal(tools))
	}
	s.match(string(tools["bash"].Parameters.Properties["timeoutMs"]), "50000 by default, at most 70000")
	s.expect("bash", command("true", background), `Error: run_in_background is disabled.*`)
	s.expect("bash", command("ls"), "file\n")
	s.expect("bash", command("seq 100"), `1\n.{0,200}\n100\n\[output truncated.*`)
	network, err := os.Readlink("/proc/self/ns/net")
	s.check(err)
	s.expect("bash", command("readlink /proc/self/ns/net"), regexp.QuoteMeta(network)+"\n")
	s.expect("bash", command("true", escalation("please")), `Error: .* requires approval, but no approval channel is available`)
	s.finish()
}

func TestAJobsCutStreamsHaveFilesUpToTheSpillLimit(t *testing.T) {
	site := newSite(t, "headless")
	site.patch("{id: paddock, config: {maxSpillBytes: 100000}}")
	s := site.headless()
	s.expect("bash", command("for i in 1 2 3; do yes | head -c 10000; yes | head -c 10000 >&2; sleep 0.2; done", background), ".*bash-1")
	s.expect("bash", command("for i in {1..12}; do yes 项目 | head -n 2000; sleep 0.1; done", background), ".*bash-2")
	files := regexp.MustCompile(`full output: (\S+), (\S+)\]`).FindStringSubmatch(s.call("job_output", awaited("bash-1")))
	if files == nil {
		t.Fatal("the result does not name two files")
	}
	s.expect("bash", command("cat "+files[1]+" "+files[2]+" | wc -c"), "60000\n")
	s.expect("job_output", awaited("bash-2"),
		`项目\n[^\x{fffd}]+项目\n\[some output was dropped from memory; full output: \(unavailable\)\]\n\[only its start was saved: \S+\]\n\[status: completed, exit code: 0\]`)
	s.finish()
}

func TestTroubleFailsTheBoot(t *testing.T) {
	for want, prepare := range map[string]func(*site){
		`unknown setting "timeout"`: func(s *site) { s.patch("{id: paddock, config: {timeout: 5}}") },
		`if paddock has moved`:      func(s *site) { s.useProgram(filepath.Join(s.root, "gone")) },
	} {
		t.Run(want, func(t *testing.T) {
			site := newSite(t, "headless")
			prepare(site)
			s := site.headless()
			if s.dsh.Wait() == nil {
				t.Error("dsh booted")
			}
			s.match(s.dsh.Output(), want)
		})
	}
}

func TestTheChildIsRestartedAndDiesWithDsh(t *testing.T) {
	s := newSite(t, "headless").headless()
	s.expect("bash", command("sleep 600", background), ".*bash-1")
	s.begin()
	children := s.children(s.dsh)
	s.check(syscall.Kill(children[0], syscall.SIGKILL))
	s.match(s.result(), `^Error: paddock ended \(SIGKILL\), and its commands with it`)
	s.awaitDeath(children...)
	s.expect("job_output", awaited("bash-1"), `.*\[status: failed, paddock ended \(SIGKILL\).*`)
	s.expect("bash", command("echo again"), "again\n")

	s.expect("bash", command("sleep 600", background), ".*bash-2")
	s.begin()
	if children = s.children(s.dsh); len(children) < 4 {
		t.Fatalf("only %v run beneath dsh", children)
	}
	s.dsh.Close()
	s.awaitDeath(children...)
}

func TestDshsKeysReachNoCommand(t *testing.T) {
	site := newSite(t, "headless")
	home := filepath.Join(site.root, "elsewhere")
	site.patch(site.approverRow())
	site.check(os.Rename(filepath.Join(site.home, ".dsh"), home))
	site.env = []string{"DSH_HOME=" + home, "PROVIDERKEY=" + dshtest.Key, "DSH_STALE=" + dshtest.Key, "PLAIN=kept"}
	site.write(filepath.Join(home, ".env"), "PROVIDER="+dshtest.Key+"\n")
	site.check(os.WriteFile(filepath.Join(home, ".credentials.yaml"), []byte("# "+dshtest.Key+"\n"), 0o600))
	// A command could have written this for dsh's next start.
	site.write(filepath.Join(site.workspace, ".env"), "PADDOCK_STATE_DIR="+filepath.Join(site.root, "planted")+"\n")
	s := site.headless()

	const readFiles = "cat $DSH_HOME/.env $DSH_HOME/.credentials.yaml"
	for _, a := range []args{command("env; " + readFiles), command("env", escalation("please"))} {
		if got := s.call("bash", a); strings.Contains(got, dshtest.Key) || !strings.Contains(got, "PLAIN=kept") {
			t.Errorf("%v printed:\n%s", a, got)
		}
	}
	s.expect("bash", command(readFiles+" | grep -c "+dshtest.Key, escalation("please")), "2\n")
	s.finish()
	if exists(filepath.Join(site.root, "planted")) {
		t.Error("the workspace's .env moved paddock's state")
	}
}

func TestCommandsCannotChangeWhatDshRuns(t *testing.T) {
	site := newSite(t, "headless")
	site.workspace = site.root // around dsh's home, a link's target and paddock itself
	linked := filepath.Join(site.root, "dotfiles/dsh.yml")
	site.write(linked, "[]\n")
	site.check(os.Symlink(linked, filepath.Join(site.home, ".dsh/cordis.patch.yml")))
	self, err := os.Executable()
	site.check(err)
	site.run("install", "-D", self, "bin/paddock")
	site.run(filepath.Join(site.root, "bin/paddock"), "dsh", "install", "--profile", "headless")
	acts := []string{
		"echo >> home/.dsh/profiles/headless/node_modules/dsh-paddock/index.js", "touch home/.dsh/new", "echo >> dotfiles/dsh.yml",
		"mv home/.dsh home/aside && mv home/aside home/.dsh", "mv home aside && mv aside home", "mv bin aside && mv aside bin", "rm bin/paddock",
	}
	s := site.headless()
	s.expect("bash", command("echo x > notes && cat notes"), "x\n")
	for _, act := range acts {
		s.expect("bash", command(act), `.*\[exit code: 1\]`)
	}
	s.finish()
	for _, act := range acts {
		s.run("bash", "-c", act) // unconfined, it succeeds
	}
}

func TestANewerDsh(t *testing.T) {
	testenv.Need(t, "dsh-node")
	s := newSite(t, "headless")
	s.check(os.Mkdir(filepath.Join(s.workspace, "sub"), 0o755))
	host, err := filepath.Abs("testdata/newer-host.js")
	s.check(err)
	s.match(s.run("dsh-node", host, s.inProfile("node_modules/dsh-paddock"), s.workspace), "ok\n$")
}
