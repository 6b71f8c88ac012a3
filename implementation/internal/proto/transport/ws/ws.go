// Package ws frames Salt's ws transport on one connection: a WebSocket (RFC 6455) whose binary messages each hold one
// msgpack value. A WebSocket library would own the connection, with a goroutine for each and a copy of every
// publication, and could not wait for memory before it reads a stranger's message.
package ws

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

// The kinds of frame.
const (
	continuation = 0x0
	text         = 0x1
	binaryData   = 0x2
	closing      = 0x8
	ping         = 0x9
	pong         = 0xa
)

const (
	finalBit   = 0x80
	controlBit = 0x08
	maskBit    = 0x80
	// maxControlBytes is the protocol's limit.
	maxControlBytes = 125
)

// Conn reads the messages of one connection. Only one goroutine may use it.
type Conn struct {
	reader rawpack.Stream
	send   func([]byte) error
	client bool
	limit  int
	admit  rawpack.Admit
}

// SetAdmit has admit decide on each frame before it is read.
func (c *Conn) SetAdmit(admit rawpack.Admit) { c.admit = admit }

type header struct {
	kind  byte
	final bool
	size  uint64
	mask  []byte
}

func (c *Conn) readHeader() (h header, err error) {
	start, err := c.reader.Peek(2)
	if err != nil {
		return h, err
	}
	h = header{kind: start[0] & 0x0f, final: start[0]&finalBit != 0, size: uint64(start[1] &^ maskBit)}
	masked, length := start[1]&maskBit != 0, 2
	switch {
	case start[0]&0x70 != 0 || h.kind&^controlBit > binaryData:
		return h, fmt.Errorf("a WebSocket frame starts with the reserved bits %#x", start[0])
	case masked == c.client:
		return h, errors.New("only and all of a WebSocket client's frames must be masked")
	case h.kind&controlBit != 0 && (!h.final || h.size > maxControlBytes):
		return h, errors.New("a WebSocket control frame is long or in parts")
	case h.size == 126:
		length += 2
	case h.size == 127:
		length += 8
	}
	if masked {
		length += 4
	}
	whole := make([]byte, length)
	if _, err := io.ReadFull(c.reader, whole); err != nil {
		return h, err
	}
	switch h.size {
	case 126:
		h.size = uint64(binary.BigEndian.Uint16(whole[2:]))
	case 127:
		h.size = binary.BigEndian.Uint64(whole[2:])
	}
	if masked {
		h.mask = whole[length-4:]
	}
	return h, nil
}

func (c *Conn) appendPayload(dst []byte, h header) ([]byte, error) {
	whole, err := rawpack.ReadMore(c.reader, dst, int(h.size))
	if err == nil && h.mask != nil {
		applyMask(whole[len(dst):], h.mask)
	}
	return whole, err
}

// SkipControl deals with what comes next if that is a control frame, such as a ping, and reports whether it was.
func (c *Conn) SkipControl() (bool, error) {
	first, err := c.reader.Peek(1)
	if err != nil || first[0]&controlBit == 0 {
		return false, err
	}
	h, err := c.readHeader()
	if err != nil {
		return true, err
	}
	payload, err := c.appendPayload(nil, h)
	switch {
	case err != nil || h.kind == pong:
		return true, err
	case h.kind == ping:
		return true, c.send(encode(pong, c.client, payload))
	}
	_ = c.send(encode(closing, c.client, payload[:min(len(payload), 2)])) // the peer may have gone already
	return true, io.EOF
}

// Read returns the next message.
func (c *Conn) Read() (message []byte, err error) {
	for started := false; ; {
		if skipped, err := c.SkipControl(); err != nil {
			return nil, err
		} else if skipped {
			continue
		}
		h, err := c.readHeader()
		switch {
		case err != nil:
			return nil, err
		case h.kind == text:
			return nil, errors.New("a WebSocket message is text, and Salt's are binary")
		case started != (h.kind == continuation):
			return nil, errors.New("the parts of a WebSocket message are out of order")
		case h.size > uint64(c.limit-len(message)):
			return nil, fmt.Errorf("%w: a frame declares %d bytes, limit %d", rawpack.ErrTooLarge, h.size, c.limit-len(message))
		}
		if c.admit != nil {
			if err := c.admit(len(message) + int(h.size)); err != nil {
				return nil, err
			}
		}
		if message, err = c.appendPayload(message, h); err != nil || h.final {
			return message, err
		}
		started = true
	}
}

// ReadPublication returns the next packed envelope, which Salt packs once more, as a byte string.
func (c *Conn) ReadPublication() ([]byte, error) {
	message, err := c.Read()
	if inner, ok := rawpack.Bytes(message); ok {
		return inner, nil
	}
	return message, err
}

// Encode returns a binary message as a client or a server writes it.
func Encode(fromClient bool, body []byte) []byte { return encode(binaryData, fromClient, body) }

// EncodePublication returns the message of a packed envelope.
func EncodePublication(envelope []byte) []byte {
	return encode(binaryData, false, rawpack.AppendBinHeader(nil, len(envelope)), envelope)
}

func encode(kind byte, masked bool, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	frame := append(make([]byte, 0, 14+size), finalBit|kind)
	switch {
	case size < 126:
		frame = append(frame, byte(size))
	case size <= math.MaxUint16:
		frame = binary.BigEndian.AppendUint16(append(frame, 126), uint16(size))
	default:
		frame = binary.BigEndian.AppendUint64(append(frame, 127), uint64(size))
	}
	var mask [4]byte
	if masked {
		_, _ = rand.Read(mask[:]) // never fails
		frame[1] |= maskBit
		frame = append(frame, mask[:]...)
	}
	start := len(frame)
	for _, part := range parts {
		frame = append(frame, part...)
	}
	if masked {
		applyMask(frame[start:], mask[:])
	}
	return frame
}

func applyMask(payload, mask []byte) {
	wide := uint64(binary.LittleEndian.Uint32(mask)) * (1<<32 + 1)
	for ; len(payload) >= 8; payload = payload[8:] {
		binary.LittleEndian.PutUint64(payload, binary.LittleEndian.Uint64(payload)^wide)
	}
	for i := range payload {
		payload[i] ^= mask[i%4]
	}
}
