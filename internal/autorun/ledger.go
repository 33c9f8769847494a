package autorun

import (
	"slices"
	"time"
)

const (
	maxSpans = 64
	// lease is how long after its last sign of life a killed paddock's commands are taken to have run.
	lease = int64(2*time.Second + unseenGrace)
	// maxMergedGap is the longest pause between commands that a full ledger gives up to make room.
	maxMergedGap = int64(time.Minute)
)

// span is a time during which some command ran, in Unix nanoseconds.
type span struct{ start, end int64 }

// ledger records when commands ran. A file last changed at another time is the user's.
type ledger struct {
	spans []span
	// unfinished is true while commands run, and after they have left something unchecked or unheld.
	unfinished bool
	// scouted is the time up to which changed folders have been looked into.
	scouted int64
}

func (l *ledger) isUsers(s stamp) bool {
	return !slices.ContainsFunc(l.spans, func(ran span) bool { return s.changedSince(ran.start) && s.changed <= ran.end })
}

// latest returns the current span, or the last one.
func (l *ledger) latest() *span {
	if len(l.spans) == 0 {
		l.openSpan()
	}
	return &l.spans[len(l.spans)-1]
}

func (l *ledger) openSpan() {
	now := fileClock()
	l.add(span{now, now})
	l.unfinished = true
}

// closeSpans ends every lease, a killed paddock's too.
func (l *ledger) closeSpans(unfinished bool) {
	now := time.Now().UnixNano()
	for i := range l.spans {
		l.spans[i].end = min(l.spans[i].end, now)
	}
	l.unfinished = unfinished
}

// hasClosed reports whether a moment lies in a span that is finished. Only the
// last to begin before it counts: a killed paddock's lease runs on into later spans.
func (l *ledger) hasClosed(moment int64) bool {
	for i, ran := range slices.Backward(l.spans) {
		if ran.start <= moment {
			return moment <= ran.end && (i < len(l.spans)-1 || !l.unfinished)
		}
	}
	return false
}

func (l *ledger) leaseIsDue() bool {
	return l.latest().end < time.Now().UnixNano()+lease-int64(time.Second)
}
func (l *ledger) renewLease() { l.latest().end = time.Now().UnixNano() + lease }

func (l *ledger) add(ran span) {
	if len(l.spans) >= maxSpans {
		drop, narrowest := 0, maxMergedGap
		for i := 1; i < len(l.spans); i++ {
			if gap := l.spans[i].start - l.spans[i-1].end; gap < narrowest {
				drop, narrowest = i, gap
			}
		}
		if drop > 0 {
			kept, dropped := &l.spans[drop-1], l.spans[drop]
			*kept = span{min(kept.start, dropped.start), max(kept.end, dropped.end)}
		}
		l.spans = slices.Delete(l.spans, drop, drop+1)
	}
	l.spans = append(l.spans, ran)
}

// addPast puts a span before those that began later. As the latest, it would be renewed across the user's time.
func (l *ledger) addPast(ran span) {
	l.add(ran)
	for i := len(l.spans) - 1; i > 0 && l.spans[i-1].start > ran.start; i-- {
		l.spans[i-1], l.spans[i] = ran, l.spans[i-1]
	}
}

func (l *ledger) code(c *codec) {
	c.flag(&l.unfinished)
	c.number(&l.scouted)
	codeList(c, &l.spans, func(ran *span) {
		c.number(&ran.start)
		c.number(&ran.end)
	})
}
