package batch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/paddock-run/paddock/agent"
	"github.com/paddock-run/paddock/internal/config"
	"github.com/paddock-run/paddock/internal/layout"
	"github.com/paddock-run/paddock/internal/realpath"
	"github.com/paddock-run/paddock/internal/run"
	"github.com/paddock-run/paddock/policy"
	"github.com/paddock-run/paddock/shell"
)

// maxJobs is the most that [Options.Jobs] may be.
const maxJobs = 64

// Options is what the command line says of a batch.
type Options struct {
	// File is the task file as the user named it.
	File string
	Jobs int
	// MaxCost, if not nil, limits the dollars of all tasks and all starts together.
	MaxCost *float64
	// Check runs in each checkout, before the task's own check.
	Check        string
	CheckTimeout time.Duration
	// Again forgets the earlier starts.
	Again bool

	// Backend, Model, Bin, Provider and Args are for tasks that name none. The rest holds for every task.
	Backend, Model, Bin, Provider string
	Args                          []string
	Policy                        policy.Policy
	AllowFetch                    bool
	Timeout                       time.Duration

	// Note gets what the user should hear of, from many goroutines.
	Note func(string)
}

func (o Options) validate() error {
	switch {
	case o.Jobs < 1 || o.Jobs > maxJobs:
		return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	case o.MaxCost != nil && (!(*o.MaxCost > 0) || math.IsInf(*o.MaxCost, 0)):
		return errors.New("--max-cost must be a number of dollars above zero")
	case o.Timeout < 0 || o.CheckTimeout < 0:
		return errors.New("a timeout cannot be negative")
	}
	return nil
}

// job is a task that has been checked.
type job struct {
	Task
	key     string // in the state
	request run.AgentRequest
	checks  []string
	grants  []string // what its line widens
}

// planner turns tasks into jobs.
type planner struct {
	Options
	path    string // full, or empty for a stream
	base    *layout.Layout
	layouts []*layout.Layout // of all tasks
	counts  map[string]int   // of the tasks so far, by key
}

func newPlanner(o Options) (*planner, error) {
	settings, _, err := run.Resolve(config.Settings{Policy: o.Policy})
	if err != nil {
		return nil, err
	}
	p := &planner{Options: o, counts: map[string]int{}}
	if err := settings.Policy.Validate(); err != nil {
		return nil, err
	}
	// Read-only, since this folder may be no fit workspace, as the home folder is not, while each task names its own.
	base := settings.Policy
	if base.Mode == "" {
		base.Mode = policy.ReadOnly
	}
	if p.base, err = layout.New(base); err != nil {
		return nil, err
	}
	p.base.Policy.Mode = cmp.Or(settings.Policy.Mode, policy.WorkspaceWrite)
	// /dev/stdin and the like name no place of their own.
	if info, err := os.Stat(o.File); err == nil && info.Mode().IsRegular() && o.File != "-" && !strings.HasPrefix(o.File, "/dev/fd/") && o.File != "/dev/stdin" {
		p.path = realpath.Join(realpath.Of("."), o.File)
	}
	p.layouts = append(p.layouts, p.base)
	return p, nil
}

// plan refuses the whole file if any line is bad, or asks for what it may not.
func (p *planner) plan(tasks []Task) (jobs []*job, err error) {
	bad := lineErrors{file: p.File}
	for _, task := range tasks {
		j, err := p.job(task)
		if !bad.add(task.Line, err) {
			break
		}
		jobs = append(jobs, j)
	}
	if err := bad.err(); err != nil {
		return nil, err
	}
	why := distrust(p.path, p.layouts...)
	for _, j := range jobs {
		if why != "" && len(j.grants) > 0 && !bad.add(j.Line, fmt.Errorf("may not ask for %s", strings.Join(j.grants, ", "))) {
			break
		}
	}
	if err := bad.err(); err != nil {
		return nil, fmt.Errorf("%w\n%s\ngrant that to all tasks with flags, or read the file and move it out of every workspace", err, why)
	}
	return jobs, nil
}

func (p *planner) job(task Task) (*job, error) {
	if task.Backend = cmp.Or(task.Backend, strings.ToLower(p.Backend)); task.Backend == "" {
		return nil, fmt.Errorf(`the task has no "backend": give it one of %s, or pass --backend`, strings.Join(run.BackendNames(), ", "))
	}
	if _, err := run.Backend(task.Backend); err != nil {
		return nil, err
	}
	// A model, like a program, belongs to one backend.
	usesFlags := p.Backend == "" || strings.EqualFold(p.Backend, task.Backend)
	if usesFlags {
		task.Model = cmp.Or(task.Model, p.Model)
	}
	j := &job{Task: task, key: p.key(task.Work)}
	if err := p.locate(&j.Work); err != nil {
		return nil, err
	}
	if overrules(j.Policy, p.Policy) {
		return nil, errors.New("its policy is wider than --mode, --network, --max-procs or --max-memory allows")
	}
	j.grants = widenings(j.Work, p.base.Policy, p.AllowFetch)
	j.request = run.AgentRequest{Backend: j.Backend, Spec: agent.Spec{
		Prompt: j.Prompt, Model: j.Model, Effort: j.Effort, System: j.System, Bin: j.Bin, Args: j.Args, Provider: j.Provider,
		AllowFetch: j.AllowFetch || p.AllowFetch, Timeout: min(cmp.Or(j.Timeout, p.Timeout), cmp.Or(p.Timeout, j.Timeout)),
		Policy: config.Settings{Policy: p.Policy}.With(config.Settings{Policy: j.Policy}).Policy,
	}}
	if spec := &j.request.Spec; usesFlags && spec.Bin == "" && len(spec.Args) == 0 {
		spec.Bin, spec.Args, spec.Provider = p.Bin, p.Args, cmp.Or(j.Provider, p.Provider)
	}
	for _, text := range []string{p.Check, j.Check} {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if err := (shell.Command{Text: text}).Validate(); err != nil {
			return nil, fmt.Errorf("its check: %w", err)
		}
		j.checks = append(j.checks, text)
	}
	if len(j.grants) == 0 {
		return j, nil
	}
	settings, _, err := run.Resolve(config.Settings{Policy: j.request.Spec.Policy})
	if err != nil {
		return nil, err
	}
	own, err := layout.New(settings.Policy)
	p.layouts = append(p.layouts, own)
	return j, err
}

// key names a task by what it asks, so that lines can be added, dropped and moved between starts.
func (p *planner) key(w Work) string {
	text, _ := json.Marshal(w)
	key := fmt.Sprintf("%.12x", sha256.Sum256(text))
	p.counts[key]++
	return fmt.Sprint(key, "-", p.counts[key])
}

// locate makes a task's paths full ones. A workspace or a program starts at the file, and the rest at the workspace.
func (p *planner) locate(w *Work) (err error) {
	full := func(base, path string) string {
		expanded, failure := config.ExpandPath(path)
		err = cmp.Or(err, failure)
		return realpath.Join(base, expanded)
	}
	folder, workspace := realpath.Of(filepath.Dir(p.path)), p.base.Policy.Workspace
	if w.Policy.Workspace != "" {
		workspace = full(folder, w.Policy.Workspace)
		w.Policy.Workspace = workspace
	}
	if w.Bin != filepath.Base(w.Bin) && w.Bin != "" {
		w.Bin = full(folder, w.Bin)
	}
	for _, paths := range []*[]string{&w.Policy.Write, &w.Policy.Read, &w.Policy.Hide} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = full(workspace, path)
		}
	}
	return err
}

// vet asks of each job what its run would refuse: a missing program or key, or a model with no price.
func (b *Batch) vet(ctx context.Context, jobs []*job) error {
	bad := lineErrors{file: b.options.File}
	asked := map[string]bool{}
	for _, j := range jobs {
		request := j.request
		request.Spec.Budget = b.budgetFor(j)
		alike := j.Work
		alike.Prompt = ""
		kind := fmt.Sprintf("%#v %v %v", alike, request.Spec.Budget == nil, len(j.Prompt) > agent.MaxPrompt)
		if !asked[kind] && !bad.add(j.Line, run.CheckAgent(ctx, request)) {
			break
		}
		asked[kind] = true
	}
	return bad.err()
}
