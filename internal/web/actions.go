package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/paddock-run/paddock/internal/checkout"
	"github.com/paddock-run/paddock/internal/journal"
	"github.com/paddock-run/paddock/internal/run"
)

func (c *Console) stop(w http.ResponseWriter, r *http.Request) error {
	stopped, err := run.Stop(r.Context(), r.PathValue("id"))
	if errors.Is(err, journal.ErrNotRunning) { // it ended first, as its page will say
		err = nil
	}
	return c.conclude(w, r, "runs/"+stopped.ID, "Not stopped", err)
}

func (c *Console) apply(w http.ResponseWriter, r *http.Request) error {
	work, err := run.FindWork(r.PathValue("id"))
	if err != nil {
		return err
	}
	// Closing the tab does not call it off half-way.
	_, err = work.Apply(context.WithoutCancel(r.Context()), checkout.ApplyOptions{AutoRun: r.PostFormValue("auto-run") == "on"})
	if _, ok := errors.AsType[*checkout.ConflictError](err); ok {
		err = fmt.Errorf("%w\n\n%s", err, run.ConflictAdvice(work))
	}
	return c.conclude(w, r, "runs/"+work.ID+"/changes", "Not applied", err)
}

func (c *Console) discard(w http.ResponseWriter, r *http.Request) error {
	id, err := run.DiscardWork(context.WithoutCancel(r.Context()), r.PathValue("id"))
	return c.conclude(w, r, "runs/"+id+"/changes", "Not discarded", err)
}

// conclude leads to the page that shows what an action did, or says why it did nothing.
func (c *Console) conclude(w http.ResponseWriter, r *http.Request, page, title string, err error) error {
	if err != nil {
		return refusal{http.StatusConflict, title, err}
	}
	http.Redirect(w, r, c.root+page, http.StatusSeeOther)
	return nil
}
