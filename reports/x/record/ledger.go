package record

// Delivery names one minion's return for one job.
type Delivery struct{ JID, Minion string }

// Ledger matches the returns that are due against those seen on the event bus. A return is due once its job is
// published or, in a flood, once the master has acknowledged it. The zero Ledger is ready to use.
type Ledger struct {
	// Due lists the returns that must be seen, in order.
	Due []Delivery
	// Seen counts each return's events.
	Seen map[Delivery]int

	awaited  map[Delivery]bool
	minionOf map[string]string
	stopped  map[string]bool
}

// Add takes the next entry into account.
func (l *Ledger) Add(entry Entry) {
	if l.Seen == nil {
		l.Seen, l.awaited = map[Delivery]int{}, map[Delivery]bool{}
		l.minionOf, l.stopped = map[string]string{}, map[string]bool{}
	}
	switch event := entry.Event; {
	case entry.Ready != nil && !entry.Ready.Virtual:
		l.minionOf[entry.Ready.Node] = entry.Ready.Minion
	case entry.Exit != nil && entry.Exit.Asked:
		l.stopped[l.minionOf[entry.Exit.Node]] = true
	case entry.Ack != nil:
		l.expect(Delivery(*entry.Ack))
	case event != nil && event.IsPublish():
		for _, minion := range event.Expected {
			if !l.stopped[minion] {
				l.expect(Delivery{event.JID, minion})
			}
		}
	case event != nil && event.IsReturn():
		delivery := Delivery{event.JID, event.Minion}
		l.Seen[delivery]++
		delete(l.awaited, delivery)
	}
}

func (l *Ledger) expect(delivery Delivery) {
	l.Due = append(l.Due, delivery)
	if l.Seen[delivery] == 0 {
		l.awaited[delivery] = true
	}
}

// Outstanding is the number of due returns not seen yet.
func (l *Ledger) Outstanding() int { return len(l.awaited) }
