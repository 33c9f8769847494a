// Package transcript shows an agent's events to a person at a terminal.
package transcript

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/printable"
	"github.com/paddock-run/paddock/internal/wire"
)

// The styles, as terminals number them.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// View writes the agent's text to Out, and all else to Notes. Nothing of the agent's can act on the terminal.
type View struct {
	Out, Notes io.Writer
	// Colour is for Notes.
	Colour bool

	// midLine says that Out does not end in a line feed, and spoke that it has any text.
	midLine, spoke bool
	// calls holds the summaries of the calls that have no result yet.
	calls map[string]string
}

// Show writes one event. Its error is that of Out.
func (v *View) Show(e agent.Event) error {
	switch e.Type {
	case agent.EventText:
		return v.text(e.Text)
	case agent.EventInit:
		if e.Model != "" {
			v.note(dim, "model: %s", e.Model)
		}
	case agent.EventToolCall:
		if v.calls == nil || len(v.calls) > 1000 {
			v.calls = map[string]string{}
		}
		v.calls[e.ID] = firstLine(e.Summary)
		v.note(dim, "> %s %s", printable.Line(e.Tool), v.calls[e.ID])
	case agent.EventToolResult:
		if e.Failed() {
			v.note(yellow, "! %s %s: %s", printable.Line(e.Tool), v.calls[e.ID], toolFailure(e))
		}
		delete(v.calls, e.ID)
	case agent.EventHook:
		v.note(dim, "status: %s", e.Signal)
	case agent.EventNotice:
		if e.Warning {
			v.note(yellow, "warning: %s", e.Text)
		} else {
			v.note(dim, "%s", e.Text)
		}
	case agent.EventResult:
		return v.result(*e.Result)
	case agent.EventThinking:
		v.endLine()
	case agent.EventOther:
	}
	return nil
}

func (v *View) text(text string) error {
	if text = printable.Plain(text); text == "" {
		return nil
	}
	v.midLine, v.spoke = !strings.HasSuffix(text, "\n"), true
	_, err := io.WriteString(v.Out, text)
	return err
}

func (v *View) endLine() {
	if v.midLine {
		_ = v.text("\n")
	}
}

// note indents later lines, so that no message can pass for one of paddock's own.
func (v *View) note(style, format string, args ...any) {
	v.endLine()
	indent := ""
	for line := range strings.SplitSeq(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n") {
		if line = indent + printable.Line(line); v.Colour {
			line = "\x1b[" + style + "m" + line + "\x1b[0m"
		}
		_, _ = fmt.Fprintln(v.Notes, line)
		indent = "  "
	}
}

func firstLine(text string) string {
	line, rest, _ := strings.Cut(strings.TrimSpace(printable.Plain(wire.Cut(text, 1000))), "\n")
	if rest != "" {
		line += " …"
	}
	return wire.Cut(line, 120)
}

func toolFailure(e agent.Event) string {
	what, output := printable.Line(e.Outcome), e.Output
	if e.ExitCode != nil {
		what = fmt.Sprint("exit code ", *e.ExitCode)
		output = strings.TrimPrefix(output, fmt.Sprintf("Exit code %d\n", *e.ExitCode)) // Claude Code's first line
	}
	return strings.TrimSuffix(what+": "+firstLine(output), ": ")
}

func (v *View) result(r agent.Result) (err error) {
	if !v.spoke || len(r.Structured) > 0 && strings.TrimSpace(r.Text) != string(r.Structured) {
		v.endLine()
		err = v.text(cmp.Or(string(r.Structured), r.Text))
	}
	v.endLine()
	_, _ = fmt.Fprintln(v.Notes)
	if r.Sandbox != nil {
		for _, d := range r.Sandbox.Denials {
			v.note(yellow, "denied %s: %s\n%s", d.Kind, printable.Line(d.Target), printable.Line(d.Hint))
		}
		for _, hit := range r.Sandbox.LimitsHit() {
			v.note(yellow, "%s", hit)
		}
	}
	if r.Failure == nil {
		v.note(green, "ok: %s", figures(r))
	} else {
		v.note(red, "failed (%s): %s", r.Failure.Kind, r.Failure.Message)
		v.note(dim, "%s", figures(r))
	}
	return err
}

// Next writes the commands to type next. Resumer is the backend's name, if it can resume.
func (v *View) Next(r agent.Result, resumer string) {
	switch c := r.Changes; {
	case r.Run == "":
		return
	case c != nil && c.Files > 0:
		v.note(bold, "%s changed, +%d -%d, in a checkout. Next:\npaddock diff %s\npaddock apply %[4]s\npaddock discard %[4]s",
			english.Plural(c.Files, "file", ""), c.Added, c.Removed, r.Run)
	case c != nil:
		v.note(dim, "nothing changed. To read it again: paddock logs %s", r.Run)
	default:
		v.note(dim, "to read it again: paddock logs %s", r.Run)
	}
	if resumer != "" && r.Session != "" {
		v.note(dim, "to go on: paddock agent %s --resume %s PROMPT", resumer, r.Run)
	}
}

func figures(r agent.Result) string {
	parts := []string{"tokens unknown", "cost unknown"}
	if u := r.Usage; u != nil {
		parts[0] = fmt.Sprintf("%s tokens in, %s out, %s cached", humanize.Comma(u.Input+u.CacheWrite), humanize.Comma(u.Output), humanize.Comma(u.CacheRead))
	}
	if r.CostUSD != nil {
		parts[1] = fmt.Sprintf("$%.4f", *r.CostUSD)
	}
	if r.DurationMS > 0 {
		parts = append(parts, time.Duration(r.DurationMS*float64(time.Millisecond)).Round(10*time.Millisecond).String())
	}
	return strings.Join(parts, "; ")
}
