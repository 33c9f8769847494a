package journal

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/paddock-run/paddock/internal/testenv"
	"github.com/paddock-run/paddock/policy"
)

func indexOf(t *testing.T, dir string) *Index {
	t.Helper()
	var index Index
	must(t, index.Update(reader(t, dir)))
	return &index
}

func denied(kind policy.Kind, targets ...string) (report policy.Report) {
	for _, target := range targets {
		report.Denials = append(report.Denials, policy.Denial{Kind: kind, Target: target})
	}
	return report
}

func TestQueries(t *testing.T) {
	dir := t.TempDir()
	j := Open(dir, Limits{})
	long := j.Begin(Start{Command: strings.Repeat("x", 1000) + " ÉCOLE 100%", Policy: policy.Policy{Workspace: "/a"}})
	long.Finish(End{Outcome: OK})
	j.Begin(Start{Args: []string{"npm", "install"}, Session: "mcp-1"}).Finish(End{Outcome: Failed, Sandbox: denied(policy.KindNetwork, "example.org:443")})
	// Ids are searched too, and a random one could hold "npm".
	j.Begin(Start{ID: "0123456789", Command: "install it", Session: "batch-1", Agent: &AgentStart{Model: "Big-1"}})
	must(t, j.Close())
	index := indexOf(t, dir)
	for query, want := range map[Query]int{
		{}: 3, {Words: "école"}: 1, {Words: "%"}: 1, {Words: "_"}: 0, {Words: long.ID()}: 1, {Words: "INSTALL"}: 2, {Words: "install npm"}: 1,
		{Words: "example.org"}: 1, {Words: "big-1"}: 1, {Workspace: "/a"}: 1, {Session: "mcp-1"}: 1, {Denied: true}: 1,
		{Kind: KindCommand}: 2, {Kind: KindAgent}: 1, {Kind: KindBatch}: 1, {Kind: KindDsh}: 0,
		{Outcome: Interrupted}: 1, {Outcome: Running}: 0, {Since: time.Now().Add(time.Second)}: 0,
	} {
		if got := index.Count(query); got != want {
			t.Errorf("%+v: %d", query, got)
		}
	}
}

func TestTheIndexFollowsTheRecord(t *testing.T) {
	dir := t.TempDir()
	var index Index
	expect := func(what string, q Query, want int) {
		t.Helper()
		await(t, what, func() bool {
			record, err := OpenReader(dir)
			must(t, err)
			defer record.Close()
			must(t, index.Update(record))
			return index.Count(q) == want
		})
	}
	expect("no record", Query{}, 0)
	j := Open(dir, Limits{})
	live := j.Begin(Start{})
	expect("a start", Query{Outcome: Running}, 1)
	mustRecord(t, dir, Limits{}, "later", "")
	expect("a later run", Query{}, 2)
	live.Finish(End{Outcome: Failed, Sandbox: denied(policy.KindRead, "/x")})
	expect("the earlier one's end", Query{Outcome: Failed, Denied: true}, 1)
	must(t, j.Close())
	for i, age := range []time.Duration{time.Second, time.Hour} {
		id := mustRecord(t, dir, Limits{}, "late", "")
		_ = execute(t, dir, fmt.Sprintf("UPDATE runs SET started = started - %d WHERE id = '%s'", age+time.Since(time.Unix(0, live.started)), id)).Close()
		expect("a run that arrives late", Query{}, 3+i)
	}
	_, err := Prune(dir, Limits{MaxAge: 30 * time.Minute})
	must(t, err)
	expect("pruning", Query{}, 3)
}

func TestPagesShowEachGroupOnceAndCountEveryRun(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		var index Index
		for i := range rapid.IntRange(0, 400).Draw(t, "runs") {
			run := Run{End: End{Outcome: OK}}
			if session := rapid.IntRange(-20, 20).Draw(t, "session"); session > 0 {
				run.Session = fmt.Sprint("mcp-", session)
			}
			index.entries = append(index.entries, newEntry(int64(i+1), run))
		}
		counted, sessions := 0, map[string]bool{}
		for before := int64(0); ; {
			page := index.page(Query{}, before)
			for _, g := range page.Groups {
				if sessions[g.Session] || before != 0 && g.keys[0] >= before {
					t.Fatalf("%+v is out of place", g)
				}
				counted, sessions[g.Session], before = counted+g.Totals.Runs, g.Session != "", g.keys[0]
			}
			if before = page.Next; before == 0 {
				break
			}
		}
		if counted != index.Len() {
			t.Fatalf("%d of %d", counted, index.Len())
		}
	})
}

func TestSumsKeepAnUnknownCostUnknown(t *testing.T) {
	noon := time.Date(2026, 3, 1, 12, 0, 0, 0, time.Local)
	var index Index
	add := func(at time.Duration, run Run) {
		index.entries = append(index.entries, newEntry(keyAt(noon.Add(at)), run))
	}
	agent := func(model string, cost *float64) Run {
		return Run{Start: Start{Agent: &AgentStart{Model: model}}, End: End{Outcome: OK, Agent: &AgentEnd{CostUSD: cost}}}
	}
	add(0, agent("a", new(0.5)))
	add(1, agent("a", new(0.25)))
	add(12*time.Hour-1, agent("a", nil))
	add(12*time.Hour, agent("b", nil))
	add(48*time.Hour, Run{End: End{Outcome: Failed, Sandbox: denied(policy.KindWrite, "/x", "/x", "/y")}})
	add(49*time.Hour, Run{End: End{Outcome: OK, Sandbox: denied(policy.KindWrite, "/y")}})
	add(50*time.Hour, Run{End: End{Outcome: OK, Sandbox: denied(policy.KindNetwork, strings.Split("l k j i h g f e d c b a", " ")...)}})
	s := index.Summarize(Query{})
	var got []string
	for _, day := range s.Days {
		got = append(got, fmt.Sprint(day.Date, " ", day.Runs, day.Failed, day.Denied, " ", day.Cost()))
	}
	for _, model := range s.Models {
		cost, _ := json.Marshal(model.CostUSD)
		got = append(got, model.Name+" "+string(cost))
	}
	got = append(got, s.Cost(), fmt.Sprint(s.RefusedPaths, len(s.RefusedHosts), s.RefusedHosts[mostRefused-1]))
	want := []string{
		"2026-03-01 3 0 0 $0.75 + 1 unknown", "2026-03-02 1 0 0 unknown", "2026-03-03 3 1 3 ",
		"a 0.75", "b null", "$0.75 + 2 unknown", "[{write /y 2} {write /x 1}] 10 {network j 1}",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
