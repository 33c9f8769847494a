package autorun

import (
	"os"
	"time"
)

// Sweep is for when paddock has died, perhaps before it checked the commands that ran
// between two times. It holds what runs something and was changed then.
// If they outlived paddock, presence is the [PresenceFile] that was locked for them, and Sweep closes it.
//
// Its caller sees the workspace through the sandbox's masks. So it shares only
// when the commands ran, and leaves the next paddock to judge all again.
func Sweep(options Options, since, until time.Time, presence *os.File) (held []Held) {
	shared := memory{path: options.MemoryFile}
	if presence == nil && shared.wasChecked(until.UnixNano()) {
		return nil
	}
	shared.presence = presence
	shared.open()
	defer shared.close()
	shared.lock()
	defer shared.unlock()

	last := shared.leave()
	shared.catchUp(last)
	lost := span{since.Add(-maxClockLag).UnixNano(), until.UnixNano()}
	shared.ledger.addPast(lost)
	if last {
		shared.closeSpans(true)
	}

	w := Watcher{
		reach: newReach(options), memory: memory{ledger: shared.ledger, state: shared.state},
		scout: scout{since: min(shared.ledger.scouted, lost.start)}, atJoin: shared.state.records,
	}
	w.survey(recovering, w.explore()).unlocker.restore()
	// Holding one file can bring another to light, so there are two rounds, as in Check and End.
	for round := 0; round < 2 && w.memory.state.pending; round++ {
		// A rebase is left to any other paddock, whose command may be in the middle of it.
		held = append(held, w.holdPlanted(nil, func() bool { return last })...)
	}
	return held
}
