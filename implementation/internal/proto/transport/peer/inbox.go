package peer

import (
	"bufio"
	"errors"
	"io"
	"net"
	"sync"
)

// inboxBytes holds most messages whole.
const inboxBytes = 4 << 10

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, inboxBytes) }}

// Inbox buffers what arrives on a connection. Only one goroutine at a time may read it.
type Inbox struct {
	net.Conn
	source io.Reader
	buffer *bufio.Reader // nil while the reader is parked
}

// NewInbox returns an inbox that tells claim, unless that is nil, of the bytes that arrive.
func NewInbox(conn net.Conn, claim *Claim) *Inbox {
	in := &Inbox{Conn: conn, source: conn}
	if claim != nil {
		in.source = meter{conn, claim}
	}
	return in
}

type meter struct {
	io.Reader
	claim *Claim
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.claim.Received(n)
	return n, err
}

func (in *Inbox) reader() *bufio.Reader {
	if in.buffer == nil {
		in.buffer = buffers.Get().(*bufio.Reader)
		in.buffer.Reset(in.source)
	}
	return in.buffer
}

func (in *Inbox) release() {
	if in.buffer != nil {
		in.buffer.Reset(nil)
		buffers.Put(in.buffer)
		in.buffer = nil
	}
}

func (in *Inbox) Read(p []byte) (int, error) { return in.reader().Read(p) }

// Peek waits for the next n bytes, and returns them without consuming them.
func (in *Inbox) Peek(n int) ([]byte, error) { return in.reader().Peek(n) }

// Buffered is how many bytes can be read without asking the connection.
func (in *Inbox) Buffered() int {
	if in.buffer == nil {
		return 0
	}
	return in.buffer.Buffered()
}

// Pump returns at once. From then on next is called to read each message, and may block, until it or the connection
// fails; done gets that error. Between messages a Parkable connection has neither a goroutine nor a buffer.
func (in *Inbox) Pump(next func() error, done func(error)) {
	if s, ok := in.Conn.(*socket); ok {
		if number, err := sockets.add(s); err == nil {
			s.resume = func() {
				if err := in.readUntilParked(s, next); err != nil {
					in.release()
					sockets.remove(number)
					done(err)
				}
			}
			readers.Go(s.resume)
			return
		}
	}
	go func() {
		err := next()
		for err == nil {
			err = next()
		}
		done(err)
	}()
}

func (in *Inbox) readUntilParked(s *socket, next func() error) error {
	for {
		if in.Buffered() == 0 {
			in.release()
			if s.park() {
				return nil
			}
			s.nonBlocking = !s.ending.Load()
			_, err := in.Peek(1)
			s.nonBlocking = false
			if errors.Is(err, errNoInput) {
				continue
			} else if err != nil {
				return err
			}
		}
		if err := next(); err != nil {
			return err
		}
	}
}
