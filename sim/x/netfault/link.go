// Package netfault puts a proxy between minions and a master, and breaks it in the ways that networks break.
//
// Like everything under x, this API may change in any release.
package netfault

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"time"
)

const flushPatience = time.Second

// Kind is a way to break a link.
type Kind string

// The kinds, by their names in scenario files.
const (
	Latency   Kind = "latency"
	Bandwidth Kind = "bandwidth"
	Reset     Kind = "reset"
	BlackHole Kind = "black-hole"
	Partition Kind = "partition"
	Refuse    Kind = "refuse"
	Vanish    Kind = "vanish"
)

// Toxic reports whether the kind is one of toxiproxy's.
func (k Kind) Toxic() bool { return k == Latency || k == Bandwidth || k == Reset || k == BlackHole }

// Cuts reports whether data may be lost or held up for as long as the fault lasts.
func (k Kind) Cuts() bool { return k != Latency && k != Bandwidth }

// Fault is a kind with its figures. Rate is in bytes a second.
type Fault struct {
	Kind          Kind
	Delay, Jitter time.Duration
	Rate          int64
}

// Link forwards some ports of a loopback address of its own to the same ports of a master. The ports have to be the
// same, because a master tells its minions the number of its publish port.
type Link struct {
	// Address is what minions dial in place of the master's.
	Address string
	gates   []*gate
	shapers []*shaper
}

// SpareLoopback picks an address that nothing else on this machine is likely to use.
func SpareLoopback() string {
	return fmt.Sprintf("127.%d.%d.%d", 2+rand.IntN(250), rand.IntN(256), 1+rand.IntN(254))
}

// Open starts a link. Only one that is toxic can have toxiproxy's faults; it needs twice the descriptors.
func Open(master string, ports []int, toxic bool) (*Link, error) {
	l := &Link{Address: SpareLoopback()}
	for _, port := range ports {
		upstream := net.JoinHostPort(master, strconv.Itoa(port))
		if toxic {
			s, err := newShaper(l.Address, upstream)
			if err != nil {
				l.Close()
				return nil, err
			}
			l.shapers, upstream = append(l.shapers, s), s.address()
		}
		g := newGate(net.JoinHostPort(l.Address, strconv.Itoa(port)), upstream)
		l.gates = append(l.gates, g)
		if err := g.open(); err != nil {
			l.Close()
			return nil, err
		}
	}
	return l, nil
}

// Impose starts a fault. Its lift function ends it, and reports whether it met any traffic.
func (l *Link) Impose(f Fault) (lift func() (met bool, err error), err error) {
	if f.Kind.Toxic() && len(l.shapers) == 0 {
		return nil, fmt.Errorf("the link was not opened for %s", f.Kind)
	}
	before := l.traffic()
	var undo []func() error
	for i, g := range l.gates {
		if f.Kind.Toxic() {
			remove, err := l.shapers[i].add(f)
			if err != nil {
				return nil, err
			}
			undo = append(undo, remove)
		}
		switch f.Kind {
		case Reset:
			g.resetAll() // toxiproxy would leave a silent connection alone.
		case Vanish:
			g.abandonAll()
		case Partition:
			undo = append(undo, g.hold())
		case Refuse:
			undo = append(undo, g.shut())
		}
	}
	return func() (bool, error) {
		after := l.traffic()
		var problems []error
		for _, end := range undo {
			problems = append(problems, end())
		}
		if f.Kind.Cuts() {
			met := f.Kind == Refuse || before.open > 0 || after.accepted > before.accepted && f.Kind != Vanish
			return met, errors.Join(problems...)
		}
		// What the master sent, and is only now let go, has yet to reach the gate that counts it.
		for start := time.Now(); l.traffic().chunks == before.chunks && time.Since(start) < flushPatience; {
			time.Sleep(flushPatience / 100)
		}
		return l.traffic().chunks > before.chunks, errors.Join(problems...)
	}, nil
}

// Abandoned is how many connections Vanish has left open at the master's end.
func (l *Link) Abandoned() int { return l.traffic().abandoned }

type traffic struct{ open, accepted, chunks, abandoned int }

func (l *Link) traffic() (sum traffic) {
	for _, g := range l.gates {
		g.mu.Lock()
		sum = traffic{sum.open + len(g.pairs), sum.accepted + g.accepted, sum.chunks + g.chunks, sum.abandoned + len(g.abandoned)}
		g.mu.Unlock()
	}
	return sum
}

// Close ends every connection and closes the ports.
func (l *Link) Close() {
	for _, g := range l.gates {
		g.close()
	}
	for _, s := range l.shapers {
		s.stop()
	}
}
