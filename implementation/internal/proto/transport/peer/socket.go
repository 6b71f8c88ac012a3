package peer

import (
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/saltsim/saltsim/implementation/internal/base/direct"
)

// errNoInput is what a non-blocking read gets in place of waiting.
var errNoInput = errors.New("nothing has arrived")

// The states of a socket's reader.
const (
	reading = iota
	woken   // something has happened since its last read began
	parked
)

// socket is a TCP connection whose reader can be parked, with no goroutine, and is resumed by input or by Close.
type socket struct {
	*net.TCPConn
	raw syscall.RawConn

	state atomic.Int32
	// ending is set once either side has closed, after which no read waits and no more wake-ups come.
	ending atomic.Bool
	resume func()

	// These belong to the reader. drained says that its last read left nothing in the kernel.
	nonBlocking, drained bool
}

// Parkable prepares a connection so that an Inbox on it costs no goroutine while it is silent.
// From then on it must be closed only through the result.
func Parkable(conn net.Conn) net.Conn {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return &socket{TCPConn: tcp, raw: raw}
		}
	}
	return conn
}

// ParkableListener makes each connection that it accepts Parkable.
type ParkableListener struct{ net.Listener }

// Accept waits for the next connection.
func (l ParkableListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return Parkable(conn), err
}

func (s *socket) Read(p []byte) (n int, err error) {
	s.state.Store(reading)
	if len(p) == 0 {
		return 0, nil
	}
	n, err = s.read(p)
	s.drained = n < len(p)
	return n, err
}

func (s *socket) read(p []byte) (int, error) {
	var n int
	var failure error
	err := s.raw.Read(func(fd uintptr) bool {
		n, failure = direct.Read(fd, p)
		return s.nonBlocking || !errors.Is(failure, syscall.EAGAIN)
	})
	switch {
	case err != nil:
		return 0, err
	case errors.Is(failure, syscall.EAGAIN):
		return 0, errNoInput
	case failure != nil:
		return 0, os.NewSyscallError("read", failure)
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

// park reports whether the reader is now parked. If so, its goroutine must touch nothing more.
func (s *socket) park() bool {
	return s.drained && !s.ending.Load() && s.state.CompareAndSwap(reading, parked)
}

func (s *socket) wake(ending bool) {
	if ending {
		s.ending.Store(true)
	}
	if s.state.Swap(woken) == parked {
		readers.Go(s.resume)
	}
}

func (s *socket) Close() error {
	defer s.wake(true)
	return s.TCPConn.Close()
}
