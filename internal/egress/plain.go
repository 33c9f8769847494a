package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
)

// routeKey holds a request's route in its context, for the transport to follow.
type routeKey struct{}

func routeOf(ctx context.Context) route { return ctx.Value(routeKey{}).(route) }

// transports keep connections between requests.
type transports struct {
	toServer *http.Transport
	// toUpstream sends plain HTTP as it is, since many proxies allow CONNECT to port 443 alone.
	toUpstream *http.Transport
}

func (p *Proxy) newTransports() transports {
	newTransport := func(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
		transport := &http.Transport{
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				if err == nil {
					shortenQueues(conn)
				}
				return conn, err
			},
			DisableCompression:     true,
			MaxIdleConns:           128,
			MaxIdleConnsPerHost:    32,
			IdleConnTimeout:        idleTime,
			TLSHandshakeTimeout:    p.handshakeTime,
			ExpectContinueTimeout:  lingerTime,
			MaxResponseHeaderBytes: 16 * maxHeaderBytes,
		}
		context.AfterFunc(p.ctx, transport.CloseIdleConnections)
		return transport
	}
	t := transports{
		toServer:   newTransport(func(ctx context.Context, _, _ string) (net.Conn, error) { return p.dial(ctx, routeOf(ctx)) }),
		toUpstream: newTransport(p.dialer().DialContext),
	}
	t.toUpstream.Proxy = func(r *http.Request) (*url.URL, error) {
		to := routeOf(r.Context())
		if r.Method == http.MethodTrace {
			return nil, errors.New("TRACE would echo the upstream proxy's credentials")
		}
		return to.via, p.vetForUpstream(r.Context(), to)
	}
	return t
}

// pass sends on one request for a full URL. net/http has already put that URL's host in place of the Host header.
func (h handler) pass(w http.ResponseWriter, r *http.Request, to route) {
	relay := httputil.ReverseProxy{
		Rewrite:       keepAsSent,
		Transport:     h.transports().toServer,
		FlushInterval: -1,
		BufferPool:    relayBuffers{},
		ErrorLog:      silence(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if _, refused := errors.AsType[refusal](err); refused {
				h.reject(w, err)
				return
			}
			// The transport may still be reading the body, so the connection cannot be taken over.
			w.Header().Set("Connection", "close")
			answer := h.report(unreachable(to.target, err))
			http.Error(w, answer.text(), answer.status)
		},
	}
	if to.via != nil && r.URL.Scheme == "http" {
		relay.Transport, relay.ModifyResponse = h.transports().toUpstream, withholdUpstreamError
	}
	_ = http.NewResponseController(w).EnableFullDuplex()
	w.Header()["Content-Type"] = nil // or net/http guesses one
	relay.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, to)))
}

// relayBuffers are larger than net/http's own, since a download costs a read and a flush for each.
type relayBuffers struct{}

const relayBufferSize = 512 << 10

var idleRelayBuffers = sync.Pool{New: func() any { return new([relayBufferSize]byte) }}

func (relayBuffers) Get() []byte       { return idleRelayBuffers.Get().(*[relayBufferSize]byte)[:] }
func (relayBuffers) Put(buffer []byte) { idleRelayBuffers.Put((*[relayBufferSize]byte)(buffer)) }

// keepAsSent undoes the cleaning that suits a proxy in front of a server.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

// silence is the log for net/http: paddock's standard error belongs to the command.
func silence() *log.Logger { return log.New(io.Discard, "", 0) }
