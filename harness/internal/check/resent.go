package check

import (
	"cmp"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
)

// overloaded is the part of a core, or of its samples, from which a master may have kept a minion waiting.
const overloaded = 0.5

// repetition is why a return was on a bus more than once.
type repetition int

const (
	doubled repetition = iota
	// resent is Salt trying again, since a fault or an overloaded master kept the acknowledgement from it.
	resent
	// unclear copies came together and late: a long job's that were doubled, or some that waited for a worker.
	unclear
)

// copies are the times of a job's publication, and of the first and the last copy of its return.
type copies struct {
	published, first, last time.Duration
	lastPosition           int
}

// explainRepeats sorts out the returns that came more than once.
func (j judge) explainRepeats(ledger *record.Ledger, repeated []record.Delivery) map[record.Delivery]repetition {
	times, published := map[record.Delivery]*copies{}, map[string]time.Duration{}
	for _, d := range repeated {
		times[d], published[d.JID] = &copies{}, 0
	}
	for position, entry := range j.entries.Of(record.Events) {
		e := entry.Event
		if at, wanted := published[e.JID]; wanted && at == 0 {
			published[e.JID] = entry.At
		}
		if c := times[record.Delivery{JID: e.JID, Minion: e.Minion, Master: cmp.Or(e.Node, j.master())}]; c != nil && e.IsReturn() {
			c.published, c.first, c.last, c.lastPosition = published[e.JID], cmp.Or(c.first, entry.At), entry.At, position
		}
	}
	causes, starts := map[record.Delivery]repetition{}, j.starts()
	for d, c := range times {
		causes[d] = j.explainRepeat(ledger, d, c, resendAfter(starts, d.Minion))
	}
	return causes
}

func (j judge) explainRepeat(ledger *record.Ledger, d record.Delivery, c *copies, timer time.Duration) repetition {
	timedOut := c.last-c.published >= timer
	for effect := range ledger.Effects(d.Minion, d.Master, c.published, c.last) {
		// A broken connection is noticed at once. Anything else takes the timer.
		if effect == record.Drops || effect == record.Ends || timedOut && effect != record.Stops {
			return resent
		}
	}
	if !timedOut {
		return doubled
	}
	activity := record.ActivityOf(j.entries.Before(c.lastPosition), d.Master, c.first-timer)
	switch {
	case activity.Starved, activity.Share >= overloaded, activity.Runnable >= overloaded:
		return resent
	case c.last-c.first < timer && c.first-c.published >= timer:
		return unclear
	}
	return doubled
}

// resendAfter is the shortest timer on a return's way.
func resendAfter(starts []*record.Start, minion string) time.Duration {
	own, relay := scenario.DefaultResendAfter, time.Duration(0)
	for _, start := range starts {
		switch {
		case start.ResendAfter == 0:
		case start.Node == minion:
			own = start.ResendAfter
		case start.Role == string(scenario.Syndic):
			relay = min(cmp.Or(relay, start.ResendAfter), start.ResendAfter)
		}
	}
	return min(own, cmp.Or(relay, own))
}
