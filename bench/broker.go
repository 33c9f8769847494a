//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/broker"
)

// broker times a reply's first byte, straight from a server that answers at once, and through the broker.
func (b *bench) broker() error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: "+`{"type":"message_start","message":{"usage":{"input_tokens":100}}}`+"\n\n")
		w.(http.Flusher).Flush()
		fmt.Fprint(w, "data: "+`{"type":"message_stop"}`+"\n\n")
	}))
	defer server.Close()
	began := time.Now()
	through, err := broker.Start(broker.Config{Provider: broker.Anthropic, Upstream: server.URL, Key: "sk-a-key-of-the-usual-length"})
	if err != nil {
		return err
	}
	defer through.Close()
	starting := time.Since(began)

	printHeading("A reply's first byte", "request", "direct, ms", "through the broker, ms", "added, ms", "added at the 90th percentile")
	for _, c := range []struct {
		turns int
		isNew bool
	}{{0, true}, {50, true}, {400, true}, {50, false}, {400, false}, {2000, false}} {
		// No request is sent twice. Either its first turn differs from all before it, or its last does.
		body, name := conversation(c.turns), "a conversation's next"
		place := bytes.LastIndex(body, []byte(turnMark))
		if c.isNew {
			place, name = bytes.Index(body, []byte(turnMark)), "all new"
		}
		serial := 0
		next := func() []byte {
			serial++
			copy(body[place:], fmt.Sprintf("%0*d", len(turnMark), serial))
			return body
		}
		var direct, brokered entrant
		if err := race(0, 20+b.rounds, []*entrant{firstByte(&direct, server.URL, "", next), firstByte(&brokered, through.URL(), through.Token(), next)}); err != nil {
			return err
		}
		direct.times, brokered.times = direct.times[20:], brokered.times[20:]
		fmt.Printf("| %.1f KB, %s | %.2f | %.2f | %.2f | %.2f |\n", float64(len(body))/1000, name, direct.median(), brokered.median(),
			brokered.median()-direct.median(), brokered.milliseconds(0.9)-direct.milliseconds(0.9))
	}
	fmt.Printf("\nThe broker started in %.2f ms.\n", starting.Seconds()*1000)
	return nil
}

// firstByte returns an entrant that reads a whole reply, and notes in result when its body's first byte came.
func firstByte(result *entrant, base, token string, body func() []byte) *entrant {
	return &entrant{name: base, run: func() error {
		request, err := http.NewRequest(http.MethodPost, base+"/v1/messages", bytes.NewReader(body()))
		if err != nil {
			return err
		}
		request.Header.Set("X-Api-Key", token)
		began := time.Now()
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if _, err := io.ReadFull(reply.Body, make([]byte, 1)); err != nil || reply.StatusCode != http.StatusOK {
			return fmt.Errorf("status %d: %w", reply.StatusCode, err)
		}
		result.times = append(result.times, time.Since(began))
		_, err = io.Copy(io.Discard, reply.Body)
		return err
	}}
}

const turnMark = "Go ahead"

// conversation is a request after so many tool calls, each of which read 2 KB of source code.
func conversation(turns int) []byte {
	code, _ := json.Marshal(strings.Repeat("\tif err != nil {\n\t\treturn fmt.Errorf(\"open %s: %w\", name, err)\n\t}\n", 30))
	turn := `,{"role":"assistant","content":[{"type":"text","text":"` + turnMark + `, I read."},{"type":"tool_use","id":"t","name":"Read","input":{"file_path":"a.go"}}]}` +
		`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":` + string(code) + `}]}`
	return []byte(`{"model":"m","stream":true,"max_tokens":1000,"messages":[{"role":"user","content":"` + turnMark + `."}` + strings.Repeat(turn, turns) + `]}`)
}
