package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/paddock-run/paddock/internal/doctor"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

type resultJSON struct {
	ID         string        `json:"id"`
	ExitCode   int           `json:"exit_code"`
	Signal     *string       `json:"signal"`
	TimedOut   bool          `json:"timed_out"`
	DurationMS float64       `json:"duration_ms"`
	Stdout     outputJSON    `json:"stdout"`
	Stderr     outputJSON    `json:"stderr"`
	Sandbox    policy.Report `json:"sandbox"`
}

type outputJSON struct {
	Text      string  `json:"text"`
	Bytes     int64   `json:"bytes"`
	Truncated bool    `json:"truncated"`
	Spill     *string `json:"spill"`
	Dropped   int64   `json:"dropped,omitempty"`
}

func printResult(r run.Result) error {
	output := func(o shell.Output) outputJSON {
		return outputJSON{o.Text, o.Bytes, o.Truncated, nullIfEmpty(o.Spill), o.Dropped}
	}
	return printJSON(resultJSON{
		r.ID, r.ExitCode, nullIfEmpty(r.Signal), r.TimedOut, milliseconds(r.Duration),
		output(r.Stdout), output(r.Stderr), r.Sandbox,
	})
}

func printJSON[T resultJSON | run.Explanation | doctor.Report](value T) error {
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func nullIfEmpty(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// noteResult tells the user what the command's own output cannot.
func noteResult(r run.Result) {
	const maxNotes = 5
	for i, d := range r.Sandbox.Denials {
		// A held file is always named: it may need the user's attention.
		if i < maxNotes || d.Source == policy.Observed && d.Kind == policy.KindWrite {
			notef("denied %s: %s\n%s", d.Kind, printable.Line(d.Target), printable.Line(d.Hint))
		}
	}
	if total := len(r.Sandbox.Denials); total > maxNotes {
		notef(`%d denials in all; "paddock runs --json %s" lists them`, total, r.ID)
	}
	// Without namespaces, a server or a shared /tmp fails in a way that names no path.
	if r.ExitCode != 0 && len(r.Sandbox.Denials) == 0 && slices.Contains(r.Sandbox.Missing, policy.MissingLoopback) &&
		strings.Contains(strings.ToLower(r.Stdout.Text+r.Stderr.Text), "permission denied") {
		notef("this machine gives commands no loopback or /tmp of their own, which may be the cause\n" +
			`a server needs --publish PORT; "paddock doctor" says what else can be done`)
	}
	for _, hit := range r.Sandbox.LimitsHit() {
		notef("%s", hit)
	}
	if r.TimedOut {
		notef("timed out after %v", r.Timeout)
	}
}
