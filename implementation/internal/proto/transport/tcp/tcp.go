// Package tcp frames Salt's TCP transport on one connection: a bare stream of
// msgpack maps, each with a head that routes it and a body.
package tcp

import (
	"fmt"
	"io"
	"strconv"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

// MaxHeadBytes bounds a frame's head, which a server must keep and echo.
const MaxHeadBytes = 4 << 10

// Conn reads the frames of one connection. Only one goroutine may use it.
type Conn struct {
	reader rawpack.Stream
	limit  int
	admit  rawpack.Admit
}

// Open starts reading frames of at most limit bytes.
func Open(conn io.Reader, limit int) *Conn {
	return &Conn{reader: rawpack.StreamOf(conn), limit: limit}
}

// SetAdmit has admit decide on each frame before it is read.
func (c *Conn) SetAdmit(admit rawpack.Admit) { c.admit = admit }

// ReadRouted returns the packed head and body of the next frame.
func (c *Conn) ReadRouted() (head string, body []byte, err error) {
	frame, err := rawpack.ReadAdmitted(c.reader, c.limit, c.admit)
	if err != nil {
		return "", nil, err
	}
	packedHead, body, err := rawpack.SplitFrame(frame)
	if err != nil {
		return "", nil, err
	}
	if len(packedHead) > MaxHeadBytes {
		return "", nil, fmt.Errorf("%w: a head of %d bytes, limit %d", rawpack.ErrTooLarge, len(packedHead), MaxHeadBytes)
	}
	return string(packedHead), body, nil
}

// ReadPublication returns the next packed envelope, which masters up to 3006
// send as a map and later ones as a byte string.
func (c *Conn) ReadPublication() ([]byte, error) {
	_, body, err := c.ReadRouted()
	if inner, ok := rawpack.Bytes(body); ok {
		return inner, nil
	}
	return body, err
}

// Encode returns the frame of a packed head and body.
func Encode(head string, body []byte) []byte {
	frame := make([]byte, 0, rawpack.FrameOverhead+len(head)+len(body))
	return append(rawpack.AppendFrameStart(frame, head), body...)
}

// EncodePublication returns the frame of a packed envelope, in the byte-string form that every minion reads.
func EncodePublication(envelope []byte) []byte {
	frame := rawpack.AppendFrameStart(make([]byte, 0, rawpack.FrameOverhead+1+len(envelope)), rawpack.EmptyHead)
	return append(rawpack.AppendBinHeader(frame, len(envelope)), envelope...)
}

// RequestHead is the packed head of a connection's nth request.
func RequestHead(n uint64) string {
	id := strconv.FormatUint(n, 10)
	return "\x81\xa3mid" + string([]byte{0xa0 | byte(len(id))}) + id
}
