package interop_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// The salt command and the minion are of one kind, and the master of the other.
var _ = DescribeTableSubtree("A mixed site", realSalt, func(master, others install, transport string) {
	Describe("works:", Ordered, ContinueOnFailure, func() {
		var site *salttest.Master
		var minion *salttest.Minion
		salt := func(args ...string) string {
			GinkgoHelper()
			return printed(others().Run("", "salt", append([]string{"-c", site.Dir, "--out=json", "--static", "-t", "60"}, args...)...))
		}
		BeforeAll(func() {
			site = newSite(master, "transport: "+transport+"\nloop_interval: 1\npeer: {'.*': ['test.*']}")
			minion = site.AddMinion(others(), "web1", "grains: {role: web}\nrandom_reauth_delay: 1")
			site.Write("salt/top.sls", "base: {'*': [greeting]}")
			site.Write("salt/greeting.sls", fmt.Sprintf("%s/greeting:\n  file.managed: [{source: 'salt://greeting.j2'}, {template: jinja}]", minion.Dir))
			site.Write("salt/greeting.j2", "héllo {{ pillar['owner'] }}\n")
			site.Start()
			minion.Start()
		})

		It("jobs by glob and by grain, with arguments and a large result", func() {
			Expect(salt("*", "test.ping")).To(MatchJSON(`{"web1": true}`))
			Expect(salt("-G", "role:web", "test.echo", "text=é")).To(MatchJSON(`{"web1": "é"}`))
			Expect(strings.Count(salt("web1", "cmd.run", "yes z | head -n 200000", "python_shell=True"), "z")).To(Equal(200_000))
		})

		It("a highstate with pillar and a served template", func() {
			Expect(salt("web1", "state.apply")).To(ContainSubstring(`"result": true`))
			Expect(os.ReadFile(minion.Dir + "/greeting")).To(BeEquivalentTo("héllo web1 the web\n"))
		})

		It("salt-call, publishing as a peer", func() {
			Expect(printed(minion.Run("salt-call", "--out=json", "publish.publish", "web1", "test.ping", "timeout=30"))).
				To(MatchJSON(`{"local": {"web1": true}}`))
		})

		It("the mine", func() {
			salt("web1", "mine.send", "test.ping")
			Expect(salt("web1", "mine.get", "*", "test.ping")).To(MatchJSON(`{"web1": {"web1": true}}`))
		})

		It("the minion returns after a restart of the master", func() {
			site.Restart(syscall.SIGKILL, site.Install, minion)
			Expect(salt("*", "test.ping")).To(MatchJSON(`{"web1": true}`))
		})
	})
},
	Entry("with our master over ZeroMQ", salttest.Go, salttest.Real, "zeromq"),
	Entry("with our master over TCP", salttest.Go, salttest.Real, "tcp"),
	Entry("with our master over WebSocket", salttest.Go, salttest.Real, "ws"),
	Entry("with Salt's master over WebSocket", salttest.Real, salttest.Go, "ws"),
	Entry("with Salt's master over ZeroMQ", salttest.Real, salttest.Go, "zeromq"),
	Entry("with Salt's master over TCP", salttest.Real, salttest.Go, "tcp"),
)

var _ = It("Salt's minion believes our master's TLS certificate and signed key", realSalt, func() {
	certificate := salttest.Certificate("127.0.0.1")
	ssl := fmt.Sprintf("ssl: {certfile: %s, keyfile: %[1]s, ca_certs: %[1]s, cert_reqs: CERT_REQUIRED}\n", certificate)
	site := newSite(salttest.Go, ssl+"transport: tcp\nmaster_sign_pubkey: true")
	minion := site.AddMinion(salttest.Real(), "web1", ssl+"verify_master_pubkey_sign: true\nsign_pub_messages: true\ngrains: {role: web}")
	site.Write("pki/master_sign.pem", string(fixture.OtherKey().PEM()))
	minion.Write("pki/master_sign.pub", fixture.OtherKey().Public().PEM())
	site.Start()
	minion.Start()
	Expect(printed(site.Run("salt", "--out=json", "-t", "60", "web1", "test.ping"))).To(MatchJSON(`{"web1": true}`))
})
