package interop_test

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

var _ = DescribeTableSubtree("A master with TLS and a signed key", func(master install) {
	It("is believed only by a client that can check both", func(ctx SpecContext) {
		certificate := salttest.Certificate("127.0.0.1")
		ssl := value.NewMap("certfile", certificate, "keyfile", certificate, "ca_certs", certificate, "cert_reqs", "CERT_REQUIRED")
		site := newSite(master, "transport: tcp\nmaster_sign_pubkey: true\nssl: "+ssl.String())
		site.Write("pki/master_sign.pem", string(fixture.OtherKey().PEM()))
		site.Write("pki/master_sign.pub", fixture.OtherKey().Public().PEM())
		// The key on record is not the master's, which a signature makes up for.
		stored := site.Write("stored.pub", fixture.OtherKey().Public().PEM())
		secure := must(transport.ClientTLS(ssl))
		minions := startFleet(site.Start(), "sim", 1, func(c *protocol.Config) {
			c.TLS, c.Trust = secure, protocol.Trust{Signer: fixture.OtherKey().Public(), KeyFile: stored}
		})
		expectPillar(ctx, minions.clients[0])
		Expect(os.ReadFile(stored)).To(BeEquivalentTo(salttest.Key().Public().PEM()))

		signIn := func(trust protocol.Trust, ssl any) error {
			config := clientConfig(site, "sim0")
			config.Trust, config.TLS = trust, must(transport.ClientTLS(ssl))
			return newClient(config).TrySignIn(ctx)
		}
		finger := must(wire.Fingerprint(salttest.Key().Public().PEM(), "sha256"))
		Expect(signIn(protocol.Trust{Fingerprint: finger}, ssl)).To(Succeed())
		Expect(signIn(protocol.Trust{Fingerprint: "00" + finger}, ssl)).To(MatchError(ContainSubstring("master_finger")))
		Expect(signIn(protocol.Trust{Signer: salttest.Key().Public()}, ssl)).To(MatchError(protocol.ErrUntrusted))
		Expect(signIn(protocol.Trust{KeyFile: site.Write("old.pub", fixture.OtherKey().Public().PEM())}, ssl)).
			To(MatchError(ContainSubstring("master key has changed")))
		Expect(signIn(protocol.Trust{}, value.NewMap("certfile", certificate))).To(MatchError(ContainSubstring("certificate")))
		Expect(signIn(protocol.Trust{}, value.NewMap("ca_certs", certificate))).NotTo(Succeed())
	})
},
	Entry("of ours", salttest.Go),
	Entry("of Salt's", realSalt, salttest.Real),
)

// scriptedMaster accepts everyone in the protocol version that it is given, and publishes what a spec says.
type scriptedMaster struct {
	*transport.Publisher
	address string
	aes     atomic.Pointer[wire.Crypticle]
}

func startScriptedMaster(version int) *scriptedMaster {
	config := transport.ServerConfig{Endpoint: transport.Endpoint{Address: "127.0.0.1:0"}}
	requests := must(transport.ListenRequests(config))
	m := &scriptedMaster{Publisher: must(transport.ListenPublish(transport.PublisherConfig{ServerConfig: config})), address: requests.Addr().String()}
	m.aes.Store(wire.NewCrypticle())
	ctx, stop := context.WithCancel(context.Background())
	DeferCleanup(stop)
	go m.Serve(ctx)
	go requests.Serve(ctx, func(r *transport.Request) {
		defer GinkgoRecover()
		request := must(wire.ParseAuthRequest(must(wire.ParseEnvelope(r.Body))))
		request.Version = version
		Expect(r.Reply(must(request.Accept(wire.Grant{
			Master: salttest.Key(), Minion: salttest.Key().Public(), AES: m.aes.Load(), Session: wire.NewCrypticle(), PublishPort: m.Addr().Port,
		})))).To(Succeed())
	})
	return m
}

var _ = Describe("The protocol client's caution", func() {
	configFor := func(m *scriptedMaster) protocol.Config {
		return protocol.Config{ID: "web1", Key: salttest.Key(), Master: m.address}
	}

	DescribeTable("an old master is faced only when minimum_auth_version allows", func(ctx SpecContext, version int) {
		config := configFor(startScriptedMaster(version))
		config.Trust.KeyFile = filepath.Join(GinkgoT().TempDir(), "minion_master.pub")
		Expect(newClient(config).SignIn(ctx)).To(And(MatchError(protocol.ErrUntrusted), MatchError(ContainSubstring("minimum_auth_version is 3"))))
		Expect(config.Trust.KeyFile).NotTo(BeAnExistingFile())
		config.MinimumVersion = version
		client := newClient(config)
		Expect(client.SignIn(ctx)).To(Succeed())
		Expect(client.SignIn(ctx)).To(Succeed(), "again, now with a token for the stored key")
		Expect(client.Version()).To(Equal(version))
	},
		Entry("version 1", 1),
		Entry("version 2", 2),
	)

	It("drops replayed, unsigned and unreadable jobs, and keeps those around a rotation in order", func(ctx SpecContext) {
		master := startScriptedMaster(3)
		config := configFor(master)
		config.Trust.SignedJobs = true
		client, jobs := newClient(config), make(chan string, 10)
		go func() {
			_ = client.Subscribe(ctx, protocol.Subscriber{Job: func(job *protocol.Job) { jobs <- job.JID }})
		}()
		Eventually(master.Subscribers).Should(HaveLen(1))
		publish := func(jid string, serial int64, aes *wire.Crypticle, signer *wire.PrivateKey) {
			job := wire.Job{Fun: "test.ping", Tgt: "*", JID: jid, Serial: serial}
			must(master.Publish(must(wire.SealPublication(job, aes, signer, "")), nil))
		}
		old, key := master.aes.Load(), salttest.Key()
		publish("first", 5, old, key)
		publish("replayed", 5, old, key)
		publish("unsigned", 6, old, nil)
		publish("forged", 6, old, fixture.OtherKey())
		must(master.Publish([]byte("garbage"), nil))
		rotated := wire.NewCrypticle()
		master.aes.Store(rotated)
		publish("rotated", 1, rotated, key)
		publish("straggler", 6, old, key)
		publish("unknown key", 2, wire.NewCrypticle(), key)
		publish("last", 2, rotated, key)
		for _, jid := range []string{"first", "rotated", "straggler", "last"} {
			var got string
			Eventually(jobs).Should(Receive(&got))
			Expect(got).To(Equal(jid))
		}
	})
})
