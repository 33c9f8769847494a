package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
)

// serve shows a folder over HTTP on the machine's loopback, and returns the port.
func (s site) serve(dir string) string {
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	s.t.Cleanup(server.Close)
	return strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port)
}

// withUpstream makes the test's own server the user's proxy, so that any allowed
// name leads to the folder, and nothing is looked up or leaves the machine.
func (s site) withUpstream(dir string) {
	proxy := "http://127.0.0.1:" + s.serve(dir)
	s.Env = append(s.Env, "http_proxy="+proxy, "https_proxy="+proxy)
}

func TestOnlyAllowedHostsAreReached(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		testenv.Need(t, "curl")
		s.bare(`echo served > "$OUTSIDE/page"`)
		s.withUpstream(filepath.Join(s.Root, "outside"))
		const fetch = "curl -s http://registry.test/page"
		if got := s.bare(fetch); got != "served\n" {
			t.Fatalf("unconfined: %q", got)
		}
		s.expect("served\n", "--allow-host", "registry.test", fetch)

		for _, flags := range [][]string{nil, {"--allow-host", "other.test,registry.test:8080"}} {
			r := s.result(append(flags, fetch)...)
			want := policy.Denial{Kind: policy.KindNetwork, Target: "registry.test:80", Source: policy.Observed}
			if !strings.Contains(r.Stdout.Text, "--allow-host registry.test") || len(r.Sandbox.Denials) != 1 || r.Sandbox.Denials[0] != want {
				t.Errorf("%v: %+v", flags, r)
			}
		}
		if got := s.paddock("exec", "curl -s https://registry.test/"); !strings.Contains(got.stderr, "allow it with --allow-host registry.test\n") {
			t.Errorf("the note is missing: %+v", got)
		}
	})
}

func TestAllowedPortsAndTheHostNetwork(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		testenv.Need(t, "curl")
		s.bare("echo served > page")
		allowed, other := s.serve(s.Workspace), s.serve(s.Workspace)
		fetch := fmt.Sprintf("curl -s 127.0.0.1:%s/page; curl -s localhost:%[1]s/page; curl -s 127.0.0.1:%s/page; true", allowed, other)
		s.expect("", fetch)
		s.expect("served\nserved\n", "--allow-port", allowed, fetch)
		s.expect("served\nserved\n", "--allow-host", "localhost:"+allowed, fetch)
		s.expect("served\nserved\nserved\n", "--network", "host", fetch)
	})
}

// Landlock's rule for a port holds for every address, so the socket itself must be tied down.
func TestWithoutNamespacesSocketsStayOnTheLoopback(t *testing.T) {
	onEach(t, []testenv.Machine{noNamespaces, ubuntu2404}, func(t *testing.T, s site) {
		testenv.Need(t, "python3")
		const script = `python3 -c '
import socket as s
tcp = s.socket()
print(tcp.getsockopt(s.SOL_SOCKET, s.SO_BINDTODEVICE, 16).rstrip(b"\0"))
for act in lambda: s.socket(type=s.SOCK_DGRAM), lambda: tcp.setsockopt(s.SOL_SOCKET, s.SO_BINDTODEVICE, b""), lambda: tcp.bind(("127.0.0.1", 0)):
    try: act(); print("done")
    except PermissionError: print("refused")'`
		if got := s.bare(script); got != "b''\ndone\ndone\ndone\n" {
			t.Fatalf("unconfined: %q", got)
		}
		s.expect("b'lo'\nrefused\nrefused\nrefused\n", script)
	})
}

func TestPublishedPortsShowOutside(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		testenv.Need(t, "python3")
		port := strconv.Itoa(testenv.ReservePort(t))
		s.bare("echo inside > page")
		s.start(s.command("exec", "--publish", port, "python3 -m http.server -b 127.0.0.1 "+port))
		s.await("the published server", func() bool {
			response, err := http.Get("http://127.0.0.1:" + port + "/page")
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return string(body) == "inside\n"
		})
	})
}

func TestPackagesInstallThroughTheProxy(t *testing.T) {
	onEach(t, []testenv.Machine{full, ubuntu2404}, func(t *testing.T, s site) {
		testenv.Need(t, "npm", "go", "python3")
		s.withUpstream(filepath.Join(s.Root, "outside"))
		s.bare(`mkdir -p ~/.npm ~/go/pkg; echo '{"name":"app"}' > package.json; printf 'module app\ngo 1.21\nrequire example.org/dep v1.0.0\n' > go.mod
			cd "$OUTSIDE"; mkdir package; echo '{"name":"dep","version":"1.0.0"}' > package/package.json; tar czf dep.tgz package
			echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0","dist":{"tarball":"http://registry.test/dep.tgz"}}}}' > dep
			mkdir -p example.org/dep/@v example.org/dep@v1.0.0; v=example.org/dep/@v/v1.0.0
			echo 'module example.org/dep' | tee $v.mod > example.org/dep@v1.0.0/go.mod; echo '{"Version":"v1.0.0"}' > $v.info
			python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); z.write(sys.argv[2]); z.close()' $v.zip example.org/dep@v1.0.0/go.mod`)
		s.Env = append(s.Env, "npm_config_registry=http://registry.test/", "npm_config_audit=false", "GOPROXY=http://registry.test", "GONOSUMDB=*")

		for _, install := range []string{"npm install --silent dep", "go mod download example.org/dep"} {
			s.expectDenial(policy.KindNetwork, "registry.test:80", install)
			s.expect("", "--allow-host", "registry.test", install)
		}
		// What was downloaded serves the next command with no network, and is not in the user's own caches.
		s.expect("", "rm -r node_modules && npm ci --silent --offline && test -d node_modules/dep && go mod download example.org/dep")
		if files := s.bare("find ~/.npm ~/go -type f"); files != "" {
			t.Errorf("the user's caches gained:\n%s", files)
		}
	})
}
