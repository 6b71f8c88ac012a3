package publisher

import (
	"maps"
	"sync"
	"time"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// ledger matches the returns that are due against those that arrive by one route, by the rules of record.Ledger: a
// return may come before its job is known, the first one settles it, and only one that is due can count as doubled.
// Unlike that it times each return and forgets each job, since a load test has more returns than a record could hold.
type ledger struct {
	numberOf func(id string) int
	// keep is how long the reply that names a job may take, and so how long the returns of an unknown job are kept.
	keep time.Duration

	mu       sync.Mutex
	accounts map[string]*account
	swept    time.Time
}

// account is one job.
type account struct {
	opened time.Time
	seen   map[int]receipt
	due    []int
	// awaited is nil until the job is expected, and settled is closed once it is empty.
	awaited map[int]bool
	settled chan struct{}
	// running is set when a minion says that it still runs the job.
	running bool
}

// receipt has the time and the error of a minion's first return.
type receipt struct {
	arrivals record.Arrivals
	at       time.Time
	failure  string
}

func newLedger(names fleet.Names, keep time.Duration) *ledger {
	return &ledger{numberOf: names.Numbering(), keep: keep, accounts: map[string]*account{}}
}

func (l *ledger) account(jid string) *account {
	if l.accounts[jid] == nil {
		l.accounts[jid] = &account{opened: time.Now(), seen: map[int]receipt{}}
	}
	return l.accounts[jid]
}

func (l *ledger) receive(jid, id, failure string) {
	number := l.numberOf(id)
	if number == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.swept) > time.Second {
		l.swept = time.Now()
		maps.DeleteFunc(l.accounts, func(_ string, a *account) bool { return a.awaited == nil && time.Since(a.opened) > l.keep })
	}
	a := l.account(jid)
	r := a.seen[number]
	if r.arrivals == record.Never {
		r.at, r.failure = time.Now(), failure
	}
	r.arrivals = r.arrivals.Again()
	a.seen[number] = r
	if a.awaited[number] {
		delete(a.awaited, number)
		a.settle()
	}
}

func (a *account) settle() {
	if len(a.awaited) == 0 {
		close(a.settled)
	}
}

// expect makes the returns of these minions due. The channel is closed once all have arrived.
func (l *ledger) expect(jid string, minions []int) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.account(jid)
	// Salt's job ids are times, so two workers can give one id to two jobs.
	a.due, a.awaited, a.settled = minions, map[int]bool{}, make(chan struct{})
	for _, number := range minions {
		if a.seen[number].arrivals == record.Never {
			a.awaited[number] = true
		}
	}
	a.settle()
	return a.settled
}

// returns are the due ones that have arrived.
func (l *ledger) returns(jid string) []Return {
	l.mu.Lock()
	defer l.mu.Unlock()
	var returns []Return
	a, now := l.account(jid), time.Now()
	for _, number := range a.due {
		if r := a.seen[number]; r.arrivals != record.Never {
			returns = append(returns, Return{Minion: number, Ago: now.Sub(r.at), Error: r.failure})
		}
	}
	return returns
}

// close forgets a job, and names the minions whose due return arrived repeatedly.
func (l *ledger) close(jid string) (doubled []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.account(jid)
	for _, number := range a.due {
		if a.seen[number].arrivals == record.Repeatedly {
			doubled = append(doubled, number)
		}
	}
	delete(l.accounts, jid)
	return doubled
}
