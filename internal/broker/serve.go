package broker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// serve decides whether a request may go on, and when.
func (b *Broker) serve(w http.ResponseWriter, r *http.Request) {
	b.serving.RLock()
	defer b.serving.RUnlock()
	// The path is matched as it was sent, so nothing that decodes or cleans it can make another of it.
	path, query, _ := strings.Cut(r.RequestURI, "?")
	to, known := b.dialect.route(path)
	switch {
	case b.ctx.Err() != nil || !b.hasToken(r):
		refuse(w, http.StatusUnauthorized, errors.New("this is not the token of a running agent"))
		return
	case !known || r.Method != http.MethodPost:
		refuse(w, http.StatusNotFound, errors.New("only model requests are forwarded"))
		return
	case !acquire(r.Context(), b.slots):
		panic(http.ErrAbortHandler)
	}
	defer func() { <-b.slots }()

	x := &exchange{Broker: b, w: w, r: r, route: to, path: path, meter: newMeter(b.config.Provider)}
	if slices.Contains(strings.Split(query, "&"), b.dialect.query) {
		x.query = b.dialect.query
	}
	if status, err := x.read(); err != nil {
		if b.config.Refused != nil && r.Context().Err() == nil {
			b.config.Refused(err)
		}
		refuse(w, status, err)
		return
	}
	defer x.release()
	if err := x.admit(); err != nil {
		refuse(w, b.dialect.final, err)
		return
	}
	x.forward()
}

func (b *Broker) hasToken(r *http.Request) bool {
	return slices.ContainsFunc([]string{"X-Api-Key", "X-Goog-Api-Key", "Authorization"}, func(name string) bool {
		return subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(r.Header.Get(name), "Bearer ")), []byte(b.token)) == 1
	})
}

func acquire(ctx context.Context, slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// read takes in the whole request, since any part of it may be the reason to refuse it.
func (x *exchange) read() (status int, err error) {
	tooLarge := fmt.Errorf("the request is larger than %d MiB", maxRequestBytes>>20)
	if x.r.ContentLength > maxRequestBytes {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	control := http.NewResponseController(x.w)
	_ = control.SetReadDeadline(time.Now().Add(clientTime))
	body := bytes.NewBuffer(make([]byte, 0, x.r.ContentLength+bytes.MinRead))
	_, err = body.ReadFrom(http.MaxBytesReader(x.w, x.r.Body, maxRequestBytes))
	if _, is := errors.AsType[*http.MaxBytesError](err); is {
		return http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("cannot read the request: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	x.body = body.Bytes()

	found, err := x.recent.inspect(x.body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if found.fastTier != "" && x.config.ListPriceOnly {
		return http.StatusBadRequest, fmt.Errorf("the %.40q tier of service has no known price, so a spending limit cannot count it", found.fastTier)
	}
	named := found.model
	if x.model != "" {
		named = strings.TrimPrefix(named, "models/")
	}
	x.model, x.maxOutput, x.longCache = cmp.Or(x.model, named), found.maxOutput, found.longCache
	if x.model == "" || named != "" && named != x.model {
		return http.StatusBadRequest, errors.New("the request must name one model")
	}
	return 0, nil
}

// admit waits for the request's turn, and then asks whether it may go.
func (x *exchange) admit() error {
	if !x.billed {
		return nil
	}
	ctx := x.r.Context()
	if x.config.Reserve != nil {
		// No text has more tokens than bytes, and writing to the cache is the dearest kind of input.
		most := Usage{CacheWrite: int64(len(x.body)), Output: cmp.Or(x.maxOutput, usualOutput)}
		if x.longCache {
			most.CacheWrite *= 2
		}
		release, err := x.config.Reserve(ctx, x.model, most)
		if err != nil {
			return err
		}
		x.held = release
	}
	if err := ctx.Err(); err != nil || x.config.Admit == nil {
		return err
	}
	return x.config.Admit(x.model)
}

// release lets the next request have its turn.
func (x *exchange) release() {
	if x.held != nil {
		x.held()
		x.held = nil
	}
}
