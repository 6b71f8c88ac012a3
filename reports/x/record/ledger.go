package record

import (
	"cmp"
	"slices"
)

// Delivery names one minion's return for one job, on the bus of one master.
type Delivery struct{ JID, Minion, Master string }

// Ledger matches the returns that are due against those seen on the event buses. A return is due once its job is
// published or, in a flood, once the master has acknowledged it. Behind a syndic it is due on each master above
// that has the job too. The zero Ledger is ready to use.
type Ledger struct {
	// Strict makes returns due even while there is an excuse.
	Strict bool
	// Due lists the returns that fell due, in order. Some may have been excused since.
	Due []Delivery
	// Seen counts each return's events.
	Seen map[Delivery]int

	// awaited holds each due return, and whether it is still to come.
	awaited     map[Delivery]bool
	outstanding int
	first       string
	above       map[string][]string
	// silent holds the syndics, which a master takes for minions, and the minions that have been stopped.
	silent    map[string]bool
	published map[string][]*Event
	excuses   int
	excused   map[string]bool
}

// Add takes the next entry into account.
func (l *Ledger) Add(entry Entry) {
	if l.Seen == nil {
		l.Seen, l.awaited, l.above = map[Delivery]int{}, map[Delivery]bool{}, map[string][]string{}
		l.silent, l.published, l.excused = map[string]bool{}, map[string][]*Event{}, map[string]bool{}
	}
	switch event := entry.Event; {
	case entry.Start != nil:
		l.first, l.above[entry.Start.Node] = cmp.Or(l.first, entry.Start.Node), entry.Start.Above
		l.silent[entry.Start.Node] = l.silent[entry.Start.Node] || entry.Start.Role == "syndic"
	case entry.Ready != nil:
		delete(l.silent, entry.Ready.Minion)
	case entry.Exit != nil && entry.Exit.Asked:
		l.silent[entry.Exit.Node] = true
	case entry.Excuse != nil && !l.Strict:
		l.excuse(entry.Excuse)
	case entry.Ack != nil:
		l.expect(Delivery{entry.Ack.JID, entry.Ack.Minion, l.first})
	case event != nil && event.IsPublish():
		l.publish(event)
	case event != nil && event.IsReturn():
		delivery := Delivery{event.JID, event.Minion, l.masterOf(event)}
		l.Seen[delivery]++
		if l.awaited[delivery] {
			l.awaited[delivery] = false
			l.outstanding--
		}
	}
}

func (l *Ledger) masterOf(event *Event) string { return cmp.Or(event.Node, l.first) }

// excuse also covers the jobs that are under way when it begins.
func (l *Ledger) excuse(excuse *Excuse) {
	if excuse.End {
		l.excuses--
		return
	}
	l.excuses++
	for delivery, awaited := range l.awaited {
		if awaited {
			l.excused[delivery.JID], l.awaited[delivery] = true, false
		}
	}
	l.outstanding = 0
}

// publish pairs a job with its announcements on other buses, which may be recorded in either order.
func (l *Ledger) publish(job *Event) {
	if l.excuses > 0 || l.excused[job.JID] {
		l.excused[job.JID] = true
		return
	}
	expectOn := func(on, from *Event) {
		for _, minion := range from.Expected {
			if !l.silent[minion] {
				l.expect(Delivery{job.JID, minion, l.masterOf(on)})
			}
		}
	}
	expectOn(job, job)
	for _, other := range l.published[job.JID] {
		if slices.Contains(l.above[l.masterOf(job)], l.masterOf(other)) {
			expectOn(other, job)
		} else if slices.Contains(l.above[l.masterOf(other)], l.masterOf(job)) {
			expectOn(job, other)
		}
	}
	l.published[job.JID] = append(l.published[job.JID], job)
}

func (l *Ledger) expect(delivery Delivery) {
	if _, known := l.awaited[delivery]; known {
		return
	}
	l.Due = append(l.Due, delivery)
	if l.awaited[delivery] = l.Seen[delivery] == 0; l.awaited[delivery] {
		l.outstanding++
	}
}

// Owed lists the due returns that have not been excused.
func (l *Ledger) Owed() []Delivery {
	return slices.DeleteFunc(slices.Clone(l.Due), func(d Delivery) bool { return l.excused[d.JID] })
}

// Outstanding is the number of due returns not seen yet.
func (l *Ledger) Outstanding() int { return l.outstanding }
