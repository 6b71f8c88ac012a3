package main_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("salt-key", func() {
	var site *salttest.Master

	BeforeEach(func() {
		site = salttest.NewMaster(salttest.Go(), "sharedsecret: letmein\nexternal_auth: {sharedsecret: {ada: ['@wheel'], bob: [test.ping]}}")
		for _, path := range []string{"minions/web1", "minions_pre/new1", "minions_pre/New2", "minions_rejected/bad1"} {
			site.Write("pki/"+path, salttest.Key().Public().PEM())
		}
	})

	key := func(input, line string) salttest.Result {
		return salttest.Go().Run(input, "salt-key", words("-c "+site.Dir+" "+line)...)
	}
	in := func(path string) string { return filepath.Join(site.Dir, path) }

	It("lists, prints and fingerprints keys while the master is down", func() {
		Expect(key("", "")).To(Equal(printed("Accepted Keys:\nweb1\nDenied Keys:\nUnaccepted Keys:\nNew2\nnew1\nRejected Keys:\nbad1\n")))
		Expect(key("", "-l un --out=json").Stdout).To(MatchJSON(`{"minions_pre": ["new1", "New2"]}`))
		Expect(key("", "-p web1")).To(Equal(printed("Accepted Keys:\nweb1:  " + salttest.Key().Public().PEM() + "\n")))
		Expect(key("", "-f master.pub,web1").Stdout).To(MatchRegexp(`^Local Keys:\nmaster.pub:  (\w\w:){31}\w\w\nAccepted Keys:\nweb1:  `))
	})

	It("accepts on an empty answer, deletes only on a yes, and does nothing without an answer", func() {
		Expect(key("", "-A").Status).To(Equal(1))
		Expect(in("pki/minions_pre/new1")).To(BeARegularFile())
		Expect(key("\n", "-a new1")).To(Equal(printed(
			"The following keys are going to be accepted:\nUnaccepted Keys:\nnew1\nProceed? [n/Y] Key for minion new1 accepted.\n")))
		Expect(key("\n", "-d new1").Status).To(BeZero())
		Expect(in("pki/minions/new1")).To(BeARegularFile())
	})

	It("touches rejected and accepted keys only when told to include them", func() {
		Expect(key("", "-y -a bad1")).To(Equal(printed("The key glob 'bad1' does not match any unaccepted keys.\n")))
		Expect(key("", "-yq -a bad1 --include-rejected")).To(Equal(printed("")))
		Expect(key("", "-yq -r web1 --include-accepted --rotate-aes-key=False")).To(Equal(printed("")))
		Expect(in("pki/minions/bad1")).To(BeARegularFile())
		Expect(in("pki/minions_rejected/web1")).To(BeARegularFile())
		Expect(in("cache/.dfn")).NotTo(BeAnExistingFile())
	})

	It("drops a deleted minion's cache and asks for a new AES key", func() {
		site.Write("cache/minions/web1/data.p", "\x80")
		Expect(key("y\n", "-d web1").Stdout).To(HaveSuffix("Key for minion web1 deleted.\n"))
		Expect(in("cache/minions/web1")).NotTo(BeAnExistingFile())
		Expect(in("cache/.dfn")).To(BeARegularFile())
	})

	It("accepts the good keys, and fails, when one is not a key", func() {
		site.Write("pki/minions_pre/junk", "not a key")
		result := key("", "-y -A")
		Expect(result.Stderr).To(ContainSubstring("cannot accept the key of junk"))
		Expect(result.Status).To(Equal(1))
		Expect(filepath.Glob(in("pki/minions_pre/*"))).To(ConsistOf(in("pki/minions_pre/junk")))
	})

	It("refuses what could change the wrong keys", func() {
		for _, line := range []string{"-y -D web1", "-y -a new1 -d web1", "-l everything", "--gen-keys x --keysize 1024"} {
			Expect(key("", line).Status).To(Equal(2), line)
		}
		Expect(in("pki/minions/web1")).To(BeARegularFile())
	})

	It("generates a key pair, and signs the master's key with it once", func() {
		Expect(key("", "--gen-keys master_sign --gen-keys-dir "+in("pki"))).To(Equal(printed("")))
		Expect(key("", "--gen-signature")).To(Equal(printed("")))
		signer, err := wire.LoadPublicKey(in("pki/master_sign.pub"))
		Expect(err).NotTo(HaveOccurred())
		signature, err := os.ReadFile(in("pki/master_pubkey_signature"))
		Expect(err).NotTo(HaveOccurred())
		reply := wire.AuthReply{MasterKey: salttest.Key().Public().PEM(), PubSig: string(signature)}
		Expect(reply.VerifyMasterKey(signer, "")).To(Succeed())
		Expect(key("", "--gen-signature").Stderr).To(ContainSubstring("already exists"))
	})

	It("goes through the master, and its ACL, under external authentication", func() {
		site.Start()
		Expect(key("", "--auth sharedsecret --password letmein --username bob -y -a new1").Status).To(Equal(1))
		Expect(in("pki/minions_pre/new1")).To(BeARegularFile())
		Expect(key("", "--auth sharedsecret --password letmein --username ada -yq -a new1")).To(Equal(printed("")))
		Expect(in("pki/minions/new1")).To(BeARegularFile())
	})
})
