package wire

import (
	"errors"
	"fmt"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

// The protocol versions. Version 1 has no version field on the wire.
const (
	Version1 = 1 // one key for all minions
	Version2 = 2 // adds nonces and signed replies
	Version3 = 3 // adds a session key for each minion
)

// The unencrypted texts with which a master turns a request down.
const (
	BadLoad        = "bad load"
	DispatchFailed = "Some exception handling minion payload"
)

// Values take far more memory decoded than packed, so they are counted first.
const (
	// MaxOpenBytes and MaxOpenValues bound a clear load that is decoded for anyone.
	MaxOpenBytes  = 32 << 10
	MaxOpenValues = 1000
	// MaxClearValues bounds a clear load with credentials, and MaxSealedValues a sealed one.
	MaxClearValues  = 1 << 20
	MaxSealedValues = 1 << 24
	// maxNameBytes bounds the id and the algorithms that an envelope names.
	maxNameBytes = 1 << 10
)

// Envelope is the outer layer of a request, a publication or a TCP subscriber's
// hello. Exactly one of Clear and Sealed is set.
type Envelope struct {
	Version int
	Clear   *value.Map
	Sealed  []byte
	// Bulk is a clear load that is too large to decode for anyone. Until DecodeBulk, Clear holds only the
	// short fields that say what is asked and by whom.
	Bulk []byte
	// ID names the session key of a version 3 request. It is unproven until Sealed opens.
	ID               string
	EncAlgo, SigAlgo string
	// Signature covers Sealed in a publication.
	Signature []byte
}

// ParseEnvelope reads an envelope, which then shares memory with packed.
func ParseEnvelope(packed []byte) (Envelope, error) {
	e := Envelope{Version: Version1}
	var enc, load, version, id, encAlgo, sigAlgo []byte
	err := rawpack.Fields(packed, func(key, field []byte) {
		text, _ := rawpack.Bytes(field)
		switch string(key) {
		case "enc":
			enc = text
		case "load":
			load = field
		case "version":
			version = field
		case "id":
			id = text
		case "enc_algo":
			encAlgo = text
		case "sig_algo":
			sigAlgo = text
		case "sig":
			e.Signature = text
		}
	})
	if err != nil {
		return e, err
	}
	if max(len(enc), len(id), len(encAlgo), len(sigAlgo)) > maxNameBytes {
		return e, fmt.Errorf("a name in the envelope passes the limit of %d bytes", maxNameBytes)
	}
	e.ID, e.EncAlgo, e.SigAlgo = string(id), string(encAlgo), string(sigAlgo)
	if version != nil {
		// A version is a small integer, which is its own encoding.
		if version[0] > 0x7f {
			return e, errors.New("the envelope's version is not a small integer")
		}
		e.Version = max(Version1, int(version[0]))
	}
	switch string(enc) {
	case "aes":
		var ok bool
		if e.Sealed, ok = rawpack.Bytes(load); !ok {
			return e, errors.New("the envelope's load is not a sealed message")
		}
		return e, nil
	case "clear":
		if values := countValues(load); values > MaxClearValues {
			err = fmt.Errorf("a clear load has %d values, limit %d", values, MaxClearValues)
		} else if len(load) > MaxOpenBytes || values > MaxOpenValues {
			e.Bulk = load
			e.Clear, err = outlineOf(load, true)
		} else {
			e.Clear, err = unpackMap(load, MaxOpenValues)
		}
		return e, err
	}
	return e, fmt.Errorf("the envelope's enc is %.20q, not aes or clear", enc)
}

// DecodeBulk makes Clear the whole load.
func (e *Envelope) DecodeBulk() (err error) {
	e.Clear, err = unpackMap(e.Bulk, MaxClearValues)
	e.Bulk = nil
	return err
}

// outlineOf decodes the few short fields of a packed load that say what is asked and by whom.
func outlineOf(load []byte, andKwargs bool) (*value.Map, error) {
	names := [...]string{"cmd", "key", "user", "token", "eauth", "username", "password", "fun", "tgt", "tgt_type", "jid", "kwargs"}
	var fields [len(names)][]byte
	err := rawpack.Fields(load, func(key, packed []byte) {
		for i, name := range names {
			if string(key) == name {
				fields[i] = packed
			}
		}
	})
	found := value.NewMap()
	for i, packed := range fields {
		if names[i] == "kwargs" && andKwargs {
			inner, _ := outlineOf(packed, false) // there are none if it is not a map
			found.Set(names[i], inner)
		} else if len(packed) <= MaxOpenBytes && countValues(packed) == 1 {
			field, _ := value.Unpack(packed) // a malformed one counts as nil
			found.Set(names[i], field)
		}
	}
	return found, err
}

func countValues(packed []byte) int {
	_, values, _ := rawpack.Measure(packed)
	return values
}

// Value is the envelope as it is sent.
func (e Envelope) Value() *value.Map {
	m := value.NewMap("enc", "aes", "load", e.Sealed)
	if e.Clear != nil {
		m = value.NewMap("enc", "clear", "load", e.Clear)
	}
	if e.Version > Version1 {
		m.Set("version", int64(e.Version))
	}
	if e.ID != "" {
		m.Set("id", e.ID)
	}
	if e.EncAlgo != "" {
		m.Set("enc_algo", e.EncAlgo)
	}
	if e.SigAlgo != "" {
		m.Set("sig_algo", e.SigAlgo)
	}
	if e.Signature != nil {
		m.Set("sig", e.Signature)
	}
	return m
}

// ClearRequest wraps a command of the command-line tools, such as publish.
func ClearRequest(load *value.Map) *value.Map {
	return Envelope{Version: Version3, Clear: load}.Value()
}

// Bytes returns a decoded byte string, which arrives as text or as bytes
// depending on the transport. For any other value it returns nil.
func Bytes(v any) []byte {
	switch v := v.(type) {
	case []byte:
		return v
	case string:
		return []byte(v)
	}
	return nil
}

func text(m *value.Map, key string) string {
	s, _ := m.At(key).(string)
	return s
}

func unpackMap(packed []byte, maxValues int) (*value.Map, error) {
	if len(packed) > maxValues {
		if _, values, err := rawpack.Measure(packed); err != nil {
			return nil, err
		} else if values > maxValues {
			return nil, fmt.Errorf("a load has %d values, limit %d", values, maxValues)
		}
	}
	v, err := value.Unpack(packed)
	if err != nil {
		return nil, err
	}
	m, ok := v.(*value.Map)
	if !ok {
		return nil, errors.New("the load is not a map")
	}
	return m, nil
}
