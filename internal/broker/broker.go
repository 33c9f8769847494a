// Package broker keeps a provider's key outside the sandbox. The agent gets a loopback URL and a token that lasts
// for one run. The broker swaps the token for the key, forwards model requests alone, and meters the replies.
package broker

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/netutil"

	"github.com/paddock-run/paddock/internal/egress"
)

const (
	maxRequestBytes = 32 << 20
	maxInFlight     = 32 // more requests wait, unread
	maxConnections  = 256
	clientTime      = time.Minute      // for a client to send a request, or to take a piece of a reply
	silenceTime     = 10 * time.Minute // for a provider to say anything
)

// Config says where a broker sends requests, and whom it tells. Any of the functions may be nil.
// They are called from many goroutines, and must not call [Broker.Close].
type Config struct {
	Provider Provider
	// Upstream is the user's base URL, as the provider's own SDK takes it; empty means the provider's.
	Upstream string
	Key      string
	// Bearer sends Key as a bearer token, as ANTHROPIC_AUTH_TOKEN asks.
	Bearer bool
	// AllowFetch lets the provider search and fetch for the agent, which reaches past the sandbox's network rules.
	AllowFetch bool
	// ListPriceOnly refuses a request for a faster and dearer tier of service, which no limit could count.
	ListPriceOnly bool
	// Environ may name an upstream proxy; nil means the process's own environment.
	Environ []string

	// Reserve may keep a model request waiting, given the most that it should use. It returns early, with an
	// error, when ctx ends. release is called once the request has been metered.
	Reserve func(ctx context.Context, model string, most Usage) (release func(), err error)
	// Admit is asked last before each model request. An error refuses it, with a status that the CLI does not retry.
	Admit func(model string) error
	// Metered gets the usage that the provider reported for a request, before the client sees the reply end.
	Metered func(model string, usage Usage)
	// Estimated gets a guess at what a request cost beyond that: when its reply was cut short or held no usage,
	// or it wrote to a long-lived cache.
	Estimated func(model string, usage Usage)
	// Failed is told of each model request that the provider or the network failed, after Metered.
	Failed func(Fault)
	// Refused is told why the broker itself refused what a request holds; see [ErrFetch].
	Refused func(reason error)

	// Tests replace these.
	tls     *tls.Config
	silence time.Duration
}

// Broker is a running broker.
type Broker struct {
	config    Config
	dialect   dialect
	base      *url.URL
	token     string
	port      int
	server    *http.Server
	transport *egress.Transport
	secrets   secrets
	recent    recent
	slots     chan struct{} // one for each request in memory

	ctx    context.Context // ends at Close
	cancel context.CancelFunc
	// serving is held for reading by each request, so that Close can wait for them all.
	serving sync.RWMutex
}

// Start listens on a free port of 127.0.0.1. It contacts nothing until the first request.
func Start(config Config) (*Broker, error) {
	d, err := config.Provider.dialect()
	if err != nil {
		return nil, err
	}
	base, err := d.baseURL(config.Upstream)
	if err != nil {
		return nil, err
	}
	if config.Key = strings.TrimSpace(config.Key); config.Key == "" || !httpguts.ValidHeaderFieldValue(config.Key) {
		return nil, errors.New("the API key is empty, or holds a line break or another control character")
	}
	if config.Bearer {
		d.keyHeader = "Authorization"
	}
	if base.User != nil && d.keyHeader == "Authorization" {
		return nil, errors.New("the base URL holds a user name, but the API key needs the Authorization header")
	}
	if config.Environ == nil {
		config.Environ = os.Environ()
	}
	if config.silence == 0 {
		config.silence = silenceTime
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the key broker: %w", err)
	}
	b := &Broker{
		config: config, dialect: d, base: base,
		token:     "paddock-" + rand.Text(),
		port:      listener.Addr().(*net.TCPAddr).Port,
		transport: egress.NewTransport(config.Environ, config.tls),
		secrets:   findSecrets(config.Key, base),
		slots:     make(chan struct{}, maxInFlight),
	}
	b.recent.dialect, b.recent.allowFetch = &b.dialect, config.AllowFetch
	b.ctx, b.cancel = context.WithCancel(context.Background())
	b.server = &http.Server{
		Handler:                      http.HandlerFunc(b.serve),
		BaseContext:                  func(net.Listener) context.Context { return b.ctx },
		ReadHeaderTimeout:            clientTime,
		IdleTimeout:                  silenceTime,
		MaxHeaderBytes:               64 << 10,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0),
	}
	context.AfterFunc(b.ctx, func() { _ = listener.Close() })
	go func() { _ = b.server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	return b, nil
}

// Port is the broker's port on 127.0.0.1.
func (b *Broker) Port() int { return b.port }

// URL is the base URL for the agent. It has no path, so Codex needs "/v1" added.
func (b *Broker) URL() string { return fmt.Sprint("http://127.0.0.1:", b.port) }

// Token is the agent's stand-in for the key.
func (b *Broker) Token() string { return b.token }

// Close revokes the token and cuts what is in flight. When it returns, the last of Config's functions has returned.
func (b *Broker) Close() {
	b.cancel()
	_ = b.server.Close()
	b.serving.Lock()
	defer b.serving.Unlock()
	b.transport.Close()
	b.recent.requests = nil // a caller may keep a finished run for its result
}
