// Package eventbus is the local event bus of a master or minion: a pub socket
// that anyone may read, a pull socket that anyone may write, and the clients of
// both, which also work with the buses of Salt 3006 to 3008.
package eventbus

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/digest"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

// MaxEventBytes bounds an event. It leaves room for the largest return that a master accepts.
const MaxEventBytes = 160 << 20

const (
	tagEnd      = "\n\n"
	stampLayout = "2006-01-02T15:04:05.000000"
)

// Event is one message on a bus.
type Event struct {
	Tag  string
	Data *value.Map
}

// Address locates a bus.
type Address struct {
	// Network is "unix" or "tcp".
	Network   string
	Pub, Pull string
}

// MasterAddress is the bus in a master's sock_dir.
func MasterAddress(sockDir string) Address { return unixAddress(sockDir, "master_event") }

// MinionAddress is the bus of a minion, given its sock_dir, id and hash_type.
func MinionAddress(sockDir, id, hashType string) (Address, error) {
	sum, err := digest.Hex(cmp.Or(hashType, "sha256"), []byte(id))
	if err != nil {
		return Address{}, err
	}
	return unixAddress(sockDir, "minion_event_"+sum[:10]), nil
}

func unixAddress(sockDir, name string) Address {
	base := filepath.Join(sockDir, name)
	return Address{Network: "unix", Pub: base + "_pub.ipc", Pull: base + "_pull.ipc"}
}

// TCPAddress is a bus under ipc_mode: tcp, which is always on loopback.
func TCPAddress(pubPort, pullPort int) Address {
	return Address{
		Network: "tcp",
		Pub:     net.JoinHostPort("127.0.0.1", strconv.Itoa(pubPort)),
		Pull:    net.JoinHostPort("127.0.0.1", strconv.Itoa(pullPort)),
	}
}

// Encode returns an event as the sockets carry it. data is a *value.Map, which
// gains a _stamp if it has none, or a struct.
func Encode(tag string, data any) ([]byte, error) {
	if tag == "" || strings.Contains(tag+"\n", tagEnd) {
		return nil, fmt.Errorf("an event tag must not be empty, hold a blank line or end in a newline: %.80q", tag)
	}
	m, ok := data.(*value.Map)
	if !ok {
		if m, ok = value.From(data).(*value.Map); !ok && data != nil {
			return nil, fmt.Errorf("the data of event %s is not a map", tag)
		}
	}
	if m == nil {
		m = value.NewMap()
	}
	packed, err := value.Pack(m, value.Modern)
	if err != nil {
		return nil, fmt.Errorf("event %s: %w", tag, err)
	}
	var stamp []byte
	if !m.Has("_stamp") {
		// The stamp is spliced in, because the caller's map may be shared.
		packed = rawpack.GrowMap(packed)
		stamp = time.Now().UTC().AppendFormat(append(make([]byte, 0, 40), "\xa6_stamp\xba"...), stampLayout)
	}
	size := len(tag) + len(tagEnd) + len(packed) + len(stamp)
	if size >= MaxEventBytes-rawpack.FrameOverhead {
		return nil, fmt.Errorf("%w: event %s has %d bytes, limit %d", rawpack.ErrTooLarge, tag, size, MaxEventBytes)
	}
	frame := rawpack.AppendFrameStart(make([]byte, 0, rawpack.FrameOverhead+1+size), rawpack.EmptyHead)
	frame = append(append(rawpack.AppendBinHeader(frame, size), tag...), tagEnd...)
	return append(append(frame, packed...), stamp...), nil
}

// Packed is an event whose data is still msgpack, for readers that want few of those they see.
type Packed struct {
	Tag  string
	Data []byte
}

// Unpack decodes the event. Each call makes its own copy of the data.
func (p Packed) Unpack() (Event, error) {
	v, err := value.Unpack(p.Data)
	if err != nil {
		return Event{}, fmt.Errorf("event %s: %w", p.Tag, err)
	}
	data, ok := v.(*value.Map)
	if !ok {
		return Event{}, fmt.Errorf("the data of event %s is not a map", p.Tag)
	}
	return Event{Tag: p.Tag, Data: data}, nil
}

func splitFrame(frame []byte) (tag, data []byte, err error) {
	_, body, err := rawpack.SplitFrame(frame)
	if err != nil {
		return nil, nil, err
	}
	body, _ = rawpack.Bytes(body)
	tag, data, ok := bytes.Cut(body, []byte(tagEnd))
	if !ok {
		return nil, nil, errors.New("a frame holds no event")
	}
	return tag, data, nil
}

// readFrame reads a frame in either framing. Salt 3006.26 and 3008 put a four-byte length
// first, and no length within the limit starts as a map does.
func readFrame(r *bufio.Reader, limit int) ([]byte, error) {
	first, err := r.Peek(1)
	if err != nil {
		return nil, err
	}
	if first[0] <= MaxEventBytes>>24 {
		if _, err := r.Discard(4); err != nil {
			return nil, err
		}
	}
	if first, err = r.Peek(1); err == nil && first[0]&0xf0 != 0x80 {
		return nil, fmt.Errorf("%w: a frame is a map", rawpack.ErrMalformed)
	}
	return rawpack.ReadValue(r, limit)
}

// Read reads one event of at most limit bytes from a stream of frames.
func Read(r *bufio.Reader, limit int) (Packed, error) {
	frame, err := readFrame(r, limit)
	if err != nil {
		return Packed{}, err
	}
	tag, data, err := splitFrame(frame)
	return Packed{Tag: string(tag), Data: data}, err
}

// Frame returns the event as the sockets carry it.
func (p Packed) Frame() []byte {
	size := len(p.Tag) + len(tagEnd) + len(p.Data)
	frame := rawpack.AppendFrameStart(make([]byte, 0, rawpack.FrameOverhead+1+size), rawpack.EmptyHead)
	return append(append(append(rawpack.AppendBinHeader(frame, size), p.Tag...), tagEnd...), p.Data...)
}
