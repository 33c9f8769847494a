package main

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/paddock-run/paddock/internal/testenv"
)

func TestBytesPassUnchanged(t *testing.T) {
	onEach(t, tiers, func(t *testing.T, s site) {
		data := make([]byte, 5<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		cmd := s.command("exec", "tee /dev/stderr")
		cmd.Stdin = bytes.NewReader(data)
		if got := s.finish(cmd); got.stdout != string(data) || got.stderr != string(data) || got.status != 0 {
			t.Fatalf("status %d, with %d and %d bytes", got.status, len(got.stdout), len(got.stderr))
		}
	})
}

func TestStreamsBehaveAsOutside(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	s.bare("seq 3 > lines")
	for _, script := range []string{
		`RUN yes | head -1; echo "${PIPESTATUS[0]}"`,
		`RUN 'for i in $(seq 200); do echo out $i; echo err $i >&2; done' 2>&1`,
		`{ RUN 'read line; echo "inside $line"'; cat; } < lines`,
		`seq 3 | { RUN 'read line; echo "inside $line"'; cat; }`,
		`rm -f fifo; mkfifo fifo; seq 3 > fifo & { RUN 'read line; echo "inside $line"'; RUN true; cat; } < fifo`,
		`seq 100000 | { RUN 'head -c 100001 | cksum'; cksum; }`,
		// On a busy machine, cat can take longer to start than a leftover may linger.
		`RUN 'trap "" TERM; echo a > >(cat)' | cat`,
		`RUN 'cat; echo $?' <&- 2>/dev/null | wc -l`,
		`RUN 'kill -USR1 $$' 2>/dev/null & wait $! 2>/dev/null || echo $?`,
		`RUN 'echo $0; nosuchprogram' 2>&1 || echo $?`,
	} {
		want := s.bare(strings.ReplaceAll(script, "RUN", "bash -c"))
		if got := s.bare(strings.ReplaceAll(script, "RUN", "paddock exec")); got != want {
			t.Errorf("%s\ngave %q, and outside %q", script, got, want)
		}
	}
}

func TestASlowReaderHoldsTheCommandBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	cmd := s.command("exec", "touch began; head -c 50000000 /dev/zero; touch ended")
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	s.start(cmd)
	if _, err := io.CopyN(io.Discard, output, 40_000_000); err != nil || s.exists("ended") {
		t.Fatalf("the command ran ahead of its reader (%v)", err)
	}
	if rest, _ := io.Copy(io.Discard, output); rest != 10_000_000 || cmd.Wait() != nil {
		t.Fatalf("%d bytes were left", rest)
	}
}

func TestATimeoutDoesNotWaitForAStalledReader(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	cmd := s.command("exec", "--timeout=300ms", "yes")
	if _, err := cmd.StdoutPipe(); err != nil {
		t.Fatal(err)
	}
	if _ = s.start(cmd).Wait(); cmd.ProcessState.ExitCode() != 124 {
		t.Fatal(cmd.ProcessState)
	}
}

func TestOutputThatCannotBeWrittenIsPaddocksFailure(t *testing.T) {
	t.Parallel()
	got := newSite(t, full).bare("paddock exec 'echo x' > /dev/full || echo $?")
	if !strings.Contains(got, "no space left") || !strings.HasSuffix(got, "125\n") {
		t.Fatal(got)
	}
}

func TestLongOutputKeepsHeadTailAndSpill(t *testing.T) {
	onEach(t, []testenv.Machine{full, noNamespaces}, func(t *testing.T, s site) {
		const capped, body = 64 << 20, 70_000_000
		r := s.result(`echo first; yes 界界界 | head -c 70000000; echo last; seq 100000 >&2`)
		out := r.Stdout
		if !strings.HasPrefix(out.Text, "first\n界") || !strings.HasSuffix(out.Text, "界\nlast\n") || strings.ContainsRune(out.Text, utf8.RuneError) {
			t.Errorf("the text is not the true head and tail")
		}
		info, err := os.Stat(out.Spill)
		if err != nil || info.Size() != capped || !out.Truncated || out.Bytes != body+11 {
			t.Fatalf("%d bytes, spill %v, %v", out.Bytes, info, err)
		}
		tail := out.Text[strings.Index(out.Text, "...]\n")+5:]
		if want := out.Bytes - capped - int64(len(tail)); out.Dropped != want || r.Stderr.Dropped != 0 {
			t.Errorf("dropped %d and %d, want %d and 0", out.Dropped, r.Stderr.Dropped, want)
		}
		s.expect("same\n", "seq 100000 | cmp - "+r.Stderr.Spill+" && ! (: >> "+r.Stderr.Spill+") 2>/dev/null && echo same")
		if logs := s.paddock("logs", r.ID[:5]); !strings.HasPrefix(logs.stdout, "first\n") || !strings.HasSuffix(logs.stdout, "界\nlast\n") {
			t.Errorf("the record lacks the head or the tail")
		}
	})
}

func TestAMegabyteOfTextRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t, full)
	text := "read line\r\ncat <<'END' | wc -c\r\n" + strings.Repeat(strings.Repeat("$'\"`", 250)+"\n", 1000) + "END\necho $line; exit 7\n"
	if err := os.WriteFile(filepath.Join(s.Workspace, "script"), []byte("\ufeff"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, shell := range []string{"bash", "sh"} {
		cmd := s.command("exec", "--shell", shell, "--file", "script")
		cmd.Stdin = strings.NewReader("input\n")
		if got := s.finish(cmd); got != (outcome{"1001000\ninput\n", "", 7}) {
			t.Errorf("%s: %.200v", shell, got)
		}
	}
}
