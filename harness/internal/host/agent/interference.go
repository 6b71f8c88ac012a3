package agent

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/x/events"
)

// Interference is something done to a master's event bus until Undo is called with its ID.
type Interference struct {
	ID, SockDir string
	Listeners   int
}

// Stall connects listeners that never read. Undo gives the number of them that were sent something.
func (a *Agent) Stall(request Interference, _ *None) error {
	var conns []*net.UnixConn
	undo := func() (reached int) {
		for _, conn := range conns {
			if unreadBytes(conn) > 0 {
				reached++
			}
			conn.Close()
		}
		return reached
	}
	for range request.Listeners {
		conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: events.Socket(request.SockDir)})
		if err != nil {
			undo()
			return err
		}
		conns = append(conns, conn)
	}
	a.remember(request.ID, undo)
	return nil
}

func unreadBytes(conn *net.UnixConn) (n int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), unix.SIOCINQ) })
	}
	return n
}

// Tap takes the place of the pull socket and passes everything on. Undo gives the number of connections made.
func (a *Agent) Tap(request Interference, _ *None) error {
	path := filepath.Join(request.SockDir, "master_event_pull.ipc")
	tap := filepath.Join(request.SockDir, fmt.Sprintf("tap-%04x", rand.N(1<<16)))
	original := tap + ".real"
	listener, err := net.Listen("unix", tap)
	if err != nil {
		return err
	}
	// Link, then rename over: at no moment is the path missing.
	if err = os.Link(path, original); err == nil {
		err = os.Rename(tap, path)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot tap the event bus: %w", err), listener.Close())
	}
	var connects atomic.Int64
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connects.Add(1)
			// Dialling in turn keeps the senders' order, and leaves the backlog to hold them up as the real one would.
			onward, err := net.Dial("unix", original)
			if err != nil {
				conn.Close()
				continue
			}
			go relay(conn, onward)
		}
	}()
	a.remember(request.ID, func() int {
		// The listener stays, since it may hold connections that it has not accepted yet.
		if os.Link(original, tap) == nil {
			_ = os.Rename(tap, path)
		}
		return int(connects.Load())
	})
	return nil
}

func relay(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	_, _ = io.Copy(to, from)
}

// Undo ends an interference and returns its count.
func (a *Agent) Undo(id string, count *int) error {
	a.mu.Lock()
	undo, ok := a.undo[id]
	delete(a.undo, id)
	a.mu.Unlock()
	if !ok {
		return fmt.Errorf("there is no interference %q", id)
	}
	*count = undo()
	return nil
}

func (a *Agent) remember(id string, undo func() int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.undo[id] = undo
}
