package value

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Profile is one of the two ways in which Salt writes msgpack.
type Profile int

const (
	// Network is for ZeroMQ messages and everything sealed or signed: bytes are written as str, and str8 is not used.
	Network Profile = iota
	// Modern is for TCP frames, events and cache files: bytes, and text that is not UTF-8, are written as bin.
	Modern
)

const (
	extDate     = 78
	extConstant = 79
	dateLayout  = "20060102T15:04:05.000000"
)

// Pack writes v, or Go data that [From] can convert, as msgpack.
func Pack(v any, profile Profile) ([]byte, error) {
	return AppendPacked(nil, v, profile)
}

// AppendPacked is like [Pack], but appends to dst.
func AppendPacked(dst []byte, v any, profile Profile) ([]byte, error) {
	p := packers.Get().(*packer)
	p.profile = profile
	p.out.Reset()
	if err := p.pack(v, 0); err != nil {
		return nil, err
	}
	if p.out.Cap() <= scratchBytes {
		defer packers.Put(p)
	} else if dst == nil {
		return p.out.Bytes(), nil
	}
	return append(dst, p.out.Bytes()...), nil
}

// scratchBytes is the largest buffer that is used again. A small result is copied out of it, at its exact size.
const scratchBytes = 16 << 10

var packers = sync.Pool{New: func() any { return newPacker(Network) }}

func newPacker(profile Profile) *packer {
	out := &bytes.Buffer{}
	return &packer{out: out, encoder: msgpack.NewEncoder(out), profile: profile}
}

type packer struct {
	out     *bytes.Buffer
	encoder *msgpack.Encoder
	profile Profile
}

func (p packer) pack(v any, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	switch v := v.(type) {
	case nil:
		return p.encoder.EncodeNil()
	case bool:
		return p.encoder.EncodeBool(v)
	case int64:
		return p.encoder.EncodeInt(v)
	case uint64:
		return p.encoder.EncodeUint(v)
	case float64:
		return p.encoder.EncodeFloat64(v)
	case string:
		return p.packText(v)
	case []byte:
		return p.packBytes(v)
	case time.Time:
		return p.packExtension(extDate, []byte(v.Format(dateLayout)))
	case Constant:
		inner := newPacker(p.profile)
		if err := inner.pack([]any{v.Name, v.Value}, depth+1); err != nil {
			return err
		}
		return p.packExtension(extConstant, inner.out.Bytes())
	case []any:
		return p.packList(v, depth)
	case *Map:
		return p.packMap(v, depth)
	}
	converted := From(v)
	if reflect.TypeOf(converted) == reflect.TypeOf(v) {
		return fmt.Errorf("a %T cannot be sent as Salt data", v)
	}
	return p.pack(converted, depth)
}

func (p packer) packText(text string) error {
	if p.profile == Network {
		p.writeNetworkHeader(len(text))
		_, err := p.out.WriteString(text)
		return err
	}
	if !utf8.ValidString(text) {
		return p.packBytes([]byte(text))
	}
	return p.encoder.EncodeString(text)
}

func (p packer) packBytes(data []byte) error {
	if p.profile == Network {
		p.writeNetworkHeader(len(data))
	} else if err := p.encoder.EncodeBytesLen(len(data)); err != nil {
		return err
	}
	_, err := p.out.Write(data)
	return err
}

// writeNetworkHeader writes a str header of the first msgpack specification, which the library cannot.
func (p packer) writeNetworkHeader(n int) {
	switch {
	case n < 32:
		p.out.WriteByte(msgpcode.FixedStrLow | byte(n))
	case n <= math.MaxUint16:
		p.out.Write([]byte{msgpcode.Str16, byte(n >> 8), byte(n)})
	default:
		p.out.Write([]byte{msgpcode.Str32, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
	}
}

func (p packer) packExtension(id int8, payload []byte) error {
	if err := p.encoder.EncodeExtHeader(id, len(payload)); err != nil {
		return err
	}
	_, err := p.out.Write(payload)
	return err
}

func (p packer) packList(list []any, depth int) error {
	if err := p.encoder.EncodeArrayLen(len(list)); err != nil {
		return err
	}
	for _, item := range list {
		if err := p.pack(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (p packer) packMap(m *Map, depth int) error {
	if err := p.encoder.EncodeMapLen(m.Len()); err != nil {
		return err
	}
	for key, item := range m.All() {
		if err := p.pack(key, depth+1); err != nil {
			return err
		}
		if err := p.pack(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}
