package wire_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing/iotest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/tcp"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/zeromq"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire/rawpack"
	"github.com/saltsim/saltsim/implementation/value"
)

// recording is a connection that only plays back what a peer sent.
type recording struct {
	net.Conn
	stream io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.stream.Read(p) }

var _ = Describe("Samples recorded from real Salt", Ordered, ContinueOnFailure, func() {
	var vectors any
	at := func(from any, path string) any {
		GinkgoHelper()
		found, ok := pyval.Traverse(from, path, ":")
		Expect(ok).To(BeTrue(), path)
		return found
	}
	text := func(from any, path string) string {
		s, _ := at(from, path).(string)
		return s
	}
	raw := func(from any, path string) []byte { return must(hex.DecodeString(text(from, path+"_hex"))) }
	each := func(from any, path string) []any {
		GinkgoHelper()
		Expect(at(from, path)).NotTo(BeEmpty())
		return at(from, path).([]any)
	}
	var master *wire.PublicKey
	var aes *wire.Crypticle
	BeforeAll(func() {
		vectors = must(value.ParseJSON(must(os.ReadFile("testdata/vectors.json"))))
		master = must(wire.ParsePublicKey(text(vectors, "rsa:0:public_key_pem")))
		aes = must(wire.ParseCrypticle(text(vectors, "crypticle:0:key_string")))
	})

	It("opens each sealed message, and seals the same plaintext", func() {
		for _, sample := range each(vectors, "crypticle") {
			c, nonce := must(wire.ParseCrypticle(text(sample, "key_string"))), text(sample, "nonce")
			Expect(pyval.Repr(must(c.Open(raw(sample, "ciphertext"), nonce)))).To(Equal(pyval.Repr(at(sample, "object"))))
			sealed := must(c.Seal(at(sample, "object"), nonce))
			Expect(sealed).To(HaveLen(len(raw(sample, "ciphertext"))))
			Expect("pickle::" + nonce + string(must(c.Decrypt(sealed, nonce)))).To(BeEquivalentTo(raw(sample, "plaintext")))
		}
	})

	It("verifies each signature and fingerprint", func() {
		for _, sample := range each(vectors, "rsa") {
			key := must(wire.ParsePublicKey(text(sample, "public_key_pem")))
			Expect(wire.Fingerprint(key.PEM(), "sha256")).To(Equal(text(sample, "fingerprint_sha256")))
			for _, signed := range each(sample, "x931") {
				Expect(key.VerifyX931([]byte(text(signed, "message")), raw(signed, "signature"))).To(Succeed())
				Expect(key.VerifyX931([]byte("other"), raw(signed, "signature"))).To(MatchError(wire.ErrSignature))
			}
			for _, signed := range each(sample, "pkcs1v15") {
				algorithm := text(signed, "algorithm")
				Expect(key.Verify(algorithm, []byte(text(signed, "message")), raw(signed, "signature"))).To(Succeed())
				Expect(key.Verify(algorithm, []byte("other"), raw(signed, "signature"))).To(MatchError(wire.ErrSignature))
			}
		}
	})

	It("reads the signed publication and the signed refusal", func() {
		job := must(wire.OpenPublication(raw(vectors, "signed_messages:publish_envelope"), aes, master))
		Expect(job.String()).To(Equal(at(vectors, "crypticle:0:object").(*value.Map).String()))
		reply := must(wire.ParseAuthReply(must(value.Unpack(raw(vectors, "signed_messages:auth_pending_reply")))))
		Expect(reply.Outcome).To(Equal(wire.Pending))
		Expect(reply.Verify(master, wire.AuthRequest{Nonce: text(vectors, "crypticle:1:nonce")})).To(Succeed())
		Expect(reply.Verify(master, wire.AuthRequest{Nonce: wire.NewNonce()})).To(MatchError(wire.ErrNonce))
	})

	It("writes and reads each msgpack sample in both profiles", func() {
		values := map[string]any{
			"text":                           "hé",
			"binary":                         []byte{0xff, 0},
			"40-byte text (str16 vs str8)":   strings.Repeat("a", 40),
			"datetime, ext 78":               time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
			"date, ext 78":                   time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
			"constant, ext 79":               value.Constant{Name: "NOT_SET"},
			"largest integer":                uint64(math.MaxUint64),
			"oversized integer becomes text": "18446744073709551616",
			"float":                          1.5,
			"non-string keys":                value.NewMap(2, "a", nil, "b", false, "c"),
			"set becomes array":              []any{int64(1)},
			"keyword arguments":              []any{"x", value.NewMap("__kwarg__", true, "test", true)},
		}
		for _, sample := range each(vectors, "msgpack") {
			name := text(sample, "name")
			Expect(values).To(HaveKey(name))
			for field, profile := range map[string]value.Profile{"network": value.Network, "event_and_disk": value.Modern} {
				packed := raw(sample, field)
				Expect(value.Pack(values[name], profile)).To(Equal(packed), name)
				Expect(value.Pack(must(value.Unpack(packed)), profile)).To(Equal(packed), name)
				Expect(rawpack.ReadValue(bufio.NewReader(iotest.OneByteReader(bytes.NewReader(packed))), 100)).To(Equal(packed), name)
			}
		}
	})

	It("frames TCP requests, replies, hellos and both forms of publication", func() {
		open := func(name string) *tcp.Conn { return tcp.Open(bytes.NewReader(raw(vectors, "tcp:"+name)), 1<<20) }
		for _, name := range []string{"request", "reply", "subscriber_hello"} {
			head, body, err := open(name).ReadRouted()
			Expect(err).NotTo(HaveOccurred())
			Expect(tcp.Encode(head, body)).To(Equal(raw(vectors, "tcp:"+name)))
			if name == "subscriber_hello" {
				id, token, err := wire.OpenHello(body, aes)
				Expect(id, err).To(Equal("web1"))
				Expect(master.VerifyToken(token)).To(Succeed())
			}
		}
		for _, name := range []string{"publish_body_as_map_3006", "publish_body_as_bytes_3007_3008"} {
			Expect(must(wire.OpenPublication(must(open(name).ReadPublication()), aes, master)).At("fun")).To(Equal("test.ping"))
		}
		Expect(tcp.EncodePublication(raw(vectors, "signed_messages:publish_envelope"))).
			To(Equal(raw(vectors, "tcp:publish_body_as_bytes_3007_3008")))
	})

	It("frames events", func() {
		tag, data, _ := bytes.Cut(raw(vectors, "ipc:event_body"), []byte("\n\n"))
		frame := must(eventbus.Encode(string(tag), must(value.Unpack(data))))
		Expect(frame).To(Equal(raw(vectors, "ipc:pub_frame_all_versions")))
		Expect(frame).To(Equal(raw(vectors, "ipc:pull_frame_3006_3007")))
		Expect(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...)).To(Equal(raw(vectors, "ipc:pull_frame_3008")))
	})

	It("shakes hands with a recorded PUB socket and answers its heartbeat", func() {
		greeting := append(raw(vectors, "zmtp:greeting_first_16_bytes"), make([]byte, 48)...)
		stream := bytes.Join([][]byte{greeting, raw(vectors, "zmtp:pub_ready"), raw(vectors, "zmtp:ping_3008"), zeromq.Encode("", []byte("job"))}, nil)
		var sent [][]byte
		send := func(message []byte) error {
			sent = append(sent, message)
			return nil
		}
		conn := must(zeromq.Open(recording{stream: bytes.NewReader(stream)}, send, zeromq.Sub, "", 100))
		Expect(conn.Read()).To(Equal([][]byte{[]byte("job")}))
		Expect(sent).To(HaveLen(3))
		Expect(sent[2]).To(Equal(raw(vectors, "zmtp:accepted_pong")))
		Expect(zeromq.Ping).To(BeEquivalentTo(raw(vectors, "zmtp:ping_3008")))
	})

	It("derives a minion's topic and socket names", func() {
		id := text(vectors, "derived_names:minion_id")
		Expect(zeromq.MinionTopic(id)).To(Equal(text(vectors, "derived_names:zmq_filtering_topic")))
		Expect(filepath.Base(must(eventbus.MinionAddress("/", id, "sha256")).Pub)).
			To(Equal("minion_event_" + text(vectors, "derived_names:minion_event_socket_hash") + "_pub.ipc"))
	})

	It("has a typed field for everything in the recorded jobs, returns and pillar requests", func() {
		for _, version := range []string{"3006", "3007", "3008"} {
			checked := 0
			for _, exchange := range at(vectors, "exchanges").(*value.Map).At(version).([]any) {
				typed, field := map[string]any{
					"(publication)": &wire.Job{}, "_return": &wire.Return{}, "_pillar": &wire.PillarRequest{},
				}[text(exchange, "cmd")], "request"
				if _, isJob := typed.(*wire.Job); isJob {
					field = "load"
				} else if typed == nil {
					continue
				}
				recorded := at(exchange, field).(*value.Map)
				Expect(value.Decode(recorded, typed)).To(Succeed())
				kept := value.From(typed).(*value.Map)
				for key, v := range recorded.All() {
					if !strings.Contains(" cmd id nonce ts tok ver _stamp ", " "+key.(string)+" ") {
						Expect(pyval.Repr(kept.At(key))).To(Equal(pyval.Repr(v)), "%s %s", version, key)
					}
				}
				checked++
			}
			Expect(checked).To(BeNumerically(">", 8))
		}
	})
})
