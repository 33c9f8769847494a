package main

import (
	"strings"
	"testing"
)

func TestTheCommandOfferedForAConflictTakesWhatFits(t *testing.T) {
	for _, workspace := range []string{".", "part"} {
		t.Run(workspace, func(t *testing.T) {
			s := newProject(t)
			s.bare("mkdir part other; echo base | tee both > part/both; git add .; git commit -qm both")
			id := s.cursor("shell echo theirs | tee both > new", "--workspace", workspace).mustSucceed(t).Run
			s.bare("echo mine > " + workspace + "/both")
			got := s.paddock("apply", id)
			_, offered, found := strings.Cut(got.stderr, "paddock diff "+id+" | ")
			if got.status != 1 || !found {
				t.Fatalf("%+v", got)
			}
			s.bare("cd other; " + strings.TrimSpace(offered) + " <<'END' || true\n" + s.paddock("diff", id).stdout + "END\n")
			if have := s.bare("cd " + workspace + "; cat new both"); have != "theirs\nmine\n" {
				t.Error(have)
			}
		})
	}
}

func TestGitApplyIsNotOfferedForAutoRunFiles(t *testing.T) {
	s := newProject(t)
	id := s.cursor(`shell echo theirs > both; echo '{"mcpServers":{"a":{"command":"x"}}}' > .mcp.json`).mustSucceed(t).Run
	s.bare("echo mine > both")
	if got := s.paddock("apply", id); got.status != 1 || strings.Contains(got.stderr, "git") {
		t.Errorf("%+v", got)
	}
	if got := s.paddock("diff", id); !strings.Contains(got.stderr, "auto-run file: .mcp.json") {
		t.Errorf("%+v", got)
	}
	if got := s.paddock("__complete", "apply", ""); !strings.HasPrefix(got.stdout, id) {
		t.Errorf("the work is still pending, and is not offered: %+v", got)
	}
}
