package web_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// beginCat starts a command that prints what it is told, until its input is closed.
func (s *site) beginCat() (id string, input io.WriteCloser) {
	cmd := s.paddock("exec", "cat")
	input, err := cmd.StdinPipe()
	must(s.t, err)
	return s.begin(cmd), input
}

func TestALiveCommandShowsWithoutAReloadAndStopEndsIt(t *testing.T) {
	s := newSite(t)
	b := open(t, s.link)
	b.shows("main", "paddock exec 'echo hello'")
	id, input := s.beginCat()
	b.shows("#run-"+id, "running")
	b.click("#run-" + id)
	b.until("document.querySelector('#log') && (window.samePage = true)")

	fmt.Fprint(input, "\x1b[31mred\x1b[m\n10%")
	b.shows("#log", "10%")
	fmt.Fprint(input, "\r100%\n")
	b.shows("#log", "100%")
	if got := b.text("#log"); got != "red\n100%\n" || !evaluate[bool](b, "window.samePage") {
		t.Errorf("the page has %q", got)
	}
	if !evaluate[bool](b, "getComputedStyle(document.querySelector('.fg2')).color !== getComputedStyle(document.body).color") {
		t.Error("red is not coloured")
	}

	many := strings.Repeat("one of many\n", 2000)
	fmt.Fprint(input, "open ")
	b.shows("#log", "open ")
	fmt.Fprint(input, many+"last")
	b.shows("#log", "last")
	lines := evaluate[float64](b, "(log => (log.scrollHeight - 24) / parseFloat(getComputedStyle(log).lineHeight))(document.querySelector('#log'))")
	if b.text("#log") != "red\n100%\nopen "+many+"last" || b.count(".block") == 0 || lines < 2000 || lines > 2006 {
		t.Errorf("2,003 lines that came in blocks take up %v", lines)
	}

	b.click("#stop")
	b.shows("#head", "cancelled")
	if s.runs()[0].Outcome != "cancelled" || b.count("#stop") > 0 {
		t.Error(s.runs())
	}
}

func TestADroppedStreamResumesWithNoGapAndNoRepeat(t *testing.T) {
	s := newSite(t)
	link, err := url.Parse(s.link)
	must(t, err)
	var down, failing atomic.Bool
	var streams atomic.Int32
	relay := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: link.Host})
		r.Out.Header.Del("Origin")
	}}
	between := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() && failing.CompareAndSwap(true, false) {
			w.WriteHeader(http.StatusInternalServerError)
			return
		} else if down.Load() {
			panic(http.ErrAbortHandler)
		}
		if strings.HasSuffix(r.URL.Path, "/events") {
			streams.Add(1)
		}
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(between.Close)
	id, input := s.beginCat()
	b := open(t, between.URL+link.Path+"runs/"+id)
	var want strings.Builder
	for round := range 3 {
		// Each drop comes inside a colour, and inside a character.
		fmt.Fprintf(input, "\x1b[32mbefore %d \xe7\x95", round)
		b.shows("#log", fmt.Sprint("before ", round))
		failing.Store(round == 1) // after which the browser would give up
		down.Store(true)
		between.CloseClientConnections()
		b.until("!document.querySelector('#offline').hidden")
		fmt.Fprintf(input, "\x8c during %d\x1b[m\n", round)
		await(t, "the output to be recorded", func() bool {
			return !failing.Load() && strings.Contains(s.output("logs", id), fmt.Sprint("during ", round))
		})
		down.Store(false)
		b.shows("#log .fg3", fmt.Sprint("during ", round))
		fmt.Fprintf(&want, "before %d 界 during %[1]d\n", round)
	}
	must(t, input.Close())
	b.shows("#head .outcome", "ok")
	if got := b.text("#log"); got != want.String() || streams.Load() < 4 {
		t.Errorf("after %d streams the page has %q", streams.Load(), got)
	}
}

func TestAnAgentIsFollowedLiveAndItsDiffIsApplied(t *testing.T) {
	s := newSite(t)
	gate := filepath.Join(s.Root, "gate")
	id := s.begin(s.agent(`hook {"hook_event_name":"sessionStart"}`, "say I will **edit**.",
		"shell until [ -e "+gate+" ]; do sleep 0.05; done; echo two >> kept.txt; echo '"+autoRunSettings+"' > .mcp.json; seq 5000", "say Done."))
	b := open(t, s.link+"runs/"+id)
	b.shows(".step.text strong", "edit")
	b.shows("#head", "hooks: running")
	b.click(".step.waiting summary")
	must(t, os.WriteFile(gate, nil, 0o644))
	b.shows(".step.tool.ok[open]", "4999")
	b.shows("#facts", "1,000 in, 100 out")
	if b.count(".step.tool") != 1 || !strings.Contains(b.text("#facts"), "$0.0025") || strings.Contains(b.text("#log"), "\n2500\n") {
		t.Errorf("%.2000s", b.text("main"))
	}
	b.click(".step.tool [data-load]")
	b.shows(".step.tool", "\n2500\n")
	if logs := s.output("logs", id); !strings.Contains(logs, "I will **edit**.") || strings.Contains(logs, `"type"`) {
		t.Errorf("logs: %.500s", logs)
	}

	s.output("prune", "--all")
	b.visit(s.link)
	b.shows(".row", "to review")
	b.click(".row")
	b.click("#review")
	b.shows(".file .added", "two")
	if b.count(".flagged") != 1 || !strings.Contains(b.text(".flagged"), ".mcp.json") || s.shell("git status --short") != "" {
		t.Errorf("before applying: %s", b.text("main"))
	}
	b.click("#apply")
	b.shows(".decision", "Applied 1 file")
	if got := s.shell("git status --short; cat kept.txt"); got != " M kept.txt\none\ntwo\n" {
		t.Errorf("after applying: %q", got)
	}
	b.click("[name=auto-run]")
	b.click("#apply")
	b.shows(".decision", "Applied 2 files")
	s.shell("test -e .mcp.json")
	if b.visit(s.link); strings.Contains(b.text(".row"), "to review") {
		t.Error("the list still asks for a review")
	}
	if s.output("prune", "--all"); len(s.runs()) > 0 {
		t.Error("the run is still spared")
	}
}

func TestAConflictChangesNothingAndDiscardAsksFirst(t *testing.T) {
	s := newSite(t)
	id := s.finish(s.agent("shell echo theirs > kept.txt; echo new > new.txt"))
	s.shell("echo mine > kept.txt")
	b := open(t, s.link+"runs/"+id+"/changes")
	b.click("#apply")
	b.shows(".empty", "conflicts:\nkept.txt")
	b.shows(".empty", "apply again")
	b.visit(s.link + "runs/" + id + "/changes")
	b.click("#discard")
	if !strings.Contains(s.output("diff", id), "+theirs") {
		t.Error("the work went before the answer")
	}
	b.click("#confirm .danger")
	b.shows(".empty", "Discarded")
	if got := s.shell("ls; cat kept.txt"); got != "kept.txt\nmine\n" || !strings.Contains(s.output("diff", id), "discarded") {
		t.Errorf("%q", got)
	}
}

func TestStopEndsOneJobOfASessionAndOnlyFromOutside(t *testing.T) {
	s := newSite(t)
	server := s.paddock("mcp")
	input, err := server.StdinPipe()
	must(t, err)
	s.start(server)
	fmt.Fprintln(input, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	for i, background := range []bool{true, false, true} {
		fmt.Fprintf(input, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"bash","arguments":{"command":"sleep 600","description":"wait","run_in_background":%v}}}`+"\n", i+2, background)
		await(t, "the command", func() bool { return len(s.runs()) == i+1 })
	}
	runs := s.runs()
	confined := s.output("exec", fmt.Sprintf("%s stop %s; mkdir -p %s/stop; touch %[3]s/stop/%[2]s; sleep 0.5", s.binary, runs[0].ID, s.state))
	for _, run := range runs[1:] {
		if got := s.output("stop", run.ID[:6]); got != "run "+run.ID+" has ended: cancelled\n" {
			t.Error(got)
		}
	}
	if got := s.runs()[1]; got != runs[0] || got.Outcome != "running" {
		t.Errorf("%v, after a confined command's %q", got, confined)
	}
	if got := s.output("stop", runs[1].ID); !strings.Contains(got, "is not running") {
		t.Error(got)
	}
	if b := open(t, s.link); b.count(".group") != 1 || b.count(".group .row") != 3 || !strings.Contains(b.text(".group-head"), "MCP session") {
		t.Error(b.text("main"))
	}
}

func TestCtrlCDoesNotWaitForADownloadThatNobodyReads(t *testing.T) {
	s := newSite(t)
	download, err := http.Get(s.link + "runs/" + s.finish(s.paddock("exec", "head -c 32M /dev/zero")) + "/output")
	must(t, err)
	defer download.Body.Close()
	for _, action := range []string{"stop", "apply", "discard"} {
		if response, _ := s.request("POST", s.link+"runs/nothing/"+action); response.StatusCode != http.StatusNotFound {
			t.Errorf("%s: %s", action, response.Status)
		}
	}
	must(t, s.console.Process.Signal(os.Interrupt))
	must(t, s.console.Wait())
	if _, err := io.Copy(io.Discard, download.Body); err == nil {
		t.Error("a part of the download passed for the whole")
	}
}

func TestListenTakesOnlyTheLoopback(t *testing.T) {
	s := newSite(t)
	for _, address := range []string{"0.0.0.0:0", "[::]:0", "192.0.2.1:80", "example.org:80", "127.0.0.1", "127.0.0.1:99999"} {
		if got := s.output("ui", "--listen", address); !strings.Contains(got, "only a loopback address") {
			t.Errorf("%s: %s", address, got)
		}
	}
	link, err := url.Parse(s.link)
	must(t, err)
	if got := s.output("ui", "--listen", "localhost:"+link.Port()); !net.ParseIP(link.Hostname()).IsLoopback() || !strings.Contains(got, link.Host+": bind") {
		t.Errorf("%s: %s", link.Host, got)
	}
}
