package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// forwardTo starts a relay to a port and returns the relay's address.
func (f *fixture) forwardTo(port int) string {
	l := listen(f.t)
	go f.Forward(l, func(context.Context) (net.Conn, error) { return net.Dial("tcp", at("127.0.0.1", port)) })
	return l.Addr().String()
}

func TestForward(t *testing.T) {
	f := newFixture(t)
	dialWire(t, f.forwardTo(serveTCP(t, echoAtEnd))).send("\x16 is not checked").finish("\x16 is not checked")

	l := listen(t)
	go f.Forward(l, func(context.Context) (net.Conn, error) { return nil, errors.New("nothing listens") })
	dialWire(t, l.Addr().String()).expectEnd("")
}

func TestListenersHaveTheirOwnRefusalsAndLives(t *testing.T) {
	port := serveTCP(t, echoAtEnd)
	f := newFixture(t, "site.test").start()
	var refusals notes
	var serving sync.WaitGroup
	l := listen(t)
	serving.Go(func() { f.Serve(l, refusals.add) })
	dialWire(t, l.Addr().String()).request("CONNECT", at("other.test", port)).expect(403, "")
	refusals.want(t, "refused on this listener", at("other.test", port))
	f.refusals.want(t, "refused on the other")

	w := dialWire(t, l.Addr().String()).request("CONNECT", at("site.test", port))
	w.header(200)
	hangUp(l)
	serving.Wait()
	w.send("still open").finish("still open")
	f.connect(at("site.test", port)).send("still serving").finish("still serving")
}

func TestCloseEndsEveryConnection(t *testing.T) {
	opened, ended := make(chan bool, 3), make(chan error, 3)
	port := serveTCP(t, func(conn net.Conn) {
		opened <- true
		_ = conn.SetDeadline(time.Now().Add(patience))
		_, err := io.Copy(io.Discard, conn)
		ended <- err
	})
	f := newFixture(t, "site.test").start()
	clients := []wire{
		f.connect(at("site.test", port)),
		f.open().request("GET", "http://"+at("site.test", port)),
		dialWire(t, f.forwardTo(port)),
	}
	for range clients {
		<-opened
	}
	f.Close()
	for _, w := range clients {
		_, err := io.ReadAll(w.in)
		must(t, errors.Join(err, <-ended))
	}
}

func TestBounds(t *testing.T) {
	target := at("site.test", serveTCP(t, echoAtEnd))
	t.Run("header size", func(t *testing.T) {
		w := newFixture(t, "site.test").start().open()
		w.request("CONNECT", target, "X: "+strings.Repeat("x", 2*maxHeaderBytes)).header(http.StatusRequestHeaderFieldsTooLarge)
	})
	t.Run("header time", func(t *testing.T) {
		f := newFixture(t)
		f.handshakeTime = 50 * time.Millisecond
		f.start().open().expectEnd("")
	})
	t.Run("connections", func(t *testing.T) {
		f := newFixture(t, "site.test")
		f.maxClients = 1
		first := f.start().connect(target)
		f.open().expect(http.StatusServiceUnavailable, "too many connections")
		first.finish("")
		for deadline := time.Now().Add(patience); f.clients.Load() > 0 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		f.connect(target).send("room again").finish("room again")
	})
}

func BenchmarkNewAndClose(b *testing.B) {
	addr := addrOf(listen(b))
	for b.Loop() {
		p := New(Options{})
		p.Env(addr)
		p.Close()
	}
}

func BenchmarkDownload(b *testing.B) {
	const size = 256 << 20
	block := make([]byte, 128<<10)
	port := serveTCP(b, func(conn net.Conn) {
		request, length := make([]byte, 1024), ""
		if _, _ = conn.Read(request); strings.Contains(string(request), "/sized") {
			length = fmt.Sprintf("Content-Length: %d\r\n", size)
		}
		_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n"+length+"\r\n")
		for range size / len(block) {
			_, _ = conn.Write(block)
		}
	})
	target := at("127.0.0.1", port)
	f := newFixture(b, target).start()
	forwarded := f.forwardTo(port)
	for _, way := range []struct {
		name string
		open func() wire
	}{
		{"socket", func() wire { return dialWire(b, target) }},
		{"tunnel", func() wire { return f.connect(target) }},
		{"forward", func() wire { return dialWire(b, forwarded) }},
		{"http", f.open},
		{"sized", f.open}, // the same with a Content-Length, so not in chunks
	} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(size)
			buffer := make([]byte, len(block))
			for b.Loop() {
				w := way.open().request("GET", "http://"+target+"/"+way.name, "Connection: close")
				// The wrappers keep io.CopyBuffer to this buffer.
				if n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{w}, buffer); n < size {
					b.Fatal(n, err)
				}
			}
		})
	}
}
