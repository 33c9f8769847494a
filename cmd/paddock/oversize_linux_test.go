package main

import (
	"strings"
	"testing"
)

// Each input is endless, or far past its limit. Under the cap on memory, reading it whole would be a crash.
func TestInputPastItsLimit(t *testing.T) {
	for name, c := range map[string]struct{ setup, command, want string }{
		"shell text":    {"", "yes | paddock exec --file -", "longer than the limit"},
		"prompt":        {"", "yes | paddock agent cursor -", "longer than the limit"},
		"schema":        {"", "yes | paddock agent claude --schema - x", "longer than the limit"},
		"tasks":         {"truncate -s 9G tasks", "paddock batch tasks", "limit"},
		"configuration": {"mkdir -p ~/.config/paddock; truncate -s 9G ~/.config/paddock/config.toml", "paddock exec true", "larger than 1 MiB"},
		"dsh manifest":  {"mkdir -p ~/.dsh/profiles/web; truncate -s 9G ~/.dsh/profiles/web/package.json", "paddock dsh install", "MiB"},
		"policy":        {"", "paddock exec $(seq -f --hide=%g 5000) true", "more than 4096"},
		"stream line":   {"", "head -c 1G /dev/zero | paddock replay cursor -", "skipped a line of 1073741824 bytes"},
		"MCP message":   {"", "{ head -c 1G /dev/zero; echo; until [ -s out ]; do sleep 0.01; done; } | paddock mcp &> out || true; cat out", "the limit is 33554432"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, full)
			// Go reserves address space that it never uses, so the cap is on data.
			if got := s.bare(c.setup + "\nulimit -d 500000; " + c.command + " 2>&1 || true"); !strings.Contains(got, c.want) {
				t.Errorf("%.500s", got)
			}
		})
	}
}
