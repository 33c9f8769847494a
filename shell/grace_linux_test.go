package shell_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/paddock-run/paddock/internal/holder"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) { f(); return len(p), nil }

// The first signal would end this leftover, and a busy machine can only make the time longer.
func TestALeftoverHasTimeToFinishByItself(t *testing.T) {
	s := open(t, policy.Policy{}, "")
	s.expect("", "true")
	if r := s.run("sleep 600 &"); !r.OK() || r.Duration < holder.Linger {
		t.Fatalf("%+v", r)
	}
}

func TestGraceIsTheTimeToCleanUp(t *testing.T) {
	s := open(t, policy.Policy{}, "")
	for _, c := range []struct {
		grace   time.Duration
		cleanUp string
		code    int
	}{{10 * time.Millisecond, "2", 137}, {time.Minute, "3.3", 7}} { // the default would give the opposite of each
		ctx, cancel := context.WithCancel(t.Context())
		r, err := s.Run(ctx, shell.Command{Text: "trap 'sleep " + c.cleanUp + "; exit 7' TERM; echo up; while :; do sleep 0.05; done", Grace: c.grace, Stdout: onWrite(cancel)})
		if err != nil || r.ExitCode != c.code || !r.Cancelled {
			t.Errorf("grace %v: %+v, %v", c.grace, r, err)
		}
	}
	if _, err := s.Run(t.Context(), shell.Command{Text: "true", Grace: time.Hour}); err == nil || !strings.Contains(err.Error(), "grace") {
		t.Errorf("an hour's grace: %v", err)
	}
}
