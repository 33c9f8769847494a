package broker

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/paddock-run/paddock/internal/mockmodel"
)

func TestSwapsTheTokenForTheKey(t *testing.T) {
	for _, c := range []struct {
		config                  Config
		base, path, name, value string
	}{
		{Config{Provider: Anthropic}, "/gate/", "/gate/v1/messages?beta=true", "X-Api-Key", realKey},
		{Config{Provider: Anthropic, Bearer: true}, "", "/v1/messages?beta=true", "Authorization", "Bearer " + realKey},
		{Config{Provider: OpenAI}, "", "/v1/responses", "Authorization", "Bearer " + realKey},
		{Config{Provider: OpenAI}, "/a%2Fb/v1?api-version=1", "/a%2Fb/v1/responses?api-version=1", "Authorization", "Bearer " + realKey},
		{Config{Provider: Gemini}, "", "/v1beta/models/m:streamGenerateContent?alt=sse", "X-Goog-Api-Key", realKey},
	} {
		mock := startMock(t, realKey)
		c.config.Upstream = mock.URL() + c.base
		r := start(t, c.config)
		request := r.request(t.Context(), true)
		request.URL.RawQuery += "&fields=candidates"
		for _, name := range []string{"Cookie", "X-Goog-Fieldmask", "X-Codex-Exclude", "X-Http-Method-Override", "X-Api-Key", "Accept-Encoding"} {
			request.Header.Set(name, "unwanted")
		}
		request.Header.Set("User-Agent", "the-cli")
		if got := do(request); got.status != 200 || !strings.Contains(got.text, "done") {
			t.Fatalf("%+v", got)
		}
		got := mock.Requests()[0]
		headers := fmt.Sprint(got.Header)
		if got.Path != c.path || got.Header.Get(c.name) != c.value || !strings.Contains(headers, "the-cli") ||
			strings.Contains(headers, "unwanted") || strings.Contains(headers, r.Token()) {
			t.Errorf("the provider got %s %s", got.Path, headers)
		}
	}
}

func TestForwardsOnlyModelRequestsWithTheToken(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider Provider) {
		mock := startMock(t, realKey)
		r := start(t, Config{Provider: provider, Upstream: mock.URL()})
		good := r.request(t.Context(), true).URL.Path
		send := func(line, token string) int {
			conn, err := net.Dial("tcp", strings.TrimPrefix(r.URL(), "http://"))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: x\r\nX-Api-Key: %s\r\nContent-Length: 13\r\n\r\n{\"model\":\"m\"}", line, token)
			reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
			if err != nil {
				t.Fatal(err)
			}
			return reply.StatusCode
		}
		for _, line := range []string{"GET " + good, "POST /" + good, "POST " + good + "/../files", "POST " + good + "/batches",
			"POST " + good + "%2f..", "POST " + good + ";x", "POST " + mock.URL() + good, "POST /v1/files", "POST " + strings.ToUpper(good),
			"POST /v1beta/models/m:batchGenerateContent", "POST /v1beta/models/../files/m:generateContent",
			"POST /v1beta/models/m%2Fx:generateContent", "CONNECT " + strings.TrimPrefix(mock.URL(), "http://")} {
			if status := send(line, r.Token()); status != 404 {
				t.Errorf("%s gave %d", line, status)
			}
		}
		for _, token := range []string{"", realKey, r.Token() + "x"} {
			if status := send("POST "+good, token); status != 401 {
				t.Errorf("token %q gave %d", token, status)
			}
		}
		if status := send("POST "+good, r.Token()); status != 200 || len(mock.Requests()) != 1 {
			t.Errorf("the good request gave %d, and the provider got %d", status, len(mock.Requests()))
		}
		r.Close()
		if got := r.ask(); got.err == nil {
			t.Errorf("the token outlived the broker: %+v", got)
		}
	})
}

func TestFollowsNoRedirect(t *testing.T) {
	other := startMock(t, realKey)
	mock := startMock(t, realKey, mockmodel.Reply{Status: 307, Header: http.Header{"Location": {other.URL() + "/v1/messages"}}})
	r := start(t, Config{Provider: Anthropic, Upstream: mock.URL()})
	got := r.ask()
	if _, _, faults := r.seen(); got.status != 403 || strings.Contains(got.text, other.URL()) || len(other.Requests()) > 0 ||
		len(faults) != 1 || faults[0].Status != 307 {
		t.Errorf("%+v, %+v", got, faults)
	}
}

func TestTheKeyNeverComesBack(t *testing.T) {
	inPieces := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Request-Id", realKey)
		w.Header().Set("X-Echo", realKey)
		for _, c := range `{"text":"` + r.Header.Get("X-Api-Key") + ` sk-real\/key+0123456789 sk-","error":{"message":"` + realKey + `"}}` {
			fmt.Fprint(w, string(c))
			w.(http.Flusher).Flush()
		}
	}
	garbage := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // closing with it unread would reset the connection
		conn, _, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, realKey+"\r\n\r\n")
	}
	for _, upstream := range []string{startMock(t, "another").URL(), serveWith(t, inPieces), serveWith(t, garbage)} {
		r := start(t, Config{Provider: Anthropic, Upstream: upstream})
		got := r.ask()
		_, _, faults := r.seen()
		for _, text := range []string{got.text, fmt.Sprint(faults)} {
			if strings.Contains(text, "0123456789") || !strings.Contains(text, redacted) {
				t.Error(text)
			}
		}
	}
}

func TestAPlaceholderKeyLeavesTheModelsWordsAlone(t *testing.T) {
	mock := startMock(t, "dummy", mockmodel.Reply{Text: "var dummy int"})
	b, err := Start(Config{Provider: Anthropic, Upstream: mock.URL(), Key: "dummy\n"})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if got := (&rig{Broker: b, t: t}).ask(); !strings.Contains(got.text, "var dummy int") {
		t.Errorf("%+v", got)
	}
}

func TestAShortKeyLeavesAnErrorsOtherWordsAlone(t *testing.T) {
	for key, want := range map[string]string{
		"x":        `context_length_exceeded: x-api-key "[redacted]", %20x`,
		"sk-1234":  `context_length_exceeded: x-api-key "[redacted]", %20sk-1234`,
		"sk-12345": `context_length_exceeded: x-api-key "[redacted]", %20[redacted]`,
	} {
		said := `context_length_exceeded: x-api-key "` + key + `", %20` + key
		upstream := serveWith(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, said, http.StatusBadRequest) })
		b, err := Start(Config{Provider: Anthropic, Upstream: upstream, Key: key})
		if err != nil {
			t.Fatal(err)
		}
		if got := (&rig{Broker: b, t: t}).ask(); !strings.Contains(got.text, want) {
			t.Errorf("%s: %+v", key, got)
		}
		b.Close()
	}
}

func TestReportsTheProvidersErrors(t *testing.T) {
	const event = "event: x\ndata: %s\n\n"
	for _, c := range []struct {
		provider Provider
		status   int
		body     string
		want     Fault
		badKey   bool
	}{
		{Anthropic, 401, `{"error":{"type":"authentication_error","message":"no\n"}}`, Fault{Status: 401, Code: "authentication_error", Message: `no\n`}, true},
		{Gemini, 400, `{"error":{"code":400,"message":"no","details":[{"reason":"API_KEY_INVALID"}]}}`, Fault{Status: 400, Code: "API_KEY_INVALID", Message: "no"}, true},
		{OpenAI, 429, `{"error":{"code":"insufficient_quota","message":"no"}}`, Fault{Status: 429, Code: "insufficient_quota", Message: "no"}, false},
		{OpenAI, 502, `<html>`, Fault{Status: 502, Message: "<html>"}, false},
		{Anthropic, 200, fmt.Sprintf(event, `{"type":"error","error":{"type":"overloaded_error","message":"no"}}`), Fault{Status: 500, Code: "overloaded_error", Message: "no"}, false},
		{OpenAI, 200, fmt.Sprintf(event, `{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"no"}}}`), Fault{Status: 429, Code: "rate_limit_exceeded", Message: "no"}, false},
		{OpenAI, 200, fmt.Sprintf(event, `{"type":"error","code":"invalid_prompt","message":"no"}`), Fault{Status: 400, Code: "invalid_prompt", Message: "no"}, false},
	} {
		r := start(t, Config{Provider: c.provider, Upstream: serveWith(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})})
		got := r.ask()
		metered, estimated, faults := r.seen()
		if got.status != c.status || !strings.HasSuffix(got.text, c.body) || !strings.Contains(got.text, "Retry-After:[7]") ||
			len(faults) != 1 || faults[0] != c.want || faults[0].BadKey() != c.badKey || len(metered)+len(estimated) > 0 {
			t.Errorf("%s: %+v, %+v, %v, %v", c.body, got, faults, metered, estimated)
		}
	}
}

func TestRefusesALargeRequestUnread(t *testing.T) {
	mock := startMock(t, realKey)
	r := start(t, Config{Provider: Anthropic, Upstream: mock.URL()})
	never, _ := io.Pipe()
	defer never.Close()
	announced := r.post(t.Context(), "/v1/messages", never)
	announced.ContentLength = maxRequestBytes + 1
	announced.Header.Set("Expect", "100-continue")
	chunked := r.post(t.Context(), "/v1/messages", io.MultiReader(strings.NewReader(strings.Repeat(" ", maxRequestBytes+1))))
	for _, request := range []*http.Request{announced, chunked} {
		if got := do(request); got.status != 413 || !strings.Contains(got.text, "32 MiB") || len(mock.Requests()) > 0 {
			t.Errorf("%+v", got)
		}
	}
}

func TestGoesThroughTheUsersProxy(t *testing.T) {
	provider := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Proto) }))
	provider.EnableHTTP2 = true
	provider.StartTLS()
	defer provider.Close()
	var tunnels atomic.Int32
	proxy := serveWith(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic dTpzZWNyZXQ=" {
			http.Error(w, "secret", http.StatusProxyAuthRequired)
			return
		}
		tunnels.Add(1)
		server, _ := net.Dial("tcp", provider.Listener.Addr().String())
		client, _, _ := w.(http.Hijacker).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); server.Close() }()
		_, _ = io.Copy(client, server)
	})
	trust := provider.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	trust.ServerName = "example.com"
	for setting, want := range map[string]string{
		strings.Replace(proxy, "//", "//u:secret@", 1): "HTTP/2.0", proxy: "407", "http://u:secret/@x": "HTTPS_PROXY is not of the form",
	} {
		r := start(t, Config{Provider: Anthropic, Upstream: "https://provider.invalid", Environ: []string{"HTTPS_PROXY=" + setting}, tls: trust.Clone()})
		if got := r.ask(); !strings.Contains(got.text, want) || strings.Contains(got.text, "secret") {
			t.Errorf("%+v", got)
		}
	}
	if tunnels.Load() != 1 {
		t.Errorf("%d tunnels", tunnels.Load())
	}
}

func TestStartNamesWhatIsWrong(t *testing.T) {
	for want, config := range map[string]Config{
		"no provider":   {Key: "k"},
		"is empty":      {Provider: Gemini, Key: " "},
		"line break":    {Provider: Gemini, Key: "secret\nb"},
		"not of the":    {Provider: Gemini, Key: "k", Upstream: "provider.invalid/secret"},
		"of the form":   {Provider: Gemini, Key: "k", Upstream: "http://u:1/secret@provider.invalid"},
		"Authorization": {Provider: OpenAI, Key: "k", Upstream: "http://u:secret@provider.invalid"},
	} {
		if _, err := Start(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
