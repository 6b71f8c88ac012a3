package netfault

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const (
	chunkSize = 8 << 10
	// window keeps the kernel from taking in megabytes for a peer that is meant to read nothing.
	window      = 128 << 10
	dialTimeout = 10 * time.Second
	acceptPause = 50 * time.Millisecond
)

// gate relays one port. It does what toxiproxy cannot: stop reading, and close only one end of a connection.
type gate struct {
	address, upstream string

	mu       sync.Mutex
	changed  *sync.Cond
	listener net.Listener
	pairs    map[*pair]bool
	// abandoned are the master's ends of vanished connections.
	abandoned []*net.TCPConn
	// holds and shuts count the faults in force, which may overlap.
	holds, shuts     int
	closed           bool
	accepted, chunks int
}

// pair is one connection through the gate. Its far end is nil until that has been dialled.
type pair struct{ near, far *net.TCPConn }

func newGate(address, upstream string) *gate {
	g := &gate{address: address, upstream: upstream, pairs: map[*pair]bool{}}
	g.changed = sync.NewCond(&g.mu)
	return g
}

func (g *gate) open() error {
	listener, err := net.Listen("tcp", g.address)
	if err != nil {
		return err
	}
	g.listener = listener
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(acceptPause)
				continue
			}
			go g.relay(&pair{near: conn.(*net.TCPConn)})
		}
	}()
	return nil
}

func (g *gate) relay(p *pair) {
	g.mu.Lock()
	g.accepted++
	g.pairs[p] = true
	unreachable := g.holds > 0 || g.shuts > 0 || g.closed
	g.mu.Unlock()
	// What was dialled during a partition never got through, so it fails when that ends.
	if unreachable {
		g.end(p, true)
		return
	}
	conn, err := net.DialTimeout("tcp", g.upstream, dialTimeout)
	if err != nil {
		g.end(p, true)
		return
	}
	far := conn.(*net.TCPConn)
	_ = far.SetReadBuffer(window) // The default only makes a partition slower to be felt.
	g.mu.Lock()
	alive := g.pairs[p]
	p.far = far
	g.mu.Unlock()
	if !alive {
		far.Close()
		return
	}
	go g.pump(p, far, p.near)
	g.pump(p, p.near, far)
}

func (g *gate) pump(p *pair, from, to *net.TCPConn) {
	chunk := make([]byte, chunkSize)
	for {
		n, err := from.Read(chunk)
		if n > 0 && g.pass(p) {
			_, err = to.Write(chunk[:n])
		} else if err == nil {
			return
		}
		if err != nil {
			g.end(p, !errors.Is(err, io.EOF))
			return
		}
	}
}

// pass waits out a partition, and reports whether the connection is still there.
func (g *gate) pass(p *pair) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.chunks++
	for g.holds > 0 && g.pairs[p] {
		g.changed.Wait()
	}
	return g.pairs[p]
}

// end tells each side that the other has gone, which it cannot learn during a partition.
func (g *gate) end(p *pair, reset bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.holds > 0 && g.pairs[p] {
		g.changed.Wait()
	}
	if g.pairs[p] {
		delete(g.pairs, p)
		drop(p.near, reset)
		drop(p.far, reset)
	}
}

func drop(conn *net.TCPConn, reset bool) {
	if conn == nil {
		return
	}
	if reset {
		_ = conn.SetLinger(0) // Failing that, it is closed in the orderly way.
	}
	conn.Close()
}

// dropAll resets the near end of every connection, and hands the far end to far.
func (g *gate) dropAll(far func(*net.TCPConn)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range g.pairs {
		drop(p.near, true)
		far(p.far)
	}
	clear(g.pairs)
	g.changed.Broadcast()
}

func (g *gate) resetAll() { g.dropAll(func(far *net.TCPConn) { drop(far, true) }) }

func (g *gate) abandonAll() {
	g.dropAll(func(far *net.TCPConn) { g.abandoned = append(g.abandoned, far) })
}

func (g *gate) hold() (release func() error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holds++
	return func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.holds--
		g.changed.Broadcast()
		return nil
	}
}

func (g *gate) shut() (reopen func() error) {
	g.mu.Lock()
	if g.shuts++; g.listener != nil {
		g.listener.Close()
	}
	g.mu.Unlock()
	g.resetAll()
	return func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.shuts--; g.shuts > 0 || g.closed {
			return nil
		}
		return g.open()
	}
}

func (g *gate) close() {
	g.shut()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, far := range g.abandoned {
		drop(far, true)
	}
}
