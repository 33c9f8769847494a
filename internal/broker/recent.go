package broker

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

const (
	maxRecent = 4       // conversations: the agent's and its subagents'
	markStep  = 4 << 10 // bounds the marks of a request
)

// recent vets requests, and remembers the last that passed. An agent sends its whole conversation
// each time, and the turns that a request has in common with one of those need no second reading.
type recent struct {
	dialect    *dialect
	allowFetch bool

	mu       sync.Mutex
	requests []*passed // the latest first
}

// passed is a request in which no fault was found. It never changes.
type passed struct {
	body  []byte
	marks []mark
}

// mark is the end of an object in one of a request's own lists, whose first object ends at first.
// The inspector's state at those two offsets differs by nothing but its summary.
type mark struct {
	first, end int
	summary
}

// inspect gives what a reading of the whole body would. The body must not change afterwards.
func (r *recent) inspect(body []byte) (summary, error) {
	r.mu.Lock()
	requests := r.requests
	r.mu.Unlock()
	var best *passed
	i := inspector{dialect: r.dialect, allowFetch: r.allowFetch}
	for _, earlier := range requests {
		if known := earlier.sharedWith(body); span(known) > span(i.known) {
			best, i.known = earlier, known
		}
	}
	rest := body
	if best != nil {
		rest = slices.Concat(body[:i.known[0].first], body[i.known[len(i.known)-1].end:])
	}
	found, err := i.request(rest)
	if err != nil && best != nil {
		// The reason must name the right place.
		whole := inspector{dialect: r.dialect, allowFetch: r.allowFetch}
		_, reason := whole.request(body)
		return summary{}, cmp.Or(reason, err)
	}
	if err == nil && len(i.marks) > 0 {
		r.remember(&passed{body, i.marks}, best, len(body)-len(rest))
	}
	return found, err
}

// remember drops the request that the latest goes on from, if it has most of that one.
func (r *recent) remember(latest, earlier *passed, shared int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests := []*passed{latest}
	for _, p := range r.requests {
		if len(requests) < maxRecent && (p != earlier || shared < len(p.body)/2) {
			requests = append(requests, p)
		}
	}
	r.requests = requests
}

// sharedWith returns the marks of one list, before each of which body is the same, byte for byte. It picks the longest.
func (p *passed) sharedWith(body []byte) (longest []mark) {
	same, start := 0, 0
	for n, m := range p.marks {
		if m.end > len(body) || !bytes.Equal(body[same:m.end], p.body[same:m.end]) {
			break
		}
		if same = m.end; m.first != p.marks[start].first {
			start = n
		}
		if list := p.marks[start : n+1]; span(list) > span(longest) {
			longest = list
		}
	}
	return longest
}

func span(list []mark) int {
	if len(list) == 0 {
		return 0
	}
	return list[len(list)-1].end - list[0].first
}

// trail gathers the marks of a request from which the span of known has been cut.
type trail struct {
	known, marks []mark
	// cut is the length of that span, once it lies behind. last is where the latest mark or list began.
	cut, last int
}

// pass notes that an object ends at an offset of what is read. first is zero for a list's first, and then what pass returned.
func (t *trail) pass(first, offset int, found *summary) int {
	end := offset + t.cut
	if first == 0 {
		first, t.last = end, end
	}
	if len(t.known) > 0 && end == t.known[0].first {
		reached := t.known[len(t.known)-1]
		t.marks, t.cut, t.last, *found = append(t.marks, t.known...), span(t.known), reached.end, reached.summary
	} else if end-t.last >= markStep {
		t.marks, t.last = append(t.marks, mark{first, end, *found}), end
	}
	return first
}
