package wire_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

func keyPairs() (master, minion *wire.PrivateKey) { return fixture.Key(), fixture.OtherKey() }

// sent is v as the other side reads it.
func sent(v any) any { return must(value.Unpack(must(value.Pack(v, value.Network)))) }

var _ = Describe("Exchanges", func() {
	var master, minion *wire.PrivateKey
	BeforeEach(func() { master, minion = keyPairs() })

	DescribeTable("signing in and fetching pillar", func(version int, encryption, signing string) {
		token := []byte(wire.NewKeyString())
		asked := wire.AuthRequest{
			Version: version, ID: "web1", Nonce: wire.NewNonce(), EncAlgo: encryption, SigAlgo: signing,
			Pub: minion.Public().PEM(), Token: must(master.Public().Encrypt(encryption, token)),
		}
		request := must(wire.ParseAuthRequest(must(wire.ParseEnvelope(must(value.Pack(asked.Envelope(), value.Network))))))
		Expect(request).To(Equal(asked))
		for _, outcome := range []wire.Outcome{wire.Pending, wire.Rejected, wire.Full} {
			Expect(wire.ParseAuthReply(sent(must(request.Refuse(master, outcome))))).To(HaveField("Outcome", outcome))
		}

		grant := wire.Grant{
			Master: master, Minion: minion.Public(), AES: wire.NewCrypticle(), Session: wire.NewCrypticle(),
			PublishPort: 4505, PubSig: must(wire.SignMasterKey(minion, signing, master.Public())),
		}
		reply := must(wire.ParseAuthReply(sent(must(request.Accept(grant)))))
		Expect(reply).To(And(HaveField("Outcome", wire.Accepted), HaveField("Version", version), HaveField("PublishPort", 4505)))
		Expect(reply.Verify(master.Public(), asked)).To(Succeed())
		Expect(reply.VerifyAES(master.Public(), must(minion.DecryptCrypticle(encryption, reply.AES)))).To(Succeed())
		Expect(reply.VerifyAES(master.Public(), grant.Session)).To(MatchError(wire.ErrSignature))
		Expect(reply.VerifyMasterKey(minion.Public(), signing)).To(Succeed())
		Expect(reply.VerifyMasterKey(master.Public(), signing)).To(MatchError(wire.ErrSignature))
		Expect(minion.Decrypt(encryption, reply.Token)).To(Equal(token))

		exchange := wire.PillarExchange{Version: version, EncAlgo: encryption, SigAlgo: signing, Nonce: wire.NewNonce()}
		sealed := sent(must(exchange.Seal(master, minion.Public(), value.NewMap("color", "blue"))))
		Expect(must(exchange.Open(minion, master.Public(), sealed)).At("color")).To(Equal("blue"))
		if version >= wire.Version2 {
			Expect(reply.Verify(minion.Public(), asked)).To(MatchError(wire.ErrSignature))
			Expect(exchange.Open(minion, minion.Public(), sealed)).Error().To(MatchError(wire.ErrSignature))
			exchange.Nonce = wire.NewNonce()
			Expect(exchange.Open(minion, master.Public(), sealed)).Error().To(MatchError(wire.ErrNonce))
		}
	},
		Entry("version 1", 1, "", ""),
		Entry("version 2", 2, wire.OAEPSHA1, wire.PKCS1v15SHA1),
		Entry("version 3 with SHA-224", 3, wire.OAEPSHA224, wire.PKCS1v15SHA224),
	)

	It("names an unknown algorithm in its refusal", func() {
		Expect(wire.AuthRequest{}.AlgorithmRefusal(false)).To(BeNil())
		Expect(wire.ParseAuthReply(wire.AuthRequest{SigAlgo: "x"}.AlgorithmRefusal(false))).Error().To(MatchError(HaveSuffix("bad sig algo")))
		Expect(wire.ParseAuthReply(wire.AuthRequest{EncAlgo: "x"}.AlgorithmRefusal(false))).Error().To(MatchError(HaveSuffix("bad enc algo")))
	})

	It("takes only a key's own token, also once one has been seen", func() {
		key := must(wire.ParsePublicKey(minion.Public().PEM()))
		Expect(key.VerifyToken(nil)).NotTo(Succeed())
		Expect(key.VerifyToken(must(minion.Token()))).To(Succeed())
		Expect(key.VerifyToken(must(master.Token()))).NotTo(Succeed())
		Expect(key.VerifyToken(nil)).NotTo(Succeed())
	})

	It("makes X9.31 signatures that verify, whichever half they fall in", func() {
		for i := range 12 {
			message := fmt.Append(nil, i)
			Expect(minion.Public().VerifyX931(message, must(minion.SignX931(message)))).To(Succeed())
		}
	})

	It("keeps a failed job's success, which is false and not absent", func() {
		Expect(wire.Load("_return", wire.Return{Success: false}).At("success")).To(BeFalse())
		Expect(wire.Load("_return", wire.Return{}).Has("success")).To(BeFalse())
	})

	DescribeTable("refusing envelopes", func(packed, problem string) {
		envelope, err := wire.ParseEnvelope([]byte(packed))
		if err == nil && envelope.Bulk != nil {
			err = envelope.DecodeBulk()
		}
		Expect(err).To(MatchError(ContainSubstring(problem)))
	},
		Entry("nothing", "", "ends in the middle"),
		Entry("a list", "\x90", "expected a map"),
		Entry("no enc", "\x80", "not aes or clear"),
		Entry("a sealed map", "\x82\xa3enc\xa3aes\xa4load\x80", "not a sealed message"),
		Entry("a clear text", "\x82\xa3enc\xa5clear\xa4load\xa1x", "not a map"),
		Entry("two million values", "\x82\xa3enc\xa5clear\xa4load\xdd\x00\x20\x00\x00"+strings.Repeat("\xc0", 1<<21), "limit 1048576"),
		Entry("deep nesting", "\x82\xa3enc\xa5clear\xa4load\x81\xa1x"+strings.Repeat("\x91", 100_000)+"\xc0", "deep"),
	)

	Describe("key files", func() {
		It("creates a private pair once, under key_pass", func() {
			dir := filepath.Join(GinkgoT().TempDir(), "pki")
			key := must(wire.LoadOrCreateKey(dir, "master", 2048, "secret"))
			Expect(must(os.Stat(filepath.Join(dir, "master.pem"))).Mode().Perm()).To(BeEquivalentTo(0o400))
			Expect(must(wire.LoadPublicKey(filepath.Join(dir, "master.pub"))).PEM()).To(Equal(key.Public().PEM()))
			Expect(must(wire.LoadOrCreateKey(dir, "master", 2048, "secret")).PEM()).To(Equal(key.PEM()))
			Expect(wire.LoadOrCreateKey(dir, "master", 2048, "")).Error().To(MatchError(ContainSubstring("master.pem")))
		})

		It("reads keys with CRLF as the same keys", func() {
			Expect(must(wire.ParsePrivateKey(bytes.ReplaceAll(minion.PEM(), []byte("\n"), []byte("\r\n")), "")).PEM()).To(Equal(minion.PEM()))
			Expect(must(wire.ParsePublicKey(strings.ReplaceAll(minion.Public().PEM()+"\n", "\n", "\r\n"))).PEM()).To(Equal(minion.Public().PEM()))
		})
	})
})

var _ = DescribeTable("A throwaway key", func(encryption string) {
	key := must(wire.GenerateThrowawayKey())
	public := must(wire.ParsePublicKey(key.Public().PEM()))
	for _, message := range []string{"", "\x00\x01", wire.NewKeyString()} {
		sealed := must(public.Encrypt(encryption, []byte(message)))
		Expect(key.Decrypt(encryption, sealed)).To(BeEquivalentTo(message))
		sealed[len(sealed)-1]++
		Expect(key.Decrypt(encryption, sealed)).Error().To(HaveOccurred())
	}
	Expect(key.Decrypt(encryption, bytes.Repeat([]byte{0xff}, 256))).Error().To(HaveOccurred())
	Expect(public.VerifyToken(must(key.Token()))).To(Succeed())
	Expect(public.Verify("", []byte("signed"), must(key.Sign("", []byte("signed"))))).To(Succeed())
},
	Entry("opens what is sealed for it with SHA-1, and nothing else", wire.OAEPSHA1),
	Entry("and with SHA-224", wire.OAEPSHA224),
)
