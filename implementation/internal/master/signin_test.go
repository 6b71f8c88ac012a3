package master_test

import (
	"errors"
	"fmt"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func withOtherKey(c *protocol.Config) { c.Key = fixture.OtherKey() }

var _ = Describe("Signing in", func() {
	It("holds a new key until it is accepted, and files a second key as denied", func() {
		r := start("")
		web := r.applicant("web")
		Expect(web.TrySignIn(r.ctx)).To(MatchError(protocol.ErrPending))
		Expect(r.event("salt/auth").At("act")).To(Equal("pend"))
		Expect(r.keys.Move("web", keystore.Pending, keystore.Accepted)).To(Succeed())
		Expect(web.TrySignIn(r.ctx)).To(Succeed())

		Expect(r.applicant("web", withOtherKey).TrySignIn(r.ctx)).To(MatchError(protocol.ErrRejected))
		Expect(r.keys.Read(keystore.Denied, "web")).To(Equal(fixture.OtherKey().Public().PEM()))
		Expect(r.keys.Read(keystore.Accepted, "web")).To(Equal(salttest.Key().Public().PEM()))
	})

	It("follows the autosign and autoreject files", func() {
		r := start("autosign_file: sign\nautoreject_file: reject\nautosign_grains_dir: grains",
			"sign", "# note\r\nweb*\r\ndb\\d+\r\n", "reject", "web-bad", "grains/uuid", "1234\n", "pki/minions_autosign/once", "")
		for id, want := range map[string]error{
			"web1": nil, "db12": nil, "once": nil, "web-bad": protocol.ErrRejected, "db12x": protocol.ErrPending,
		} {
			err := r.applicant(id).TrySignIn(r.ctx)
			Expect(errors.Is(err, want)).To(BeTrue(), "%s: %v", id, err)
		}
		Expect(r.dir + "/pki/minions_autosign/once").NotTo(BeAnExistingFile())
		offering := func(c *protocol.Config) { c.AutosignGrains = fixture.YAMLMap("uuid: 1234") }
		Expect(r.applicant("other", offering).TrySignIn(r.ctx)).To(Succeed())

		Expect(os.Chmod(r.dir+"/sign", 0o666)).To(Succeed())
		Expect(r.applicant("web2").TrySignIn(r.ctx)).To(MatchError(protocol.ErrPending))
	})

	It("lets only one of two racing keys have an id", func() {
		r := start("auto_accept: True")
		outcomes := make(chan error)
		for _, m := range []*minion{r.applicant("web"), r.applicant("web", withOtherKey)} {
			go func() { outcomes <- m.TrySignIn(r.ctx) }()
		}
		Expect([]error{<-outcomes, <-outcomes}).To(ConsistOf(BeNil(), MatchError(protocol.ErrRejected)))
	})

	It("turns minions away past max_minions, but not those that have a seat", func() {
		r := start("auto_accept: True\nmax_minions: 2")
		for i := range 2 {
			Expect(r.applicant(fmt.Sprint("m", i)).TrySignIn(r.ctx)).To(Succeed())
		}
		Expect(r.applicant("m2").TrySignIn(r.ctx)).To(MatchError(protocol.ErrFull))
		Expect(r.applicant("m0").TrySignIn(r.ctx)).To(Succeed())
	})

	It("vouches for its key under master_sign_pubkey", func() {
		r := start("master_sign_pubkey: True", "pki/master_sign.pem", string(fixture.OtherKey().PEM()))
		r.minion("web", func(c *protocol.Config) { c.Trust.Signer = fixture.OtherKey().Public() })
		Expect(r.applicant("web", func(c *protocol.Config) { c.Trust.Signer = salttest.Key().Public() }).TrySignIn(r.ctx)).NotTo(Succeed())
	})

	DescribeTable("speaks an older protocol only when minimum_auth_version allows", func(version int) {
		old := func(c *protocol.Config) { c.Version, c.MinimumVersion = version, version }
		r := start("auto_accept: True")
		Expect(r.applicant("web", old).TrySignIn(r.ctx)).To(MatchError(ContainSubstring(wire.BadLoad)))

		r = start("minimum_auth_version: 0", "pillar/top.sls", "base: {'*': [a]}", "pillar/a.sls", "a: 1")
		web := r.minion("web", old)
		Expect(web.pillar("{}")).To(is("a: 1"))
		r.listen(web)
		Eventually(r.answered(r.publish("tgt: web, fun: test.ping"))).Should(ConsistOf("web"))
	}, Entry("1", 1), Entry("2", 2))

	DescribeTable("rotates the AES key before the next job, and minions follow", func(kind string) {
		r := start("transport: " + kind)
		r.listen(r.minion("web"))
		Eventually(r.answered(r.publish("tgt: web, fun: test.ping"))).Should(ConsistOf("web"))
		Expect(keystore.RequestRotation(r.cfg.CacheDir, "")).To(Succeed())
		jid := r.publish("tgt: web, fun: test.ping")
		Expect(r.eventsUntil(jid + "/new")).To(ContainElement(HaveField("Tag", "key")))
		Eventually(r.answered(jid)).Should(ConsistOf("web"))
	}, Entry("over ZeroMQ", "zeromq"), Entry("over TCP", "tcp"))

	It("pings every minion after a rotation under ping_on_rotate", func() {
		r := start("ping_on_rotate: True")
		r.listen(r.minion("web"))
		Expect(keystore.RequestRotation(r.cfg.CacheDir, "")).To(Succeed())
		r.event("key")
		Expect(r.event("/ret/web").At("fun")).To(Equal("test.ping"))
	})

	It("keeps its own key under key_pass, and does not start with another", func() {
		r := configure("key_pass: hunter2")
		Expect(os.Remove(r.dir + "/pki/master.pem")).To(Succeed())
		r.start(master.Parts{}).master.Close()
		encrypted := must(os.ReadFile(r.dir + "/pki/master.pem"))
		Expect(string(encrypted)).To(ContainSubstring("Proc-Type: 4,ENCRYPTED"))
		r.start(master.Parts{}).minion("web")
		r.master.Close()

		r.cfg.KeyPass = "other"
		Expect(master.Start(r.ctx, r.cfg, master.Parts{})).Error().To(MatchError(ContainSubstring("master.pem")))
		Expect(os.ReadFile(r.dir + "/pki/master.pem")).To(Equal(encrypted))
	})

	It("replaces the AES key and session keys every publish_session", func() {
		r := start("publish_session: 1\nloop_interval: 1")
		web := r.minion("web")
		first := must(os.ReadFile(r.cfg.CacheDir + "/sessions/web"))
		r.event("key")
		Eventually(func() ([]byte, error) {
			_, _ = web.Request(r.ctx, "_file_envs", nil) // on a slow machine even the retry's session may expire
			return os.ReadFile(r.cfg.CacheDir + "/sessions/web")
		}).ShouldNot(Equal(first))
	})
})
