// Package zeromq speaks ZMTP 3 on one connection, as Salt's ZeroMQ sockets do.
// It uses only the handshake of zmq4, behind a guard: that library's
// socket types let one slow or malformed peer stall or crash the process.
package zeromq

import (
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"

	"github.com/go-zeromq/zmq4"
	"github.com/go-zeromq/zmq4/security/null"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
)

// Role is the socket type that a connection announces.
type Role string

// The roles of Salt's two channels.
const (
	Router Role = "ROUTER"
	Req    Role = "REQ"
	Pub    Role = "PUB"
	Sub    Role = "SUB"
)

// The topics that zmq_filtering uses besides each minion's own.
const (
	BroadcastTopic = "broadcast"
	SyndicTopic    = "syndic"
)

// Ping is a heartbeat as it is written to a connection.
const Ping = "\x04\x07\x04PING\x00\x00"

const pong = "\x04\x05\x04PONG"

// maxIdentityBytes is ZMTP's limit.
const maxIdentityBytes = 255

// Conn reads the messages of one connection. Only one goroutine may call Read.
type Conn struct {
	guard    *guard
	identity string
	heard    atomic.Bool
	header   [9]byte
}

// Open shakes hands on conn, whose deadline and closing stay with the caller.
// Everything is written through send, each message in one call; limit bounds
// the bytes of a message received.
func Open(conn net.Conn, send func([]byte) error, role Role, identity string, limit int) (c *Conn, err error) {
	defer recoverMalformed(&err)
	if len(identity) > maxIdentityBytes {
		identity = ""
	}
	g := &guard{Conn: conn, reader: rawpack.StreamOf(conn), send: send, passing: greetingBytes}
	zmtp, err := zmq4.Open(g, null.Security(), zmq4.SocketType(role), zmq4.SocketIdentity(identity), false, nil)
	if err != nil {
		return nil, g.explain(err)
	}
	g.limit = limit
	return &Conn{guard: g, identity: zmtp.Peer.Meta["Identity"]}, nil
}

// recoverMalformed turns zmq4's panics on truncated commands and unknown socket types into errors.
func recoverMalformed(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed ZMTP command: %v", cause)
	}
}

// Identity is the name that the peer gave itself. Nothing proves it.
func (c *Conn) Identity() string { return c.identity }

// Heard reports whether the peer has sent anything, heartbeats included, since the last call.
func (c *Conn) Heard() bool { return c.heard.Swap(false) }

// Read returns the frames of the next message, answering heartbeats meanwhile.
func (c *Conn) Read() ([][]byte, error) {
	frames := make([][]byte, 0, 2)
	for {
		flags, frame, err := c.receive()
		if err != nil {
			return nil, err
		} else if flags&flagCommand != 0 {
			continue
		}
		if frames = append(frames, frame); flags&flagMore == 0 {
			return frames, nil
		}
	}
}

// SkipCommand deals with what comes next if that is a command, such as a heartbeat, and reports whether it was.
func (c *Conn) SkipCommand() (bool, error) {
	flags, err := c.guard.reader.Peek(1)
	if err != nil || flags[0]&flagCommand == 0 {
		return false, err
	}
	_, _, err = c.receive()
	return true, err
}

// receive reads one frame, whose header the guard has vetted, and obeys it if it is a command.
func (c *Conn) receive() (flags byte, frame []byte, err error) {
	if _, err := io.ReadFull(c.guard, c.header[:2]); err != nil {
		return 0, nil, err
	}
	flags, length := c.header[0], uint64(c.header[1])
	if flags&flagLong != 0 {
		if _, err := io.ReadFull(c.guard, c.header[2:]); err != nil {
			return 0, nil, err
		}
		length = binary.BigEndian.Uint64(c.header[1:])
	}
	frame = make([]byte, length)
	if _, err := io.ReadFull(c.guard, frame); err != nil {
		return 0, nil, err
	}
	c.heard.Store(true)
	if flags&flagCommand != 0 {
		err = c.obey(frame)
	}
	return flags, frame, err
}

// obey answers a heartbeat, and passes over any other command.
func (c *Conn) obey(command []byte) error {
	if len(command) == 0 || int(command[0]) >= len(command) {
		return errTruncated
	} else if string(command[1:1+int(command[0])]) == "PING" {
		return c.guard.send([]byte(pong))
	}
	return nil
}

// ReadRouted reads a request or reply. Its route is the encoded frames before
// the body, which a reply must repeat.
func (c *Conn) ReadRouted() (route string, body []byte, err error) {
	frames, err := c.Read()
	if err != nil {
		return "", nil, err
	}
	last := len(frames) - 1
	if last == 0 || len(frames[last-1]) != 0 {
		return "", nil, errors.New("a message lacks the empty frame before its body")
	}
	if last == 1 {
		return DirectRoute, frames[last], nil
	}
	var encoded []byte
	for _, frame := range frames[:last] {
		if len(frame) > maxIdentityBytes {
			return "", nil, fmt.Errorf("a routing frame has %d bytes, limit %d", len(frame), maxIdentityBytes)
		}
		encoded = appendFrame(encoded, flagMore, frame)
	}
	return string(encoded), frames[last], nil
}

// DirectRoute is the route of a REQ socket: one empty frame.
const DirectRoute = "\x01\x00"

// Encode returns a message as it is written: route, which may be empty, then body.
func Encode(route string, body []byte) []byte {
	return appendFrame(append(make([]byte, 0, len(route)+9+len(body)), route...), 0, body)
}

// TopicRoute is the route that publishes under a topic.
func TopicRoute(topic string) string { return string(appendFrame(nil, flagMore, []byte(topic))) }

func appendFrame(dst []byte, flags byte, body []byte) []byte {
	if len(body) > 0xff {
		dst = binary.BigEndian.AppendUint64(append(dst, flags|flagLong), uint64(len(body)))
	} else {
		dst = append(dst, flags, byte(len(body)))
	}
	return append(dst, body...)
}

// MinionTopic is the topic of jobs addressed to one minion under zmq_filtering.
func MinionTopic(id string) string {
	sum := sha1.Sum([]byte(id))
	return hex.EncodeToString(sum[:])
}

// EncodeSubscription returns the message that subscribes to a topic prefix.
func EncodeSubscription(prefix string) []byte { return Encode("", append([]byte{1}, prefix...)) }

// ParseSubscription reads a message from a subscriber, which adds or cancels a topic prefix.
func ParseSubscription(frames [][]byte) (prefix string, add bool, err error) {
	if len(frames) != 1 || len(frames[0]) == 0 || frames[0][0] > 1 {
		return "", false, errors.New("a subscriber sent something other than a subscription")
	}
	return string(frames[0][1:]), frames[0][0] == 1, nil
}
