package journal

import (
	"cmp"
	"time"
)

// Limits bound the record. Zero stands for the default.
type Limits struct {
	// MaxAge counts from a run's start. The default is 30 days.
	MaxAge time.Duration
	// MaxBytes covers the database and the output files. The default is 1 GiB.
	MaxBytes int64
	// Keep, if set, spares the agent runs for whose id it returns true.
	Keep func(id string) bool
}

// orDefaults returns l with the defaults filled in.
func (l Limits) orDefaults() Limits {
	l.MaxAge, l.MaxBytes = cmp.Or(l.MaxAge, 30*24*time.Hour), cmp.Or(l.MaxBytes, 1<<30)
	return l
}

// withHeadroom aims below the size limit, so that a full record is not pruned after every run.
func (l Limits) withHeadroom() Limits {
	l.MaxBytes -= l.MaxBytes / 10
	return l
}

// prunesPerMaxAge makes eviction by age daily under the default limit.
const prunesPerMaxAge = 30

// isPruneDue is cheap enough for every process to ask.
func (d *database) isPruneDue(limits Limits) bool {
	var pruned, fileBytes int64
	if err := d.scan("SELECT * FROM upkeep", nil, &pruned, &fileBytes); err != nil {
		return false
	}
	// Abs, because a clock that was once far ahead must not put eviction off.
	return time.Since(time.Unix(0, pruned)).Abs() > limits.MaxAge/prunesPerMaxAge ||
		fileBytes+sizeOf(d.folder.database()) > limits.MaxBytes
}
