package zeromq

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

const (
	greetingBytes = 64
	flagMore      = 1
	flagLong      = 2
	flagCommand   = 4

	// MaxFrames bounds the frames of one message. Salt sends one or two.
	MaxFrames = 8
	// MaxCommandBytes bounds a ZMTP command, such as the handshake's READY.
	MaxCommandBytes = 4 << 10
	// trustedBytes is the longest frame that zmq4 may allocate on the peer's word alone.
	trustedBytes = 16 << 10
)

var errTruncated = errors.New("a ZMTP command is truncated")

// guard is the connection that zmq4 sees, and that frames are read from. The library allocates whatever length
// a peer declares and writes a frame in two unlocked pieces, so the guard vets
// each frame header before passing it on, and reassembles what is written.
type guard struct {
	net.Conn
	reader rawpack.Stream
	send   func([]byte) error
	// limit bounds a message. It is 0 during the handshake, which admits only commands.
	limit int
	admit rawpack.Admit // may be nil

	passing      int    // bytes vetted and still in reader
	held         []byte // the start of a long frame, received before zmq4 hears of it
	frames, size int    // of the message so far
	failure      error  // of the last Read

	greeted bool
	header  []byte // written by zmq4, and waiting for its body
}

// SetAdmit has admit decide on each frame before it is read.
func (c *Conn) SetAdmit(admit rawpack.Admit) { c.guard.admit = admit }

func (g *guard) Read(p []byte) (n int, err error) {
	n, g.failure = g.read(p)
	return n, g.failure
}

// explain prefers the connection's own error. Any other is zmq4's verdict on a
// command, which it may call an unexpected EOF although the peer is still there.
func (g *guard) explain(err error) error {
	switch {
	case g.failure != nil:
		return g.failure
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errTruncated
	}
	return err
}

func (g *guard) read(p []byte) (int, error) {
	if g.passing == 0 && len(g.held) == 0 {
		if err := g.checkFrame(); err != nil {
			return 0, err
		}
	}
	if len(g.held) > 0 {
		n := copy(p, g.held)
		if g.held = g.held[n:]; len(g.held) == 0 {
			g.held = nil
		}
		return n, nil
	}
	n, err := g.reader.Read(p[:min(len(p), g.passing)])
	g.passing -= n
	return n, err
}

func (g *guard) checkFrame() error {
	header, err := g.reader.Peek(2)
	if err != nil {
		return err
	}
	flags, length := header[0], uint64(header[1])
	if flags&flagLong != 0 {
		if header, err = g.reader.Peek(9); err != nil {
			return err
		}
		length = binary.BigEndian.Uint64(header[1:])
	}
	room := g.limit - g.size
	switch {
	case flags > flagMore|flagLong|flagCommand:
		return fmt.Errorf("a frame has the reserved flags %#x", flags)
	case flags&flagCommand != 0:
		if flags&flagMore != 0 || g.frames > 0 {
			return errors.New("a command is part of a message")
		}
		room = MaxCommandBytes
	case g.limit == 0:
		return errors.New("a message came before the handshake ended")
	case g.frames == MaxFrames:
		return fmt.Errorf("a message has more than %d frames", MaxFrames)
	}
	if length > uint64(room) {
		return fmt.Errorf("%w: a frame declares %d bytes, limit %d", rawpack.ErrTooLarge, length, room)
	}
	if g.admit != nil {
		if err := g.admit(g.size + int(length)); err != nil {
			return err
		}
	}
	g.frames, g.size = g.frames+1, g.size+int(length)
	if flags&flagMore == 0 {
		g.frames, g.size = 0, 0
	}
	if length > trustedBytes {
		first := min(int(length), rawpack.Believed-len(header))
		g.passing = int(length) - first
		g.held, err = rawpack.ReadMore(g.reader, nil, len(header)+first)
		return err
	}
	g.passing = len(header) + int(length)
	return nil
}

// Write takes zmq4's greeting, and then its commands as header and body.
func (g *guard) Write(p []byte) (int, error) {
	whole := append(g.header, p...) // a copy, since send keeps it
	if g.greeted && g.header == nil {
		g.header = whole
		return len(p), nil
	}
	g.greeted, g.header = true, nil
	return len(p), g.send(whole)
}
