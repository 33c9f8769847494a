package conformance

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/mockmodel"
)

// failsAs has the provider fail after one good reply, which must still be counted.
func failsAs(failure reply, kind agent.FailureKind) func(*testing.T, *site) {
	return func(t *testing.T, s *site) {
		s.script(reply{Shell: "true"}, failure)
		r := s.agent("try").mustFail(1, kind)
		if !r.Failure.Retryable || r.Usage == nil || r.Usage.Output < usageOf(1).Output || len(s.mock.Requests()) > 20 {
			t.Fatalf("after %d requests:\n%s", len(s.mock.Requests()), r.output)
		}
	}
}

// endsEarly is a gateway that closes the reply in good order, short of its last event.
func endsEarly(_ *testing.T, s *site) {
	s.script(reply{Text: "half", Cut: true})
	target, _ := url.Parse(s.mock.URL())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		response.Body = io.NopCloser(bytes.NewReader(body))
		return nil
	}
	gateway := httptest.NewServer(proxy)
	defer gateway.Close()
	s.Env = append(s.Env, s.urlVariable+"="+gateway.URL+s.urlPath)
	s.agent("try").mustFail(1, agent.FailureNetwork)
}

func wrongKey(t *testing.T, s *site) {
	const wrong = "sk-wrong-0123456789abcdef"
	s.script()
	s.Env = append(s.Env, s.keyVariable+"="+wrong)
	r := s.agent("try").mustFail(1, agent.FailureAuth, s.keyVariable)
	if requests := len(s.mock.Requests()); requests != 1 || r.Failure.Retryable || strings.Contains(r.output, wrong) || strings.Contains(r.output, "retrying") {
		t.Fatalf("after %d requests:\n%s", requests, r.output)
	}
}

func noKey(_ *testing.T, s *site) {
	s.script()
	s.Env = append(s.Env, s.keyVariable+"=")
	s.agent("try").mustFail(1, agent.FailureAuth, "set "+s.keyVariable, "subscription", "paddock mcp")
}

func hitsBudget(t *testing.T, s *site) {
	usage := mockmodel.Usage{Input: 100, Output: 10_000}
	s.script(reply{Shell: "echo more >> file", Usage: usage})
	each := *agent.Prices{}.Cost(s.model, agent.Usage(usage))
	r := s.agent("spend", "--max-cost="+dollars(1.5*each)).mustFail(1, agent.FailureBudget)
	if requests := len(s.mock.Requests()); requests != 2 || dollars(*r.CostUSD) != dollars(2*each) || r.Changes.Files != 1 {
		t.Fatalf("after %d requests:\n%s", requests, r.output)
	}
	s.agent("spend", "--max-cost=1", "--model=unheard-of").mustFail(125, agent.FailureConfig, "price")
}

// stubborn leaves its session, and takes no notice of a polite signal.
const stubborn = `touch started; setsid sh -c 'trap "" TERM HUP INT; sleep 601' >/dev/null 2>&1 & sleep 602`

func hitsDeadline(t *testing.T, s *site) {
	// A deadline that passes while the CLI is still starting shows too little.
	for _, limit := range []string{"5s", "15s", "90s"} {
		s.script(reply{Shell: stubborn}, reply{Hang: true})
		r := s.agent("wait", "--in-place", "--timeout="+limit).mustFail(124, agent.FailureTimeout)
		if left := s.processes(); len(left) > 0 {
			t.Fatalf("still running: %q", left)
		}
		if s.shell("git status --porcelain") != "" {
			r.mustHaveUsed(1)
			return
		}
	}
	t.Fatal("the command never started")
}

func leavesNothingWhenKilled(t *testing.T, s *site) {
	s.script(reply{Shell: stubborn}, reply{Hang: true})
	cmd := s.agentCommand("wait")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.waitUntil("the command runs", func() bool { return slices.Contains(s.processes(), "sleep 601 ") })
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	s.waitUntil("all is dead", func() bool { return len(s.processes()) == 0 })
}

func dollars(usd float64) string { return strconv.FormatFloat(usd, 'f', 6, 64) }
