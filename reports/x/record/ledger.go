package record

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"time"
)

// FindJob is the function with which Salt's tools ask whether a job still runs.
const FindJob = "saltutil.find_job"

// Delivery names one minion's return for one job, on the bus of one master.
type Delivery struct{ JID, Minion, Master string }

// Arrivals is how often a return was seen.
type Arrivals int

// The values of Arrivals.
const (
	Never Arrivals = iota
	Once
	Repeatedly
)

// Again is the count after one more arrival.
func (a Arrivals) Again() Arrivals { return min(a+1, Repeatedly) }

// Ledger matches the returns that are due against those seen on the event buses. A return is due once its job is
// published or, in a flood, once the master has acknowledged it. Behind a syndic it is due on each master above
// that has the job too. The zero Ledger is ready to use.
type Ledger struct {
	// Strict makes returns due even while there is an excuse.
	Strict bool

	// accounts has a job's account with each master, and open those that are still owed something.
	accounts         map[string][]*account
	open             map[*account]struct{}
	due, outstanding int
	// Minions are numbered as they turn up, so that a return takes a few bits.
	numbers map[string]int
	ids     []string

	first string
	above map[string][]string
	// silent holds the syndics, which a master takes for minions, and the minions that have been stopped.
	silent map[string]bool

	excuses
}

// LedgerKinds are the entries that a Ledger needs.
const LedgerKinds = Events | Acks | Readies | Others

// account is one job on one master's bus.
type account struct {
	jid, master string
	published   bool
	// at is when the job was published, and isPoll says that it only asks after another.
	at          time.Duration
	isPoll      bool
	outstanding int
	rows        []row // in order
}

// row has a bit for each of the 64 minions from number first.
type row struct {
	first                                        int
	named, due, awaited, seen, repeated, excused uint64
}

// Add takes the next entry into account.
func (l *Ledger) Add(entry Entry) {
	if l.accounts == nil {
		l.accounts, l.open, l.numbers = map[string][]*account{}, map[*account]struct{}{}, map[string]int{}
		l.above, l.silent, l.excuses = map[string][]string{}, map[string]bool{}, newExcuses()
	}
	switch event := entry.Event; {
	case entry.Start != nil:
		l.first, l.above[entry.Start.Node] = cmp.Or(l.first, entry.Start.Node), entry.Start.Above
		l.silent[entry.Start.Node] = l.silent[entry.Start.Node] || entry.Start.Role == "syndic"
	case entry.Ready != nil:
		delete(l.silent, entry.Ready.Minion)
		l.nodeOf[entry.Ready.Minion] = entry.Ready.Node
	case entry.Exit != nil && entry.Exit.Asked:
		l.silent[entry.Exit.Node] = true
	case entry.Excuse != nil && !l.Strict:
		l.excuse(entry.Excuse, entry.At)
	case entry.Ack != nil:
		l.expect(l.account(entry.Ack.JID, ""), entry.Ack.Minion)
	case event != nil && event.IsPublish():
		l.publish(event, entry.At)
	case event != nil && event.IsReturn():
		l.receive(l.account(event.JID, event.Node), event.Minion)
	}
}

func (l *Ledger) account(jid, node string) *account {
	master := cmp.Or(node, l.first)
	for _, a := range l.accounts[jid] {
		if a.master == master {
			return a
		}
	}
	a := &account{jid: jid, master: master}
	l.accounts[jid] = append(l.accounts[jid], a)
	return a
}

// place finds a minion's bit in an account. The row is valid until the next call.
func (l *Ledger) place(a *account, minion string) (*row, uint64) {
	number, known := l.numbers[minion]
	if !known {
		number = len(l.ids)
		l.numbers[minion], l.ids = number, append(l.ids, minion)
	}
	first := number - number%64
	i, found := slices.BinarySearchFunc(a.rows, first, func(r row, first int) int { return r.first - first })
	if !found {
		a.rows = slices.Insert(a.rows, i, row{first: first})
	}
	return &a.rows[i], 1 << (number % 64)
}

// members goes through the minions whose bits are set in one column of a row.
func (l *Ledger) members(r row, column uint64) iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for ; column != 0; column &= column - 1 {
			if i := bits.TrailingZeros64(column); !yield(l.ids[r.first+i], 1<<i) {
				return
			}
		}
	}
}

// publish pairs a job with its announcements on other buses, which may be recorded in either order.
func (l *Ledger) publish(job *Event, at time.Duration) {
	own := l.account(job.JID, job.Node)
	own.published, own.at, own.isPoll = true, at, job.Function == FindJob
	for _, minion := range job.Expected {
		r, bit := l.place(own, minion)
		r.named |= bit
	}
	for _, other := range l.accounts[job.JID] {
		switch {
		case !other.published:
		case other == own, slices.Contains(l.above[own.master], other.master):
			l.expectNamed(other, own)
		case slices.Contains(l.above[other.master], own.master):
			l.expectNamed(own, other)
		}
	}
}

func (l *Ledger) expectNamed(on, by *account) {
	for _, r := range by.rows {
		for minion := range l.members(r, r.named) {
			if !l.silent[minion] {
				l.expect(on, minion)
			}
		}
	}
}

func (l *Ledger) expect(a *account, minion string) {
	r, bit := l.place(a, minion)
	if r.due&bit != 0 {
		return
	}
	r.due |= bit
	l.due++
	if l.mayMiss(a, minion) {
		l.forgive(a, minion)
	} else {
		l.await(a, minion)
	}
}

func (l *Ledger) receive(a *account, minion string) {
	r, bit := l.place(a, minion)
	r.repeated |= r.seen & bit
	r.seen |= bit
	delete(l.unheard, minion)
	l.stopAwaiting(a, minion)
}

func (l *Ledger) await(a *account, minion string) {
	r, bit := l.place(a, minion)
	if (r.seen|r.awaited|r.excused)&bit == 0 {
		r.awaited |= bit
		a.outstanding, l.outstanding, l.open[a] = a.outstanding+1, l.outstanding+1, struct{}{}
	}
}

func (l *Ledger) stopAwaiting(a *account, minion string) {
	r, bit := l.place(a, minion)
	if r.awaited&bit == 0 {
		return
	}
	r.awaited &^= bit
	a.outstanding, l.outstanding = a.outstanding-1, l.outstanding-1
	if a.outstanding == 0 {
		delete(l.open, a)
	}
}

// forgive lets a return go missing.
func (l *Ledger) forgive(a *account, minion string) {
	l.stopAwaiting(a, minion)
	r, bit := l.place(a, minion)
	if r.seen&bit == 0 {
		r.excused |= bit
		l.unheard[minion] = true
	}
}

// Owed goes through the due returns, in no order, but for those that are missing with an excuse.
func (l *Ledger) Owed() iter.Seq2[Delivery, Arrivals] {
	return func(yield func(Delivery, Arrivals) bool) {
		for _, accounts := range l.accounts {
			for _, a := range accounts {
				if !l.yieldOwed(a, yield) {
					return
				}
			}
		}
	}
}

func (l *Ledger) yieldOwed(a *account, yield func(Delivery, Arrivals) bool) bool {
	for _, r := range a.rows {
		for minion, bit := range l.members(r, r.due&(r.seen|^r.excused)) {
			arrivals := Arrivals(bits.OnesCount64(r.seen&bit) + bits.OnesCount64(r.repeated&bit))
			if !yield(Delivery{a.jid, minion, a.master}, arrivals) {
				return false
			}
		}
	}
	return true
}

// Excused is the number of due returns that are missing with an excuse.
func (l *Ledger) Excused() (n int) {
	for _, accounts := range l.accounts {
		for _, a := range accounts {
			for _, r := range a.rows {
				n += bits.OnesCount64(r.excused &^ r.seen)
			}
		}
	}
	return n
}

// Due is the number of returns that have fallen due. Some may have been excused since.
func (l *Ledger) Due() int { return l.due }

// Outstanding is the number of due returns not seen yet.
func (l *Ledger) Outstanding() int { return l.outstanding }
