package record

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"
)

// inFlight is how long a job may take to reach a minion, so that an outage can still keep it from starting.
const inFlight = 500 * time.Millisecond

// Excuse marks the beginning or the end of a time in which the harness has broken something between some minions
// and some masters. Such times may overlap. One without an Effect is from a release whose excuses covered the site.
type Excuse struct {
	// ID pairs an end with its beginning.
	ID  int  `json:"id,omitempty"`
	End bool `json:"end,omitempty"`

	Effect Effect `json:"effect,omitempty"`
	// Nodes are real minions and shards, and Minions single virtual ones.
	Nodes   []string `json:"nodes,omitempty"`
	Minions []string `json:"minions,omitempty"`
	// Masters, if set, are the only ones whose buses are affected.
	Masters []string `json:"masters,omitempty"`
	// Retries is how long an outage may last for Salt's last try at a return to come after it.
	Retries time.Duration `json:"retries,omitempty"`
	// Jobs are those of an early try.
	Jobs []string `json:"jobs,omitempty"`
}

// Effect is what becomes of jobs and returns.
type Effect string

// The effects. Under all but Slows, a job that is published may never reach its minions.
const (
	// Slows makes returns late, and loses none.
	Slows Effect = "slows"
	// Holds keeps data back, and Drops breaks connections. Salt's retries make up for either, if it is short.
	Holds Effect = "holds"
	Drops Effect = "drops"
	// Stops is a minion that was shut down in good order, and so had time to answer.
	Stops Effect = "stops"
	// Ends takes the jobs under way with it.
	Ends Effect = "ends"
	// EarlyTry has no duration. It covers the Jobs of a command that `until` went on to repeat.
	EarlyTry Effect = "early-try"
)

// outage is an excuse with its time.
type outage struct {
	*Excuse
	from, to time.Duration
	members  map[string]bool
	// held are the returns of jobs that had started, which are excused only if the outage outlasts the retries.
	held []heldReturn
}

type heldReturn struct {
	account *account
	minion  string
}

type downtime struct{ from, to time.Duration }

// excuses is the part of a Ledger that knows what was broken, for whom and when.
type excuses struct {
	outages, inForce []*outage
	nodeOf           map[string]string
	earlyTries       map[string]bool
	// unheard holds the minions that have missed a job with an excuse, and have not answered since.
	unheard map[string]bool
	// down joins the outages of a minion that follow each other too closely for a retry to fit between them.
	down map[string]downtime
	// retrying is the time until which Salt may go on trying a return that an outage held up.
	retrying time.Duration
}

func newExcuses() excuses {
	return excuses{nodeOf: map[string]string{}, earlyTries: map[string]bool{}, unheard: map[string]bool{}, down: map[string]downtime{}}
}

// touches takes "" for any master.
func (e *excuses) touches(o *outage, minion, master string) bool {
	return o.Effect == "" ||
		(o.members[minion] || o.members[e.nodeOf[minion]]) && (master == "" || len(o.Masters) == 0 || slices.Contains(o.Masters, master))
}

// mayMiss reports whether a return that falls due now has an excuse.
func (e *excuses) mayMiss(a *account, minion string) bool {
	if e.earlyTries[a.jid] || a.isPoll && e.unheard[minion] {
		return true
	}
	return slices.ContainsFunc(e.inForce, func(o *outage) bool {
		// What the master has acknowledged is past every link.
		loses := o.Effect == "" || o.Effect == Ends || a.published && o.Effect != Slows
		return loses && e.touches(o, minion, a.master)
	})
}

func (l *Ledger) excuse(excuse *Excuse, at time.Duration) {
	switch {
	case excuse.End:
		l.endOutage(excuse.ID, at)
	case excuse.Effect == EarlyTry:
		l.excuseJobs(excuse.Jobs)
	default:
		l.beginOutage(excuse, at)
	}
}

func (l *Ledger) excuseJobs(jobs []string) {
	for _, jid := range jobs {
		l.earlyTries[jid] = true
		for _, a := range l.accounts[jid] {
			for _, minion := range l.awaitedIn(a) {
				l.forgive(a, minion)
			}
		}
	}
}

func (l *Ledger) awaitedIn(a *account) (minions []string) {
	for _, r := range a.rows {
		for minion := range l.members(r, r.awaited) {
			minions = append(minions, minion)
		}
	}
	return minions
}

func (l *Ledger) beginOutage(excuse *Excuse, at time.Duration) {
	o := &outage{Excuse: excuse, from: at, to: math.MaxInt64, members: map[string]bool{}}
	for _, name := range slices.Concat(excuse.Nodes, excuse.Minions) {
		o.members[name] = true
	}
	l.outages, l.inForce = append(l.outages, o), append(l.inForce, o)
	if o.Effect == Slows || o.Effect == Stops {
		return
	}
	for a := range l.open {
		for _, minion := range l.awaitedIn(a) {
			switch {
			case !l.touches(o, minion, a.master):
			case o.Effect == "", o.Effect == Ends, a.published && at-a.at < inFlight:
				l.forgive(a, minion)
			default:
				l.hold(o, heldReturn{a, minion}, at)
			}
		}
	}
}

func (l *Ledger) hold(o *outage, held heldReturn, at time.Duration) {
	l.stopAwaiting(held.account, held.minion)
	o.held = append(o.held, held)
	if earlier, known := l.down[held.minion]; !known || at-earlier.to >= o.Retries {
		l.down[held.minion] = downtime{from: at, to: at}
	}
}

func (l *Ledger) endOutage(id int, at time.Duration) {
	i := slices.IndexFunc(l.inForce, func(o *outage) bool { return o.ID == id })
	if i < 0 {
		return
	}
	o := l.inForce[i]
	o.to, l.inForce = at, slices.Delete(l.inForce, i, i+1)
	// A minion that was started behind a broken link has no Ready.
	if o.Effect == Stops || o.Effect == Ends && len(o.Masters) == 0 {
		for _, node := range o.Nodes {
			delete(l.silent, node)
		}
	}
	for _, held := range o.held {
		l.release(o, held)
	}
	o.held = nil
}

// release decides on a return that an outage held up.
func (l *Ledger) release(o *outage, held heldReturn) {
	down := downtime{from: l.down[held.minion].from, to: o.to}
	l.down[held.minion] = down
	if down.to-down.from >= o.Retries {
		l.forgive(held.account, held.minion)
		return
	}
	for _, other := range l.inForce {
		switch {
		case !l.touches(other, held.minion, held.account.master):
		case other.Effect == Holds, other.Effect == Drops:
			other.held = append(other.held, held)
			return
		}
	}
	for effect := range l.Effects(held.minion, held.account.master, o.from, o.to) {
		if effect == Ends {
			l.forgive(held.account, held.minion)
			return
		}
	}
	l.await(held.account, held.minion)
	l.retrying = max(l.retrying, o.to+3*o.Retries)
}

// RetriesUntil is the time at which Salt has given up on every return that an outage held up, or 0 if none was. Its
// timers run up to twice their least, and one more try follows those that Retries counts.
func (l *Ledger) RetriesUntil() time.Duration { return l.retrying }

// Effects goes through what was broken between a minion and a master, or any master if that is "", at some time
// between two others.
func (l *Ledger) Effects(minion, master string, from, to time.Duration) iter.Seq[Effect] {
	return func(yield func(Effect) bool) {
		for _, o := range l.outages {
			if o.from <= to && o.to >= from && l.touches(o, minion, master) && !yield(cmp.Or(o.Effect, Ends)) {
				return
			}
		}
	}
}

// IsEarlyTry reports whether a job belongs to a command that `until` went on to repeat.
func (l *Ledger) IsEarlyTry(jid string) bool { return l.earlyTries[jid] }
