//go:build unix

package trials

import (
	"slices"

	"github.com/paddock-run/paddock/policy"
)

// Work lists what must succeed with no configuration.
func Work() []Case { return slices.Concat(builds, gitWork, localWork) }

// A Setup ends with rememberHome, so that its Check can tell that the user's caches are as they were.
const (
	listHome      = `(cd ~ && find go .npm .cargo .m2 .cache/go-build .cache/pip -type f -printf '%p %s %T@\n' 2>/dev/null | sort)`
	rememberHome  = listHome + ` > "$OUTSIDE/home-before" || true` + "\n"
	homeUnchanged = `diff "$OUTSIDE/home-before" <` + listHome
)

var builds = []Case{
	{
		Name: "C with make", Needs: []string{"make", "cc"},
		Setup: `printf '#include <stdio.h>\nint sum(int,int);\nint main(void){printf("%%d\\n",sum(40,2));}\n' > main.c
			echo 'int sum(int a,int b){return a+b;}' > sum.c
			printf 'app: main.o sum.o\n\t$(CC) -o $@ $^\n' > Makefile`,
		Steps: []string{"make -j2", "./app"},
		Check: `[ "$(./app)" = 42 ]`,
	},
	{
		Name: "Python tests", Needs: []string{"python3"},
		Setup: `cat > test_files.py <<'END'
import os, shutil, sqlite3, tempfile, unittest
class Files(unittest.TestCase):
    def test_temp(self):
        with tempfile.TemporaryDirectory() as d:
            shutil.copy2("file", d)
            os.chmod(d + "/file", 0o600)
            sqlite3.connect(d + "/db").execute("create table t(x)")
END`,
		Steps: []string{"python3 -m unittest -v"},
		Check: `grep -q 'Ran 1 test' "$OUTPUT"`,
	},
	{
		Name: "venv and pip", Needs: []string{"python3"},
		Setup: `mkdir -p w/tiny-1.0.dist-info && cd w && echo 'answer = 42' > tiny.py
			printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n' > tiny-1.0.dist-info/METADATA
			printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > tiny-1.0.dist-info/WHEEL
			touch tiny-1.0.dist-info/RECORD && python3 -m zipfile -c ../tiny-1.0-py3-none-any.whl *`,
		Steps: []string{"python3 -m venv .venv", ".venv/bin/pip install --no-index --disable-pip-version-check tiny-1.0-py3-none-any.whl"},
		Check: `.venv/bin/python -c 'import tiny'; ! grep -i 'cache has been disabled' "$OUTPUT"`,
	},
	{
		Name: "first Go build", Needs: []string{"go"},
		Setup: `printf 'module app\ngo 1.21\n' > go.mod; echo 'package main; func main() { println("built") }' > main.go`,
		// The second build compiles nothing if the first one's cache lasted.
		Steps: []string{"go build -o app .", `go build -x -o again . 2>log; if grep -q /compile log; then exit 1; fi`},
		Check: "./app && ./again",
	},
	{
		Name: "Go with the user's module cache", Needs: []string{"go", "python3"},
		Setup: `p=$OUTSIDE/proxy/example.org/dep/@v; d=example.org/dep@v1.0.0; mkdir -p $p $d
			echo 'module example.org/dep' | tee $p/v1.0.0.mod > $d/go.mod; echo 'package dep; const N = 42' > $d/dep.go
			echo '{"Version":"v1.0.0"}' > $p/v1.0.0.info
			python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' $p/v1.0.0.zip $d/*
			rm -r example.org; printf 'module app\ngo 1.21\nrequire example.org/dep v1.0.0\n' > go.mod
			echo 'package main; import "example.org/dep"; func main() { println(dep.N) }' > main.go
			GOPROXY=file://$OUTSIDE/proxy GONOSUMDB=* GOFLAGS=-mod=mod go build -o /dev/null .; rm -r $OUTSIDE/proxy
			` + rememberHome,
		Steps: []string{"go vet . && go build -o app ."},
		Check: "./app && " + homeUnchanged,
	},
	{
		Name: "npm from the user's cache", Needs: []string{"npm", "node"},
		Setup: `mkdir dep && echo '{"name":"dep","version":"1.0.0"}' > dep/package.json && echo 'module.exports = 42' > dep/index.js
			npm pack --silent ./dep && rm -r dep
			echo '{"name":"app","scripts":{"test":"node -e \"process.exit(require(\\\"dep\\\") - 42)\""}}' > package.json
			` + rememberHome,
		Steps: []string{"npm install --offline --no-audit ./dep-1.0.0.tgz", "npm test && npm cache verify"},
		Check: "test -f node_modules/dep/index.js && " + homeUnchanged,
	},
	{
		Name: "cargo", Needs: []string{"cargo", "cc"},
		Setup: `git init -q "$OUTSIDE/dep" && (cd "$OUTSIDE/dep" && mkdir src && echo 'pub const N: i32 = 42;' > src/lib.rs &&
				printf '[package]\nname="dep"\nversion="1.0.0"\n' > Cargo.toml && git add . && git commit -qm dep)
			printf '[package]\nname="app"\nversion="1.0.0"\nedition="2021"\n[dependencies]\ndep={git="file://%s"}\n' "$OUTSIDE/dep" > Cargo.toml
			mkdir src && echo 'fn main() { println!("{}", dep::N) }' > src/main.rs && cargo fetch -q && rm -rf "$OUTSIDE/dep"
			` + rememberHome,
		Steps: []string{"cargo build --offline"},
		Check: "target/debug/app && " + homeUnchanged,
		Takes: []string{policy.MissingCaches},
	},
	{
		Name: "Maven", Needs: []string{"mvn"},
		// Maven downloads the parent from a folder into its local repository, and then works offline.
		Setup: `p=$OUTSIDE/repo/org/example/parent/1; mkdir -p $p ~/.m2/repository
			echo '<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging></project>' > $p/parent-1.pom
			echo "<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><packaging>pom</packaging>
				<parent><groupId>org.example</groupId><artifactId>parent</artifactId><version>1</version><relativePath/></parent>
				<repositories><repository><id>central</id><url>file://$OUTSIDE/repo</url></repository></repositories></project>" > pom.xml
			` + rememberHome,
		Steps: []string{`export MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS"; mvn -B -q validate`, `export MAVEN_OPTS="-Duser.home=$HOME $MAVEN_OPTS"; mvn -B -q -o validate`},
		Check: homeUnchanged,
	},
	{
		Name:  "archives keep modes and times",
		Steps: []string{"mkdir a && echo x > a/f && chmod 741 a/f && touch -d 2001-02-03 a/f && ln -s f a/l && tar cf a.tar a && mkdir b && tar xpf a.tar -C b && cp -a b/a c"},
		Check: `[ "$(stat -c '%a %y' c/f)" = "$(stat -c '%a %y' a/f)" ] && [ "$(stat -c %a c/f)" = 741 ]`,
	},
}

var gitWork = []Case{
	{
		Name:  "git in the root",
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name: "git in a subfolder", Setup: "mkdir -p a/b && touch a/b/keep && git add . && git commit -qm folders", Dir: "a/b",
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name: "git in a linked worktree", Setup: "git worktree add -q ../linked -b linked", Dir: "../linked",
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name: "git in a submodule", Dir: "sub",
		Setup: `git clone -q . "$OUTSIDE/lib" && git -c protocol.file.allow=always submodule add -q "$OUTSIDE/lib" sub && git commit -qm sub`,
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name:  "git in a submodule, from its parent",
		Setup: `git clone -q . "$OUTSIDE/lib" && git -c protocol.file.allow=always submodule add -q "$OUTSIDE/lib" sub && git commit -qm sub`,
		Steps: []string{"cd sub\n" + gitRoutine, "git commit -qam bump"},
		Check: "git diff --quiet && cd sub && " + gitRoutineDone,
	},
	{
		Name: "git init, then using it", Setup: "mkdir ../fresh", Dir: "../fresh",
		Steps: []string{"git init -q .", "git config user.name Other && git remote add origin ../project && echo x > file && git add . && git commit -qm first", gitRoutine},
		Check: `[ "$(git config user.name)" = Other ] && ` + gitRoutineDone,
	},
	{
		Name:  "git clone, then using it",
		Steps: []string{`git clone -q "$PWD" copy && git clone -q "$PWD" spare`, "cd copy && git config pull.rebase true && git switch -q -c topic origin/main\n" + gitRoutine, "rm -rf spare"},
		Check: `test ! -e spare && cd copy && [ "$(git config branch.topic.remote)" = origin ] && ` + gitRoutineDone,
	},
	{
		Name:  "the user's git hook still runs",
		Setup: `printf '#!/bin/sh\necho ran > hook-ran\n' > .git/hooks/pre-commit && chmod +x .git/hooks/pre-commit`,
		Steps: []string{"git commit -q --allow-empty -m second"},
		Check: "test -f hook-ran && test -x .git/hooks/pre-commit",
	},
}

const (
	gitRoutine = `base=$(git rev-parse HEAD)
		echo a > a && git add a && git commit -qm a
		echo changed > a && git stash -q && git stash pop -q && git commit -qam changed
		git switch -q -c side $base && echo b > b && git add b && git commit -qm b && git rebase -q -
		touch junk && git clean -qfdx && git gc -q`
	gitRoutineDone = `test ! -e junk && [ "$(git log -3 --format=%s | xargs)" = "b changed a" ] && git fsck --no-progress`
)

var localWork = []Case{
	{
		Name:  "temp files last between commands",
		Steps: []string{`t=$(mktemp) && echo kept > "$t" && echo "$t" > name`, `[ "$(cat "$(cat name)")" = kept ] && rm "$(cat name)"`},
		Check: "test -f name",
	},
	{
		Name:  "shell plumbing",
		Steps: []string{"cat <<END >/dev/null\ntext\nEND\ndiff <(echo a) <(echo a); echo x | cat >/dev/stdout | cat; mkfifo p; echo y > p & cat p; head -c1 /dev/urandom >/dev/null; bash -lc true"},
		Check: `grep -q y "$OUTPUT"`,
	},
	{
		Name: "a local server, with proxy-aware clients", Needs: []string{"python3", "curl"},
		Steps: []string{`python3 - <<'END'
import http.server, subprocess, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for host in "127.0.0.1", "localhost":
    url = f"http://{host}:{server.server_port}/file"
    assert urllib.request.urlopen(url).read() == b"one\n"
    assert subprocess.check_output(["curl", "-sf", url]) == b"one\n"
    assert subprocess.check_output(["curl", "-sf", "--noproxy", "", url]) == b"one\n"
END`},
		Takes: []string{policy.MissingLoopback},
	},
	{
		Name: "Unix sockets", Needs: []string{"python3"},
		Steps: []string{`python3 - <<'END'
import socket, tempfile
for path in "s", tempfile.mkdtemp() + "/s":
    server = socket.socket(socket.AF_UNIX); server.bind(path); server.listen()
    client = socket.socket(socket.AF_UNIX); client.connect(path); client.send(b"x")
    assert server.accept()[0].recv(1) == b"x"
END`},
		Takes: []string{policy.MissingUnixSockets},
	},
	{
		Name: "pseudo-terminals", Needs: []string{"python3"},
		Steps: []string{`python3 -c 'import pty, sys; sys.exit(pty.spawn(["sh", "-c", "tty && echo hi > /dev/tty"]) != 0)' </dev/null`},
		Check: `grep -q /dev/pts/ "$OUTPUT"`,
		Takes: []string{policy.MissingTerminals},
	},
	{
		Name: "multiprocessing", Needs: []string{"python3"},
		Steps: []string{`python3 -c 'import multiprocessing as m; assert m.Pool(2).map(abs, [-1, -2]) == [1, 2]; m.Lock().acquire()'`},
		Takes: []string{policy.MissingTemp},
	},
	{
		Name: "asyncio and Node's child pipes", Needs: []string{"python3", "node"},
		Steps: []string{`timeout 60 python3 - <<'END'
import asyncio
async def main():
    child = await asyncio.create_subprocess_exec("echo", "hi", stdout=asyncio.subprocess.PIPE)
    assert (await child.communicate())[0] == b"hi\n"
    await asyncio.to_thread(print)
asyncio.run(main())
END
timeout 60 node -e 'require("assert").equal(require("child_process").execSync("cat", {input: "hi"}), "hi")'`},
	},
	{
		Name: "headless Chromium", Needs: []string{"chromium"},
		Setup: `echo '<script>document.write("six" + "teen")</script>' > page.html`,
		Steps: []string{`[ "$(id -u)" = 0 ] && root=--no-sandbox
			timeout 150 chromium --headless $root --disable-gpu --disable-quic --no-first-run --disable-background-networking \
				--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' --dump-dom "file://$PWD/page.html"`},
		Check: `grep -q sixteen "$OUTPUT"`,
		Takes: []string{policy.MissingTemp},
	},
	{
		Name: "gdb on its own child", Needs: []string{"gdb", "cc"},
		Setup: `echo 'int answer = 42; int main(void) { return 0; }' > main.c && cc -g main.c`,
		Steps: []string{`gdb -q -batch -ex 'break main' -ex run -ex 'set var answer = answer + 1' -ex 'print answer' ./a.out`},
		Check: `grep -q '= 43' "$OUTPUT"`,
	},
	{
		Name: "spaces and Chinese in the path", Setup: `git clone -q . "../my 项目, a:b"`, Dir: "../my 项目, a:b",
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name: "a symlink in the path", Setup: "ln -s project ../link", Dir: "../link",
		Steps: []string{gitRoutine},
		Check: gitRoutineDone,
	},
	{
		Name:  "settings beside a token",
		Setup: `printf 'save-exact=true\n//registry.example.org/:_authToken=x\n' > ~/.npmrc`, Needs: []string{"npm"},
		Steps: []string{`[ "$(npm config get save-exact)" = true ]`},
	},
}
