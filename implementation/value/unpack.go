package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// preallocate caps what a declared length reserves before any item has been read.
const preallocate = 64

// Unpack reads exactly one msgpack value in either profile. A str becomes a string whatever bytes it holds, and a
// bin becomes []byte. The result shares no memory with data.
func Unpack(data []byte) (any, error) {
	v, err := unpackWhole(data, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("malformed msgpack: %w", err)
	}
	return v, nil
}

func unpackWhole(data []byte, depth int) (any, error) {
	u := unpacker{data: data, in: bytes.NewReader(data), decoder: msgpack.GetDecoder()}
	defer msgpack.PutDecoder(u.decoder)
	u.decoder.Reset(u.in)
	v, err := u.unpack(depth)
	if err == nil && u.in.Len() > 0 {
		err = fmt.Errorf("%d bytes follow the value", u.in.Len())
	}
	return v, err
}

type unpacker struct {
	data    []byte
	in      *bytes.Reader
	decoder *msgpack.Decoder
}

func (u unpacker) unpack(depth int) (any, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	code, err := u.decoder.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsString(code):
		data, err := u.take(u.decoder.DecodeBytesLen())
		return string(data), err
	case msgpcode.IsBin(code):
		data, err := u.take(u.decoder.DecodeBytesLen())
		return bytes.Clone(data), err
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return u.unpackMap(depth)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return u.unpackList(depth)
	case msgpcode.IsExt(code):
		return u.unpackExtension(depth)
	case code == msgpcode.Nil:
		return nil, u.decoder.DecodeNil()
	case code == msgpcode.True, code == msgpcode.False:
		return u.decoder.DecodeBool()
	case code == msgpcode.Float, code == msgpcode.Double:
		return u.decoder.DecodeFloat64()
	case code == msgpcode.Uint64:
		n, err := u.decoder.DecodeUint64()
		return fromUnsigned(n), err
	}
	return u.decoder.DecodeInt64()
}

// take returns the next n bytes without copying. The library would allocate whatever length is declared.
func (u unpacker) take(n int, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	if n < 0 || n > u.in.Len() {
		return nil, io.ErrUnexpectedEOF
	}
	start := len(u.data) - u.in.Len()
	_, err = u.in.Seek(int64(n), io.SeekCurrent)
	return u.data[start : start+n], err
}

func (u unpacker) unpackList(depth int) (any, error) {
	n, err := u.decoder.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	list := make([]any, 0, min(n, preallocate))
	for range n {
		item, err := u.unpack(depth + 1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

func (u unpacker) unpackMap(depth int) (any, error) {
	n, err := u.decoder.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	m := &Map{entries: make([]entry, 0, min(n, preallocate))}
	for range n {
		key, err := u.unpackKey(depth + 1)
		if err != nil {
			return nil, err
		}
		item, err := u.unpack(depth + 1)
		if err != nil {
			return nil, err
		}
		m.Set(key, item)
	}
	return m, nil
}

// commonKeys are in nearly every request or event, and so are not allocated anew for each.
var commonKeys = func() map[string]any {
	keys := map[string]any{}
	for key := range strings.FieldsSeq("_stamp arg cmd data fun fun_args id jid nonce out pretag retcode return success tag tok ts user") {
		keys[key] = key
	}
	return keys
}()

func (u unpacker) unpackKey(depth int) (any, error) {
	if code, err := u.decoder.PeekCode(); err == nil && msgpcode.IsFixedString(code) && depth <= maxDepth {
		text, err := u.take(u.decoder.DecodeBytesLen())
		if key, common := commonKeys[string(text)]; common {
			return key, nil
		}
		return string(text), err
	}
	key, err := u.unpack(depth)
	if holdsMap(key) {
		return nil, errors.New("a mapping cannot be a key, or part of one")
	}
	return key, err
}

// holdsMap finds what Python cannot hash. A key within a key would be quoted twice over, and so double at each level.
func holdsMap(key any) bool {
	switch key := key.(type) {
	case *Map:
		return true
	case []any:
		return slices.ContainsFunc(key, holdsMap)
	case Constant:
		return holdsMap(key.Value)
	}
	return false
}

func (u unpacker) unpackExtension(depth int) (any, error) {
	id, n, err := u.decoder.DecodeExtHeader()
	payload, err := u.take(n, err)
	switch {
	case err != nil:
		return nil, err
	case id == extDate:
		return time.Parse(dateLayout, string(payload))
	case id == extConstant:
		v, err := unpackWhole(payload, depth+1)
		if err != nil {
			return nil, err
		}
		pair, _ := v.([]any)
		var constant Constant
		if len(pair) != 2 || Decode(pair[0], &constant.Name) != nil {
			return nil, errors.New("a constant is not a name and a value")
		}
		constant.Value = pair[1]
		return constant, nil
	}
	return bytes.Clone(payload), nil
}
