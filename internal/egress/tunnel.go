package egress

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"
)

// The TLS records that can open a connection: servers skip warnings that come before the greeting.
const (
	alertRecord     = 21
	handshakeRecord = 22
)

// accessDenied is the fatal TLS alert of that name.
const accessDenied = "\x15\x03\x03\x00\x02\x02\x31"

// tunnel answers CONNECT.
func (h handler) tunnel(w http.ResponseWriter, to route) {
	client, early := hijack(w)
	defer hangUp(client)
	server, err := h.dial(h.ctx, to)
	if err != nil {
		client.sayLast(h.report(unreachable(to.target, err)).response())
		return
	}
	// A client that has gone shows in the relay.
	_, _ = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	h.relay(client.Conn, server, func() ([]byte, bool) {
		if to.grant == byPort || to.grant == asOwnLoopback {
			return early, true
		}
		return h.vetOpening(client, early, to.target)
	})
}

// relay copies both ways until both are done, then closes server. If vet is not nil, the server
// hears nothing until vet has read and approved the client's first bytes, though it may speak.
func (p *Proxy) relay(client, server net.Conn, vet func() (opening []byte, ok bool)) {
	defer p.closeWithProxy(server)()
	shortenQueues(server)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		pour(client, server)
	}()
	defer func() { <-answered }()
	if vet != nil {
		opening, ok := vet()
		if !ok {
			hangUp(server)
			return
		}
		if len(opening) > 0 {
			_, _ = server.Write(opening) // a failure shows again in pour
		}
	}
	pour(server, client)
}

// shortenQueues keeps data in the processor's cache: the kernel would grow a loopback socket's
// buffers to megabytes, which costs a quarter of the speed. A distant peer needs them that large.
func shortenQueues(conn net.Conn) {
	const size = 256 << 10
	tcp, isTCP := conn.(*net.TCPConn)
	if peer, _ := conn.RemoteAddr().(*net.TCPAddr); isTCP && peer.AddrPort().Addr().IsLoopback() {
		_, _ = tcp.SetReadBuffer(size), tcp.SetWriteBuffer(size)
	}
}

// pour copies one direction, and passes on its end.
func pour(to, from net.Conn) {
	_, err := io.Copy(to, from)
	closeWrite(to)
	if err != nil {
		// The other direction may still hold an answer, but must not wait for ever on a dead peer.
		deadline := time.Now().Add(lingerTime)
		_, _ = to.SetDeadline(deadline), from.SetDeadline(deadline)
	}
}

// vetOpening reads the client's first bytes. If they begin TLS, they must name the target:
// one address often serves many sites, and picks among them by that name.
func (h handler) vetOpening(c *client, early []byte, t target) ([]byte, bool) {
	if len(early) == 0 {
		// No deadline: in some protocols the client has nothing to say for a long time.
		early = make([]byte, 4096)
		n, err := io.ReadAtLeast(c, early, 1)
		if err != nil {
			return nil, errors.Is(err, io.EOF)
		}
		early = early[:n]
	}
	if early[0] != handshakeRecord && early[0] != alertRecord {
		return early, true
	}
	_ = c.SetReadDeadline(time.Now().Add(h.handshakeTime))
	var rest bytes.Buffer
	name, isGreeting := readServerName(io.MultiReader(bytes.NewReader(early), io.TeeReader(c, &rest)))
	if !isGreeting || !h.vetServerName(name, t) {
		_, _ = io.WriteString(c, accessDenied)
		return nil, false
	}
	_ = c.SetReadDeadline(time.Time{})
	return append(early, rest.Bytes()...), true
}

func (h handler) vetServerName(name string, t target) bool {
	if name == "" {
		_, err := netip.ParseAddr(t.host)
		return err == nil
	}
	named, err := parseTarget(name, strconv.Itoa(t.port))
	if err != nil {
		return false
	}
	// A mismatch between two allowed names is the client's mistake, and no flag would mend it.
	if _, allowed := h.allows(named); !allowed {
		h.refused(named.String())
	}
	return named.host == t.host
}

// readServerName has crypto/tls read a ClientHello, which it bounds in size, and stops it there.
func readServerName(r io.Reader) (name string, ok bool) {
	config := &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name, ok = hello.ServerName, true
		return nil, errors.ErrUnsupported
	}}
	_ = tls.Server(overheard{from: r}, config).Handshake()
	return name, ok
}

// overheard is a connection on which nothing said reaches the peer.
type overheard struct {
	net.Conn
	from io.Reader
}

func (c overheard) Read(b []byte) (int, error) { return c.from.Read(b) }
func (overheard) Write(b []byte) (int, error)  { return len(b), nil }
