package jobcache

import (
	"strings"
	"sync/atomic"
	"time"
)

const jidLayout = "20060102150405.000000"

var lastJID atomic.Int64

// NewJID returns a job id: the UTC time in microseconds, never the same twice in a process.
func NewJID() string { return NewJIDAmong(0, 1) }

// NewJIDAmong is NewJID for one of several masters, counted from 0. No two of them get the same id.
func NewJIDAmong(place, masters int) string {
	for {
		last := lastJID.Load()
		next := max(time.Now().UnixMicro(), last+1)
		for next%int64(masters) != int64(place) {
			next++
		}
		if lastJID.CompareAndSwap(last, next) {
			return strings.Replace(time.UnixMicro(next).UTC().Format(jidLayout), ".", "", 1)
		}
	}
}

// StartTime returns the time in a job id, which may carry a "_pid" suffix.
func StartTime(jid string) (time.Time, bool) {
	jid, _, _ = strings.Cut(jid, "_")
	if len(jid) != 20 {
		return time.Time{}, false
	}
	at, err := time.Parse(jidLayout, jid[:14]+"."+jid[14:])
	return at, err == nil
}

// FormatTime writes a time as Salt's job listings do.
func FormatTime(at time.Time) string { return at.UTC().Format("2006, Jan 02 15:04:05.000000") }

// ValidJID reports whether jid is safe in an event tag and as a file name.
// Clients may choose their own ids, so it need not be a time.
func ValidJID(jid string) bool {
	return jid != "" && len(jid) <= 128 && jid[0] != '.' && !strings.ContainsFunc(jid, func(r rune) bool {
		return r <= ' ' || r > '~' || r == '/' || r == '\\'
	})
}
