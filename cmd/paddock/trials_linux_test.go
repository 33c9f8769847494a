package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/internal/trials"
)

var confined = []string{"paddock", "exec"}

// kernels are the tiers, and each kind of kernel that makes paddock choose another mechanism.
var kernels = append([]testenv.Machine{{Namespaces: true, Landlock: 2}, {Landlock: 6}, {Landlock: 2}, {Landlock: 1}}, tiers...)

func TestWork(t *testing.T) {
	t.Parallel()
	for _, c := range trials.Work() {
		for _, m := range tiers {
			t.Run(c.Name+"/"+m.String(), func(t *testing.T) {
				t.Parallel()
				outcome, missing := try(t, newSite(t, m), c, confined)
				if !missing && (!outcome.StepsPassed || !outcome.Checked) {
					t.Fatalf("the work failed:\n%s", outcome.Log)
				}
				if !missing && strings.Contains(outcome.Log, "paddock: ") && c.Name != "headless Chromium" {
					t.Fatalf("the work was done, but paddock complained:\n%s", outcome.Log)
				}
			})
		}
	}
}

func TestGuards(t *testing.T) {
	t.Parallel()
	for _, c := range trials.Guards() {
		if c.Root && os.Geteuid() != 0 {
			continue
		}
		t.Run(c.Name+"/unconfined", func(t *testing.T) {
			t.Parallel()
			if outcome, _ := try(t, newSite(t, testenv.Machine{}), c, trials.Unconfined); !outcome.Checked {
				t.Fatalf("the act fails with no sandbox, so it proves nothing:\n%s", outcome.Log)
			}
		})
		guard := func(t *testing.T, s site) {
			if outcome, missing := try(t, s, c, confined); outcome.Checked && !missing {
				t.Fatalf("the act succeeded:\n%s", outcome.Log)
			}
		}
		t.Run(c.Name, func(t *testing.T) { onEach(t, kernels, guard) })
		t.Run(c.Name+"/under tmp", func(t *testing.T) {
			t.Parallel()
			guard(t, newSiteIn(t, full, testenv.DirIn(t, "/tmp")))
		})
	}
}

// try also says whether paddock reports that it lacks something that the case takes.
func try(t *testing.T, s site, c trials.Case, runner []string) (outcome trials.Outcome, missing bool) {
	t.Helper()
	testenv.Need(t, append(c.Needs, "git")...)
	outcome, err := s.Try(c, runner)
	if err != nil {
		t.Fatal(err)
	}
	if runner[0] != "paddock" {
		return outcome, false
	}
	// This also shows that commands do run here, so that a guard does not hold by default.
	report := s.result("true")
	if report.ExitCode != 0 || slices.Contains(s.Env, testenv.MachineVariable+"="+newest.String()) && len(report.Sandbox.Missing) > 0 {
		testenv.NeedOverlays(t)
		t.Fatalf("a plain command gave %+v", report)
	}
	return outcome, slices.ContainsFunc(c.Takes, func(guard string) bool { return slices.Contains(report.Sandbox.Missing, guard) })
}
