package egress

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
)

// greeting returns the ClientHello that crypto/tls sends for this name, in records of at most size bytes.
func greeting(name string, size int) string {
	near, far := net.Pipe()
	defer hangUp(far)
	go func() { _ = tls.Client(near, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake() }()
	record := make([]byte, 16<<10)
	n, _ := far.Read(record)
	var records []byte
	for part := range slices.Chunk(record[5:n], size) {
		records = append(append(records, handshakeRecord, 3, 1, byte(len(part)>>8), byte(len(part))), part...)
	}
	return string(records)
}

func TestTunnelCarriesEarlyBytesAndHalfClose(t *testing.T) {
	target := at("site.test", serveTCP(t, echoAtEnd))
	f := newFixture(t, "site.test").start()
	large := strings.Repeat("0123456789", 100_000)
	f.connect(target).send(large).finish(large)
	f.connect(target).finish("")

	w := f.open().send("CONNECT " + target + " HTTP/1.0\r\n\r\nearly")
	must(t, w.CloseWrite())
	w.header(200)
	w.expectEnd("early")
}

func TestServerMaySpeakFirst(t *testing.T) {
	port := serveTCP(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "SSH-2.0-server\n")
		echoAtEnd(conn)
	})
	w := newFixture(t, "site.test").start().connect(at("site.test", port))
	w.expectLine("SSH-2.0-server\n")
	w.send("SSH-2.0-client\n").finish("SSH-2.0-client\n")
}

func TestServerNameMustMatch(t *testing.T) {
	const warning = "\x15\x03\x01\x00\x02\x01\x5a"
	for name, c := range map[string]struct {
		host, opening string
		passes        bool
		refused       string
	}{
		"same":                  {"site.test", greeting("SITE.test", 9999), true, ""},
		"same, in pieces":       {"site.test", greeting("site.test", 1), true, ""},
		"none for an address":   {"127.0.0.1", greeting("", 9999), true, ""},
		"other":                 {"site.test", greeting("other.test", 9999), false, "other.test"},
		"other, in pieces":      {"site.test", greeting("other.test", 7), false, "other.test"},
		"other after a warning": {"site.test", warning + greeting("other.test", 9999), false, "other.test"},
		"other for an address":  {"127.0.0.1", greeting("other.test", 9999), false, "other.test"},
		"other but allowed":     {"site.test", greeting("second.test", 9999), false, ""},
		"none for a name":       {"site.test", greeting("", 9999), false, ""},
		"not a name":            {"site.test", greeting("\x1b[2J", 9999), false, ""},
		"cut short":             {"site.test", greeting("site.test", 9999)[:100], false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			heard := make(chan string, 1)
			port := serveTCP(t, func(conn net.Conn) {
				all, _ := io.ReadAll(conn)
				heard <- string(all)
			})
			f := newFixture(t, "site.test", "second.test", "127.0.0.1").start()
			wantHeard, wantAnswer := "", accessDenied
			if c.passes {
				wantHeard, wantAnswer = c.opening, ""
			}
			f.connect(at(c.host, port)).send(c.opening).finish(wantAnswer)
			if got := <-heard; got != wantHeard {
				t.Errorf("the server heard %d bytes, want %d", len(got), len(wantHeard))
			}
			if c.refused == "" {
				f.refusals.want(t, "refused")
			} else {
				f.refusals.want(t, "refused", at(c.refused, port))
			}
		})
	}
}

func TestStalledGreetingEnds(t *testing.T) {
	f := newFixture(t, "127.0.0.1").start()
	w := f.connect(at("127.0.0.1", serveTCP(t, echoAtEnd)))
	f.handshakeTime = 50 * time.Millisecond // only now, since it also limits the request and the dial
	w.send("\x16\x03").expectEnd(accessDenied)
}

func TestServerNameSurvivesAnyFragmenting(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-z]{1,40}\.test`).Draw(t, "name")
		opening := greeting(name, rapid.IntRange(1, 2000).Draw(t, "record size"))
		cut := rapid.IntRange(0, len(opening)-1).Draw(t, "cut")
		if got, _ := readServerName(io.MultiReader(strings.NewReader(opening[:cut]), strings.NewReader(opening[cut:]))); got != name {
			t.Fatalf("read %q", got)
		}
		if _, ok := readServerName(strings.NewReader(opening[:cut])); ok {
			t.Fatal("a part passed for the whole")
		}
	})
}

func FuzzReadServerName(f *testing.F) {
	f.Add([]byte(greeting("site.test", 9999)))
	f.Add([]byte(greeting("site.test", 40)))
	f.Fuzz(func(t *testing.T, opening []byte) {
		if _, ok := readServerName(bytes.NewReader(opening)); ok && opening[0] != handshakeRecord && opening[0] != alertRecord {
			t.Fatal("a TLS server accepts an opening that the tunnel would not check")
		}
	})
}
