package broker

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
)

var longTurn = `{"role":"user","content":"` + strings.Repeat("a", markStep) + `"}`

func TestKnownTurnsAreNotReadAgain(t *testing.T) {
	d, _ := Anthropic.dialect()
	r := recent{dialect: &d, allowFetch: true}
	known := `{"model":"m","messages":[` + longTurn + `,{"url":"https://x.invalid"},` + longTurn
	if _, err := r.inspect([]byte(known + `]}`)); err != nil {
		t.Fatal(err)
	}
	r.allowFetch = false // no broker does this: it shows what is read
	for turn := range 3 {
		known += "," + longTurn
		if _, err := r.inspect([]byte(known + `]}`)); err != nil || len(r.requests) != 1 {
			t.Fatalf("turn %d: %v, with %d remembered", turn, err, len(r.requests))
		}
	}
	if _, err := r.inspect([]byte(strings.Replace(known, "user", "User", 1) + `]}`)); !errors.Is(err, ErrFetch) {
		t.Errorf("with one byte changed: %v", err)
	}
}

func TestAFetchInALongConversationIsRefused(t *testing.T) {
	mock := startMock(t, realKey)
	r := start(t, Config{Provider: Anthropic, Upstream: mock.URL()})
	turns := slices.Repeat([]string{longTurn}, 5)
	post := func(turns []string) int {
		return do(r.post(t.Context(), "/v1/messages", strings.NewReader(`{"model":"m","messages":[`+strings.Join(turns, ",")+`]}`))).status
	}
	post(turns)
	for at := range len(turns) + 1 {
		for range 2 { // what was refused is not remembered
			if status := post(slices.Insert(slices.Clone(turns), at, `{"url":"https://x.invalid"}`)); status != 400 || len(mock.Requests()) != 1 {
				t.Fatalf("as turn %d: status %d, and the provider got %d requests", at, status, len(mock.Requests()))
			}
		}
	}
}

func TestAClosedBrokerKeepsNoRequest(t *testing.T) {
	r := start(t, Config{Provider: Anthropic, Upstream: startMock(t, realKey).URL()})
	do(r.post(t.Context(), "/v1/messages", strings.NewReader(`{"model":"m","messages":[{},`+longTurn+`]}`)))
	r.recent.mu.Lock()
	kept := len(r.recent.requests)
	r.recent.mu.Unlock()
	if r.Close(); kept != 1 || len(r.recent.requests) != 0 {
		t.Errorf("%d kept while open, and %d after", kept, len(r.recent.requests))
	}
}

func TestEarlierRequestsChangeNoVerdict(t *testing.T) {
	d, _ := Anthropic.dialect()
	pieces := []string{
		`,{"ttl":"1h"}`, `,{"max_output_tokens":7}`, `,"fast"`, `,1`, `2`, ` `, `,[{},{}]`, `,{"url":"x"}`, `,{"type":"mcp"}`, `,`, `}`, `"`,
		`],"speed":[{}`, `],"generation_config":[1,{}`, `],"tools":[{}`, `],"Messages":[{}`, `],"max_tokens":9,"system":[{}`,
	}
	more := rapid.SliceOfN(rapid.OneOf(rapid.Just(","+longTurn), rapid.Just(","+longTurn), rapid.SampledFrom(pieces)), 0, 8)
	testenv.Check(t, func(t *rapid.T) {
		r := recent{dialect: &d}
		var parts []string
		for range 20 {
			next := slices.Concat(parts[:len(parts)-rapid.IntRange(0, len(parts)).Draw(t, "dropped")], more.Draw(t, "more"))
			body := []byte(`{"model":"m","messages":[{}` + strings.Join(next, "") + `]}`)
			got, err := r.inspect(body)
			fresh := recent{dialect: &d}
			if want, wantErr := fresh.inspect(body); got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("got %+v, %v; a whole reading gives %+v, %v", got, err, want, wantErr)
			}
			if len(fresh.requests) > 0 && !slices.Equal(r.requests[0].marks, fresh.requests[0].marks) || len(r.requests) > maxRecent {
				t.Fatalf("%d remembered, the latest with the marks %v", len(r.requests), r.requests[0].marks)
			}
			if err == nil {
				parts = next
			}
		}
	})
}
