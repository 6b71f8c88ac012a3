package fleet_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

func (m *master) publish(target, function string, args ...any) string {
	GinkgoHelper()
	return must(m.client.Publish(context.Background(), client.Job{Target: target, Function: function, Args: args})).JID
}

// freeze returns once every thread has stopped, which a signal does not wait for.
func (m *master) freeze() {
	GinkgoHelper()
	Expect(m.process.Process.Signal(syscall.SIGSTOP)).To(Succeed())
	Expect(unix.Waitid(unix.P_PID, m.process.Process.Pid, new(unix.Siginfo), unix.WSTOPPED, nil)).To(Succeed())
}

var _ = DescribeTableSubtree("When its master falls behind, a virtual minion", func(transport string) {
	var m *master
	BeforeEach(func() { m = startMaster("", "transport: "+transport) })
	start := func(prefix, options, release string) *watched {
		config := minions(prefix, 1, "minion: {recon_default: 20, recon_max: 20, tcp_reconnect_backoff: 0.05, acceptance_wait_time: 0, "+options+"}")
		config.Transport, config.Salt = transport, release
		return m.startFleet(config)
	}
	// frozenAt has the minion read a job only once the master has stopped. Another minion shows that the job has gone out.
	frozenAt := func(f *watched) (jid string) {
		witness := start("late-witness-", "", "")
		Eventually(func() []client.Return { return m.run("late-*", "test.true") }).Should(HaveEach(HaveField("Value", true)))
		f.Stall(0, true)
		jid = m.publish("late-*", "test.ping")
		Eventually(witness.statesOf(jid)).Should(ContainElement(fleet.Acknowledged))
		m.freeze()
		return jid
	}

	It("sends a return as often as its options say, and then gives it up", func() {
		f := start("late-", "return_retry_timer: 1, return_retry_timer_max: 0, return_retry_tries: 2", "")
		jid, resent := frozenAt(f), f.seen(func() int { return f.resent["_return"] })
		before := resent()
		f.Stall(0, false)
		Eventually(f.statesOf(jid)).Should(Equal([]fleet.JobState{fleet.Received, fleet.Answered, fleet.Undelivered}))
		Expect(resent() - before).To(Equal(1))
	})

	DescribeTable("comes back after a restart as Salt's does", func(release string) {
		f := start("back-", "auth_timeout: 60", release)
		f.takeRequests()
		signIns := f.seen(func() int { return f.signIns })
		before := signIns()
		m.stop()
		m.serve()
		Eventually(f.seen(func() int { return f.connects })).Should(BeNumerically(">", 1))
		if transport == "tcp" || release == "3008" {
			Expect(signIns()).To(BeNumerically(">", before))
			Eventually(f.seen(func() int { return f.requests["_minion_event"] })).Should(Equal(2), "the start events")
			return
		}
		Expect(signIns()).To(Equal(before), "ZeroMQ reconnects with the old session")
		Eventually(func() []fleet.JobState { // The master may not have read the subscription yet.
			jid := m.publish("back-*", "test.ping")
			time.Sleep(200 * time.Millisecond)
			return f.statesOf(jid)()
		}).ShouldNot(BeEmpty())
		Expect(signIns()).To(Equal(before + 1))
		Expect(f.takeRequests()).NotTo(HaveKey("_minion_event"))
	}, Entry(nil, "3006"), Entry(nil, "3008"))
}, Entry(nil, "zeromq"), Entry(nil, "tcp"))

var _ = Describe("After a key rotation a virtual minion", func() {
	It("signs in as often as its options say, and then drops the job", func() {
		m := startMaster("", "")
		f := m.startFleet(minions("key-", 1, "minion: {auth_timeout: 0.5, auth_tries: 3, acceptance_wait_time: 0}"))
		witness := m.startFleet(minions("key-witness-", 1, ""))
		Eventually(func() []client.Return { return m.run("key-*", "test.true") }).Should(HaveEach(HaveField("Value", true)))
		events := must(m.client.Events(context.Background(), "key"))
		defer events.Close()
		m.write("etc/salt/pki/master/minions/retired", key().Public().PEM())
		must(m.client.Wheel(context.Background(), "key.delete", "retired"))
		must(events.Next(context.Background()))

		f.Stall(0, true)
		dropped := m.publish("key-*", "test.ping")
		Eventually(witness.statesOf(dropped)).Should(ContainElement(fleet.Acknowledged))
		m.freeze()
		signIns := f.seen(func() int { return f.signIns })
		before := signIns()
		f.Stall(0, false)
		Eventually(signIns).Should(Equal(before + 3))
		Consistently(signIns, "1s").Should(Equal(before + 3))
		Expect(m.process.Process.Signal(syscall.SIGCONT)).To(Succeed())
		Eventually(func() []client.Return {
			return must(m.client.Run(context.Background(), client.Job{Target: "key-00001", Function: "test.ping"}))
		}).Should(ConsistOf(HaveField("Value", true)))
		Expect(f.statesOf(dropped)()).To(BeEmpty())
	})
})

// certify writes a certificate for 127.0.0.1 that vouches for itself, and gives it as Salt's ssl option.
func certify() string {
	dir, private := GinkgoT().TempDir(), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	for name, block := range map[string]*pem.Block{
		"cert": {Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))},
		"key":  {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))},
	} {
		Expect(os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600)).To(Succeed())
	}
	return fmt.Sprintf("ssl: {certfile: %[1]s/cert, keyfile: %[1]s/key, ca_certs: %[1]s/cert, cert_reqs: CERT_REQUIRED}", dir)
}

var _ = It("speaks ssl, with the algorithms of FIPS and signed returns", func() {
	ssl := certify()
	m := startMaster("", "transport: tcp\nrequire_minion_sign_messages: true\ndrop_messages_signature_fail: true\nsigning_algorithm: PKCS1v15-SHA224\n"+ssl)
	config := minions("fips-", 1, "minion: {encryption_algorithm: OAEP-SHA224, signing_algorithm: PKCS1v15-SHA224, minion_sign_messages: true, "+ssl+"}")
	config.Transport = "tcp"
	m.startFleet(config)
	Eventually(func() []client.Return { return m.run("fips-*", "test.ping") }).Should(ConsistOf(HaveField("Value", true)))
})
