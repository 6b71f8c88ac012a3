// Package rawpack finds the boundaries of msgpack values without decoding them.
// Salt's TCP transport and event bus are bare msgpack streams, so this is their
// framing, and it lets a server look at an envelope before trusting its contents.
package rawpack

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// ErrMalformed is wrapped by every error about bytes that are not the msgpack expected.
var ErrMalformed = errors.New("malformed msgpack")

var errTruncated = fmt.Errorf("%w: it ends in the middle of a value", ErrMalformed)

// constantType is the type byte of the extension that holds one of Salt's constants.
const constantType = 79

type kind uint8

const (
	scalar kind = iota
	text
	array
	mapping
	extension
)

// header describes one msgpack token: its own bytes, the payload after them,
// and how many further values it contains.
type header struct {
	kind     kind
	size     int
	payload  int64
	children int64
}

// lengthBytes says how many bytes of length follow a token's first byte.
func lengthBytes(code byte) int {
	switch code {
	case 0xc4, 0xc7, 0xd9:
		return 1
	case 0xc5, 0xc8, 0xda, 0xdc, 0xde:
		return 2
	case 0xc6, 0xc9, 0xdb, 0xdd, 0xdf:
		return 4
	}
	return 0
}

func parseHeader(b []byte) (header, error) {
	if len(b) == 0 || len(b) <= lengthBytes(b[0]) {
		return header{}, errTruncated
	}
	code := b[0]
	h := header{size: 1 + lengthBytes(code)}
	var n int64
	for _, digit := range b[1:h.size] {
		n = n<<8 | int64(digit)
	}
	switch {
	case code <= 0x7f, code >= 0xe0, code == 0xc0, code == 0xc2, code == 0xc3:
	case code <= 0x8f:
		h.kind, h.children = mapping, 2*int64(code&0x0f)
	case code <= 0x9f:
		h.kind, h.children = array, int64(code&0x0f)
	case code <= 0xbf:
		h.kind, h.payload = text, int64(code&0x1f)
	case code == 0xc1:
		return h, fmt.Errorf("%w: byte 0xc1 is reserved", ErrMalformed)
	case code <= 0xc6, code >= 0xd9 && code <= 0xdb:
		h.kind, h.payload = text, n
	case code <= 0xc9: // ext: a type byte, then the data
		h.kind, h.payload = extension, 1+n
	case code <= 0xcb: // floats
		h.payload = 4 << (code - 0xca)
	case code <= 0xd3: // integers
		h.payload = 1 << (code & 3)
	case code <= 0xd8: // fixext
		h.kind, h.payload = extension, 1+1<<(code-0xd4)
	case code <= 0xdd:
		h.kind, h.children = array, n
	default:
		h.kind, h.children = mapping, 2*n
	}
	return h, nil
}

// Measure returns the length of the first value in b and how many values it is made of, at most:
// Salt's constants are extensions that hold msgpack, so each byte of one counts.
func Measure(b []byte) (length, values int, err error) {
	for open := int64(1); open > 0; open-- {
		h, err := parseHeader(b[length:])
		if err != nil {
			return 0, 0, err
		}
		length += h.size
		if h.payload > int64(len(b)-length) {
			return 0, 0, errTruncated
		}
		length += int(h.payload)
		open += h.children
		values++
		if h.kind == extension && b[length-int(h.payload)] == constantType {
			values += int(h.payload)
		}
	}
	return length, values, nil
}

// Bytes returns the contents of a str or bin value, sharing b's memory.
func Bytes(b []byte) ([]byte, bool) {
	h, err := parseHeader(b)
	if err != nil || h.kind != text || h.payload != int64(len(b)-h.size) {
		return nil, false
	}
	return b[h.size:], true
}

// Fields calls visit with each text key of the map in b and that key's still packed value.
func Fields(b []byte, visit func(key, packed []byte)) error {
	h, err := parseHeader(b)
	if err != nil {
		return err
	}
	if h.kind != mapping {
		return fmt.Errorf("%w: expected a map", ErrMalformed)
	}
	b = b[h.size:]
	for range h.children / 2 {
		keyEnd, _, err := Measure(b)
		if err != nil {
			return err
		}
		length, _, err := Measure(b[keyEnd:])
		if err != nil {
			return err
		}
		if key, ok := Bytes(b[:keyEnd]); ok {
			visit(key, b[keyEnd:keyEnd+length])
		}
		b = b[keyEnd+length:]
	}
	if len(b) > 0 {
		return fmt.Errorf("%w: %d bytes follow the map", ErrMalformed, len(b))
	}
	return nil
}

// AppendBinHeader appends the header of a bin value of n bytes.
func AppendBinHeader(dst []byte, n int) []byte {
	switch {
	case n <= 0xff:
		return append(dst, 0xc4, byte(n))
	case n <= 0xffff:
		return binary.BigEndian.AppendUint16(append(dst, 0xc5), uint16(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, 0xc6), uint32(n))
}

// EmptyHead is the packed head of a frame that expects no reply.
const EmptyHead = "\x80"

// FrameOverhead bounds what AppendFrameStart and AppendBinHeader add besides the head.
const FrameOverhead = 16

// AppendFrameStart appends Salt's {head, body} frame up to where the packed body begins.
func AppendFrameStart(dst []byte, head string) []byte {
	dst = append(dst, "\x82\xa4head"...)
	dst = append(dst, head...)
	return append(dst, "\xa4body"...)
}

// SplitFrame returns the packed halves of a {head, body} frame.
func SplitFrame(frame []byte) (head, body []byte, err error) {
	err = Fields(frame, func(key, packed []byte) {
		switch string(key) {
		case "head":
			head = packed
		case "body":
			body = packed
		}
	})
	if err == nil && (head == nil || body == nil) {
		err = fmt.Errorf("%w: a frame needs a head and a body", ErrMalformed)
	}
	return head, body, err
}

// GrowMap makes a packed map count one more entry, which the caller appends. It may modify m.
func GrowMap(m []byte) []byte {
	h, _ := parseHeader(m)
	entries := h.children/2 + 1
	switch {
	case h.size == 1 && entries <= 0x0f:
		m[0]++
	case h.size == 3 && entries <= 0xffff:
		binary.BigEndian.PutUint16(m[1:], uint16(entries))
	default:
		m = append(binary.BigEndian.AppendUint32([]byte{0xdf}, uint32(entries)), m[h.size:]...)
	}
	return m
}
