package fuzz_test

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"runtime/metrics"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

const ready = "\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03REQ"

var greeting = "\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x01NULL" + string(make([]byte, 48))

// recording is a connection that only plays back what a peer sent.
type recording struct {
	net.Conn
	stream io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.stream.Read(p) }

// inProportion fails if work allocates far more than its input could justify.
func inProportion(t *testing.T, input []byte, work func()) {
	t.Helper()
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	work()
	// The counter lags by what each processor has cached, and counts the fuzzing engine too.
	if took := allocated() - before; took > 8<<20+1000*uint64(len(input)) {
		t.Fatalf("%d bytes of input made it allocate %d", len(input), took)
	}
}

type message struct{ route, body string }

type routedReader interface {
	ReadRouted() (route string, body []byte, err error)
}

func readAll(conn routedReader) (messages []message) {
	for {
		route, body, err := conn.ReadRouted()
		if err != nil {
			return messages
		}
		messages = append(messages, message{route, string(body)})
	}
}

func readZeroMQ(stream io.Reader, limit int) []message {
	peer := recording{stream: io.MultiReader(bytes.NewReader([]byte(greeting)), stream)}
	conn, err := zeromq.Open(peer, func([]byte) error { return nil }, zeromq.Router, "", limit)
	if err != nil {
		return nil
	}
	return readAll(conn)
}

func readTCP(stream io.Reader, limit int) []message { return readAll(tcp.Open(stream, limit)) }

// checkFraming demands that a stream costs little whatever it declares, that no message passes the limit, that the
// messages do not depend on how the bytes arrive, and that they read the same once they are framed again.
func checkFraming(t *testing.T, stream []byte, read func(io.Reader, int) []message, start string, encode func(string, []byte) []byte) {
	const small, large = 40, 128 << 20
	for _, m := range read(bytes.NewReader(stream), small) {
		if len(m.body) > small {
			t.Fatalf("a body of %d bytes passed the limit", len(m.body))
		}
	}
	var messages []message
	inProportion(t, stream, func() { messages = read(bytes.NewReader(stream), large) })
	if dribbled := read(iotest.OneByteReader(bytes.NewReader(stream)), large); !slices.Equal(dribbled, messages) {
		t.Fatalf("read %q at once and %q byte by byte", messages, dribbled)
	}
	framed := []byte(start)
	for _, m := range messages {
		framed = append(framed, encode(m.route, []byte(m.body))...)
	}
	if again := read(bytes.NewReader(framed), large); !slices.Equal(again, messages) {
		t.Fatalf("%q was framed and read back as %q", messages, again)
	}
}

func FuzzFrameGuard(f *testing.F) {
	for _, seed := range []string{
		ready + "\x01\x00\x00\x02hi" + zeromq.Ping, ready + "\x02\x40\x00\x00\x00\x00\x00\x00\x00",
		ready + "\x01\x02id\x01\x00\x02\x00\x00\x00\x00\x00\x00\x00\x30" + string(make([]byte, 48)),
		ready + "\x01\x00\x02\x00\x00\x00\x00\x07\x00\x00\x00",
		"\x04\x08\x05READY\x0bS", "\x04\x06\x05READY", ready + "\x04\x00", ready + "\x04\x01\xff",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) { checkFraming(t, stream, readZeroMQ, ready, zeromq.Encode) })
}

func FuzzStreamFraming(f *testing.F) {
	for _, seed := range []string{
		"\x82\xa4head\x80\xa4body\xc4\x01x", "\x82\xa4body\xc6\x07\x00\x00\x00", "\xdd\xff\xff\xff\xff",
		"\xc9\x00\x00\x00\x01\x4ex", "\x92\xd8",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		checkFraming(t, stream, readTCP, "", tcp.Encode)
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
