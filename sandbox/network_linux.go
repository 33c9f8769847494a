package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/paddock-run/paddock/internal/holder"
)

// firstProxyPort lies above the range that the kernel picks free ports from.
const firstProxyPort = 61080

type closers []net.Listener

func (c closers) close() {
	for _, listener := range c {
		_ = listener.Close()
	}
}

func loopbacks() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

func (e *holders) openNetwork(first *cell) error {
	p := e.sandbox.layout.Policy
	if e.tier.HostNetwork {
		return nil
	}
	if !e.tier.Namespaces && (!e.tier.Supervise || e.tier.Landlock < holder.ABITCP) {
		if len(p.AllowHosts)+len(p.AllowPorts)+len(p.Publish) == 0 {
			return nil
		}
		return fmt.Errorf("cannot allow single hosts or ports: this machine refuses user namespaces, and cannot filter TCP without them\n"+
			"%s, or pass --network host to allow them all", seeDoctor)
	}
	var inside func(context.Context, netip.AddrPort) (net.Conn, error)
	if e.tier.Namespaces {
		inside = e.dialInside
	}
	var err error
	if e.network, err = newNetwork(p, e.env, inside); err != nil {
		return err
	}
	return errors.Join(e.forwardPorts(first), e.publishPorts())
}

// forwardPorts makes the allowed ports of the machine answer on a holder's loopback.
func (e *holders) forwardPorts(c *cell) error {
	if !e.tier.Namespaces {
		return nil
	}
	for _, port := range e.network.ports {
		for _, address := range loopbacks() {
			listener, err := listenInside(c, netip.AddrPortFrom(address, uint16(port)))
			if err != nil && address.Is4() { // IPv6 may be off
				return fmt.Errorf("allow port %d: %w", port, err)
			} else if err == nil {
				c.listeners = append(c.listeners, listener)
				go e.network.proxy.Forward(listener, eitherLoopback(port, dialOutside))
			}
		}
	}
	return nil
}

func (e *holders) publishPorts() error {
	if !e.tier.Namespaces {
		return nil
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(e.sandbox.layout.Policy.Publish))) {
		listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return fmt.Errorf("publish port %d: %w", port, err)
		}
		e.published = append(e.published, listener)
		go e.network.proxy.Forward(listener, eitherLoopback(port, e.dialInside))
	}
	return nil
}

// eitherLoopback tries IPv4 and then IPv6, since servers told "localhost" pick either.
func eitherLoopback(port int, dial func(context.Context, netip.AddrPort) (net.Conn, error)) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (conn net.Conn, err error) {
		for _, address := range loopbacks() {
			if conn, err = dial(ctx, netip.AddrPortFrom(address, uint16(port))); err == nil {
				break
			}
		}
		return conn, err
	}
}

func dialOutside(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

// serveProxy gives a lane its proxy port, and returns the variables that lead to it.
// It does so even when no host is allowed, so that a refused one is known by name.
func (e *holders) serveProxy(ln *lane) ([]string, error) {
	if e.network.proxy == nil {
		return nil, nil
	}
	listener, err := e.listenForProxy(ln.cell)
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	var env []string
	ln.listeners = append(ln.listeners, listener)
	ln.proxyPort, env = e.network.serve(listener, ln.witness.Load)
	return env, nil
}

func (e *holders) listenForProxy(c *cell) (net.Listener, error) {
	if !e.tier.Namespaces {
		return net.Listen("tcp4", "127.0.0.1:0")
	}
	listener, err := listenInside(c, netip.AddrPortFrom(loopbacks()[0], uint16(firstProxyPort+len(c.lanes)%1024)))
	if errors.Is(err, unix.EADDRINUSE) {
		return listenInside(c, netip.AddrPortFrom(loopbacks()[0], 0))
	}
	return listener, err
}

// reachablePorts returns the ports that Landlock must allow where there is no loopback of the session's own.
func (e *holders) reachablePorts(ln *lane) (connect, bind []int) {
	if e.tier.Namespaces || e.network.proxy == nil {
		return nil, nil
	}
	published := e.sandbox.layout.Policy.Publish
	return slices.Concat(e.network.ports, published, []int{ln.proxyPort}), published
}

func socketAddress(address netip.AddrPort) (family int, _ unix.Sockaddr) {
	if ip := address.Addr().Unmap(); ip.Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: int(address.Port())}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

// spareSocket came with a holder's first answer, which saves asking for it.
type spareSocket struct{ family, fd int }

// firstSockets returns the families of the sockets for the proxy and for one allowed port, such as an agent's broker.
func (e *holders) firstSockets() []int {
	switch {
	case !e.tier.Namespaces || e.tier.HostNetwork:
		return nil
	case len(e.sandbox.layout.Policy.AllowPorts) > 0:
		return []int{unix.AF_INET, unix.AF_INET, unix.AF_INET6}
	}
	return []int{unix.AF_INET}
}

func (c *cell) socket(family int) (int, error) {
	i := slices.IndexFunc(c.sockets, func(s spareSocket) bool { return s.family == family })
	if i < 0 {
		return c.open(&holder.Request{Op: holder.OpSocket, Family: family})
	}
	fd := c.sockets[i].fd
	c.sockets = slices.Delete(c.sockets, i, i+1)
	return fd, nil
}

// listenInside works because a socket stays in the network that it was made in.
func listenInside(c *cell, address netip.AddrPort) (net.Listener, error) {
	family, local := socketAddress(address)
	fd, err := c.socket(family)
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), "socket")
	defer socket.Close()
	if err := errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, local)); err != nil {
		return nil, err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(socket)
}

func (e *holders) dialInside(_ context.Context, address netip.AddrPort) (net.Conn, error) {
	family, remote := socketAddress(address)
	fd, err := e.openInside(&holder.Request{Op: holder.OpSocket, Family: family})
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), "socket")
	defer socket.Close()
	// On a loopback this answers at once, unless the server has stopped accepting.
	_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 10})
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(fd, remote)
	}
	if err != nil && !errors.Is(err, unix.EISCONN) {
		return nil, os.NewSyscallError("connect", err)
	}
	return net.FileConn(socket)
}
