package fuzz_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

func countValues(v any) (n int) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			n += countValues(item)
		}
	case *value.Map:
		for key, item := range v.All() {
			n += countValues(key) + countValues(item)
		}
	case value.Constant:
		n = countValues(v.Value)
	}
	return n + 1
}

// FuzzUnpack checks that decoding costs in proportion to the input, makes no more values than Measure foretold, and
// gives something that can be written and then stays the same however often it is read and written.
func FuzzUnpack(f *testing.F) {
	for _, seed := range []string{
		"\x82\xa1a\x92\x01\xc0\x02\xd6\x4f\x92\xa1A\xc0", "\xc7\x18\x4e20260102T03:04:05.000006", "\x81\x92\x01\xa1a\xcb\x7f\xf8\x00\x00\x00\x00\x00\x01",
		"\xc7\x09\x4f\x92\xa1A\x95\xc0\xc0\xc0\xc0\xc0",
		// A mapping within a key was once quoted anew at each level, which doubled its size.
		strings.Repeat("\x81\x91", 22) + "\xa1a" + strings.Repeat("\xc0", 22),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var v any
		var err error
		inProportion(t, data, func() { v, err = value.Unpack(data) })
		if err != nil {
			return
		}
		if _, foretold, err := rawpack.Measure(data); err != nil || countValues(v) > foretold {
			t.Fatalf("made %d values, and %d were measured (%v)", countValues(v), foretold, err)
		}
		for _, profile := range []value.Profile{value.Network, value.Modern} {
			// The first pass may merge two keys, text and bytes, that the profile writes alike.
			settled := repack(t, repack(t, data, profile), profile)
			if again := repack(t, settled, profile); !bytes.Equal(again, settled) {
				t.Fatalf("%q was read and written as %q", settled, again)
			}
		}
	})
}

func repack(t *testing.T, data []byte, profile value.Profile) []byte {
	t.Helper()
	v, err := value.Unpack(data)
	if err != nil {
		t.Fatalf("cannot read what was written: %v", err)
	}
	packed, err := value.Pack(v, profile)
	if err != nil {
		t.Fatalf("cannot write what was read: %v", err)
	}
	return packed
}

// FuzzSealedMessages checks that nothing opens without the key, and that a sealed message opens to what was sealed,
// unless one bit of it, its length, its nonce or the key differs.
func FuzzSealedMessages(f *testing.F) {
	c, other := wire.NewCrypticle(), wire.NewCrypticle()
	f.Add([]byte("\x82\xa3enc\xa3aes\xa4load\xa1x"), uint16(0))
	f.Add([]byte("\x83\xa3enc\xa5clear\xa7version\x03\xa4load\x81\xa3ret\xc3"), uint16(70))
	f.Add([]byte("\x82\xa3enc\xa5clear\xa4load\x83\xa3cmd\xa5_auth\xa2id\xa1a\xa3pub\xa1b"), uint16(700))
	f.Fuzz(func(t *testing.T, message []byte, bit uint16) {
		inProportion(t, message, func() { readAsStrangers(t, message, c) })
		nonce := wire.NewNonce()
		sealed, err := c.Seal(message, nonce)
		if err != nil {
			t.Fatal(err)
		}
		if opened, err := c.Open(sealed, nonce); err != nil || !bytes.Equal(wire.Bytes(opened), message) {
			t.Fatalf("opened %q, %v", opened, err)
		}
		at := int(bit/8) % len(sealed)
		flipped := bytes.Clone(sealed)
		flipped[at] ^= 1 << (bit % 8)
		refused := func(what string, key *wire.Crypticle, sealed []byte, nonce string) {
			if _, err := key.Decrypt(sealed, nonce); err == nil {
				t.Fatalf("a message opened with %s", what)
			}
		}
		refused("a bit flipped", c, flipped, nonce)
		refused("its end cut off", c, sealed[:at], nonce)
		refused("another nonce", c, sealed, wire.NewNonce())
		refused("another key", other, sealed, nonce)
	})
}

func readAsStrangers(t *testing.T, message []byte, key *wire.Crypticle) {
	if _, err := wire.OpenPublication(message, key, nil); err == nil {
		t.Fatal("a publication opened without the key")
	}
	if _, _, err := wire.OpenHello(message, key); err == nil {
		t.Fatal("a hello opened without the key")
	}
	if v, err := value.Unpack(message); err == nil {
		_, _ = wire.ParseAuthReply(v) // must not panic
	}
	envelope, err := wire.ParseEnvelope(message)
	if err != nil {
		return
	}
	if (envelope.Clear == nil) == (envelope.Sealed == nil) {
		t.Fatalf("an envelope is both clear and sealed, or neither: %+v", envelope)
	}
	if request, err := wire.ParseAuthRequest(envelope); err == nil {
		_, _ = wire.ParsePublicKey(request.Pub) // must not panic
	}
	packed, err := value.Pack(envelope.Value(), value.Network)
	if err != nil {
		t.Fatal(err)
	}
	again, err := wire.ParseEnvelope(packed)
	if err != nil || again.ID != envelope.ID || again.Version != envelope.Version || !bytes.Equal(again.Sealed, envelope.Sealed) {
		t.Fatalf("%+v was written and read back as %+v (%v)", envelope, again, err)
	}
}
