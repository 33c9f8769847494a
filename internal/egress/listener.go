package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

// boundedListener counts connections against the proxy's limit, and ties them to its life.
type boundedListener struct {
	net.Listener
	proxy *Proxy
	// busy is said to a client over the limit, which would otherwise hang without a reason.
	busy string
}

func (l boundedListener) Accept() (net.Conn, error) { return l.accept() }

func (l boundedListener) accept() (*client, error) {
	for {
		conn, err := l.Listener.Accept()
		if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
			time.Sleep(50 * time.Millisecond)
			continue
		}
		if err != nil {
			return nil, err
		}
		shortenQueues(conn)
		closeConn := l.proxy.closeWithProxy(conn)
		c := &client{conn, sync.OnceFunc(func() {
			l.proxy.clients.Add(-1)
			closeConn()
		})}
		if l.proxy.clients.Add(1) <= l.proxy.maxClients {
			return c, nil
		}
		_, _ = io.WriteString(conn, l.busy)
		hangUp(c)
	}
}

// client is an accepted connection. Bulk data goes through the bare Conn, which the kernel can splice.
type client struct {
	net.Conn
	release func()
}

func (c *client) Close() error {
	c.release()
	return nil
}

// CloseWrite lets net/http pass on a half-close.
func (c *client) CloseWrite() error {
	closeWrite(c.Conn)
	return nil
}

// hijack takes a connection from net/http, with what the client has sent after its request.
func hijack(w http.ResponseWriter) (c *client, early []byte) {
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	early, _ = buffered.Peek(buffered.Reader.Buffered())
	return conn.(*client), early
}

// closeWithProxy closes c when the proxy closes, or sooner if the result is called.
func (p *Proxy) closeWithProxy(c io.Closer) (closeNow func()) {
	stop := context.AfterFunc(p.ctx, func() { hangUp(c) })
	return func() {
		stop()
		hangUp(c)
	}
}

// hangUp closes a socket, which leaves nothing to be done about an error.
func hangUp(c io.Closer) { _ = c.Close() }

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	} else {
		hangUp(conn)
	}
}
