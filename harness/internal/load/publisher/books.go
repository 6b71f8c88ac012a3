package publisher

import (
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
)

// books note the returns of one route. A return may come before the reply that names its job, so those of jobs that
// nobody expects are kept too, for as long as such a reply may take.
type books struct {
	prefix string
	keep   time.Duration

	mu    sync.Mutex
	jobs  map[string]*page
	swept time.Time
}

// page is one job.
type page struct {
	opened  time.Time
	returns map[int]*arrival
	// awaited is nil until the job is expected, and complete is closed once it is empty.
	expected []int
	awaited  map[int]bool
	complete chan struct{}
}

type arrival struct {
	at      time.Time
	failure string
	doubled bool
}

func newBooks(prefix string, keep time.Duration) *books {
	return &books{prefix: prefix, keep: keep, jobs: map[string]*page{}}
}

func (b *books) page(jid string) *page {
	if b.jobs[jid] == nil {
		b.jobs[jid] = &page{opened: time.Now(), returns: map[int]*arrival{}, complete: make(chan struct{})}
	}
	return b.jobs[jid]
}

func (b *books) note(jid, id, failure string) {
	digits, ours := strings.CutPrefix(id, b.prefix)
	number, err := strconv.Atoi(digits)
	if !ours || err != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.swept) > time.Second {
		b.swept = time.Now()
		maps.DeleteFunc(b.jobs, func(_ string, p *page) bool { return p.awaited == nil && time.Since(p.opened) > b.keep })
	}
	p := b.page(jid)
	if first := p.returns[number]; first != nil {
		first.doubled = true
		return
	}
	p.returns[number] = &arrival{at: time.Now(), failure: failure}
	if p.awaited[number] {
		if delete(p.awaited, number); len(p.awaited) == 0 {
			close(p.complete)
		}
	}
}

// expect returns a channel that is closed once all these minions have answered.
func (b *books) expect(jid string, minions []int) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.page(jid)
	// Salt's job ids are times, so two workers can give one id to two jobs.
	p.expected, p.awaited, p.complete = minions, map[int]bool{}, make(chan struct{})
	for _, number := range minions {
		if p.returns[number] == nil {
			p.awaited[number] = true
		}
	}
	if len(p.awaited) == 0 {
		close(p.complete)
	}
	return p.complete
}

func (b *books) arrivals(jid string) []Arrival {
	b.mu.Lock()
	defer b.mu.Unlock()
	var arrivals []Arrival
	p, now := b.page(jid), time.Now()
	for _, number := range p.expected {
		if first := p.returns[number]; first != nil {
			arrivals = append(arrivals, Arrival{Minion: number, Ago: now.Sub(first.at), Error: first.failure})
		}
	}
	return arrivals
}

func (b *books) close(jid string) (doubled []int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.jobs[jid]; p != nil {
		for _, number := range p.expected {
			if first := p.returns[number]; first != nil && first.doubled {
				doubled = append(doubled, number)
			}
		}
	}
	delete(b.jobs, jid)
	return doubled
}
