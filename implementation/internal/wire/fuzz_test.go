package wire_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"testing"
	"testing/iotest"

	"github.com/saltsim/saltsim/implementation/internal/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/wire"
	"github.com/saltsim/saltsim/implementation/internal/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

// recording is a connection that only plays back what a peer sent.
type recording struct {
	net.Conn
	stream io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.stream.Read(p) }

func FuzzFrameGuard(f *testing.F) {
	const limit = 1 << 16
	const ready = "\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ"
	greeting := "\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x01NULL" + string(make([]byte, 48))
	for _, seed := range []string{
		ready + "\x01\x00\x00\x02hi" + zeromq.Ping, ready + "\x02\x40\x00\x00\x00\x00\x00\x00\x00",
		"\x04\x08\x05READY\x0bS", "\x04\x06\x05READY", ready + "\x04\x00", ready + "\x04\x01\xff",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		peer := recording{stream: bytes.NewReader(append([]byte(greeting), stream...))}
		conn, err := zeromq.Open(peer, func([]byte) error { return nil }, zeromq.Router, "", limit)
		for err == nil {
			var frames [][]byte
			if frames, err = conn.Read(); len(frames) > zeromq.MaxFrames || len(bytes.Join(frames, nil)) > limit {
				t.Fatalf("a message of %d frames passed the guard", len(frames))
			}
		}
	})
}

func FuzzStreamFraming(f *testing.F) {
	for _, seed := range []string{"\x82\xa4head\x80\xa4body\xc4\x01x", "\xdd\xff\xff\xff\xff", "\xc9\x00\x00\x00\x01\x4ex", "\x92\xd8"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		length, _, measureErr := rawpack.Measure(stream)
		read, readErr := rawpack.ReadValue(bufio.NewReader(iotest.OneByteReader(bytes.NewReader(stream))), len(stream))
		if (measureErr == nil) != (readErr == nil) || len(read) != length {
			t.Fatalf("measured %d bytes (%v) and read %d (%v)", length, measureErr, len(read), readErr)
		}
		if _, err := value.Unpack(stream); err == nil && length != len(stream) {
			t.Fatalf("a value of %d bytes was measured as %d", len(stream), length)
		}
	})
}

func FuzzSealedMessages(f *testing.F) {
	c := wire.NewCrypticle()
	f.Add([]byte("\x82\xa3enc\xa3aes\xa4load\xa1x"), uint16(0))
	f.Add([]byte("\x83\xa3enc\xa5clear\xa7version\x03\xa4load\x81\xa3ret\xc3"), uint16(70))
	f.Fuzz(func(t *testing.T, message []byte, flip uint16) {
		if _, err := wire.OpenPublication(message, c, nil); err == nil {
			t.Fatal("a publication opened without the key")
		}
		if v, err := value.Unpack(message); err == nil {
			_, _ = wire.ParseAuthReply(v) // must not panic
		}
		sealed, err := c.Seal(message, "")
		if err != nil {
			t.Fatal(err)
		}
		if opened, err := c.Open(sealed, ""); err != nil || !bytes.Equal(wire.Bytes(opened), message) {
			t.Fatalf("opened %q, %v", opened, err)
		}
		sealed[int(flip)%len(sealed)] ^= 1
		if _, err := c.Open(sealed, ""); err == nil {
			t.Fatal("an altered message opened")
		}
	})
}
