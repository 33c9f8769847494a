package transcript

import (
	"strings"
	"testing"

	"github.com/paddock-run/paddock/agent"
)

func TestFailedToolShowsItsCauseNotItsStatusTwice(t *testing.T) {
	var notes strings.Builder
	view := View{Out: &notes, Notes: &notes}
	for _, event := range []agent.Event{
		{Type: agent.EventToolCall, ID: "1", Tool: "Bash", Summary: "make"},
		{Type: agent.EventToolResult, ID: "1", Tool: "Bash", Outcome: "error", ExitCode: new(2), Output: "Exit code 2\nno rule"},
	} {
		if err := view.Show(event); err != nil {
			t.Fatal(err)
		}
	}
	if want := "> Bash make\n! Bash make: exit code 2: no rule\n"; notes.String() != want {
		t.Errorf("got %q, want %q", notes.String(), want)
	}
}
