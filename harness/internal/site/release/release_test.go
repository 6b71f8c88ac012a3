package release_test

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

func TestRelease(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Releases")
}

var _ = DescribeTable("A release is read from --version",
	func(printed string, major, minor, patch int) {
		Expect(release.Parse(printed)).To(Equal(release.Release{Major: major, Minor: minor, Patch: patch}))
	},
	Entry(nil, "salt-master 0.14.0\n", 0, 14, 0),
	Entry(nil, "0.15.3-27-g9d57d39d", 0, 15, 3),
	Entry(nil, "salt-minion 2016.11.1 (Carbon)", 2016, 11, 1),
	Entry(nil, "a warning about pyzmq 2015.1\nsalt-master 2017.7.6 (Nitrogen)", 2017, 7, 6),
	Entry("a current one", "salt-master 3006.16 (Sulfur)", 3006, 16, 0),
	Entry("a current one that ends like an old one", "3000.14", 3000, 14, 0),
	Entry("one built from git", "3008.2+7.gcaf7757572 (Argon)", 3008, 2, 0),
	Entry("another program's number", "saltgo 0.1.0", 0, 0, 0),
	Entry("nothing", "", 0, 0, 0),
)

var _ = Describe("A current release", func() {
	It("is left alone", func() {
		current := release.Parse("3006.16")
		Expect(current.Arguments("salt-run", []string{"--out=json"})).To(Equal([]string{"--out=json"}))
		Expect(current.Output("salt-call", nil, []byte(`{"a": 1}`))).To(BeEquivalentTo(`{"a": 1}`))
		Expect(current.TakesExprForm()).To(BeFalse())
		Expect(current.NeedsStandIns("tcp")).To(BeFalse())
		Expect(current.CheckTransport("tcp")).To(Succeed())
		Expect(current.SignInDelay()).To(BeZero())
		setup, err := current.Setup("master", "/host", "pki")
		Expect(err).NotTo(HaveOccurred())
		Expect(setup.Files).To(BeEmpty())
		Expect(setup.Options.Len()).To(BeZero())
	})
})

var _ = DescribeTable("Worker pools are switched off",
	func(version, transport, options string) {
		Expect(release.Parse(version).MasterOptions(transport).MarshalJSON()).To(MatchJSON(options))
	},
	Entry(nil, "3008.0rc1 (Argon)", "tcp", `{"worker_pools_enabled": false}`),
	Entry(nil, "3009.1", "tcp", `{"worker_pools_enabled": false}`),
	Entry(nil, "3008.2", "zeromq", "{}"),
	Entry(nil, "3007.13", "tcp", "{}"),
	Entry(nil, "", "tcp", "{}"),
)

var _ = DescribeTable("Real minions stand in for virtual ones",
	func(version, transport string, needed bool) {
		Expect(release.Parse(version).NeedsStandIns(transport)).To(Equal(needed))
	},
	Entry(nil, "0.16.0", "zeromq", true),
	Entry(nil, "0.17.0", "zeromq", false),
	Entry(nil, "2015.8.12", "zeromq", false),
	Entry(nil, "2015.8.12", "tcp", true),
	Entry(nil, "2016.3.0", "tcp", false),
)

var _ = Describe("The tools", func() {
	It("of a release without TCP are not asked for it", func() {
		Expect(release.Parse("2015.5.11").CheckTransport("tcp")).To(MatchError(ContainSubstring("Salt 2015.5.11 has no tcp transport")))
		Expect(release.Parse("2015.5.11").CheckTransport("zeromq")).To(Succeed())
		Expect(release.Parse("2015.8.0").CheckTransport("tcp")).To(Succeed())
	})

	It("get --out only where they take it", func() {
		old, line := release.Parse("0.15.0"), []string{"--out=json", "--", "test.arg", "--out=json"}
		Expect(old.Arguments("salt-run", line)).To(Equal([]string{"--", "test.arg", "--out=json"}))
		Expect(old.Arguments("salt", line)).To(Equal(line))
		Expect(release.Parse("2015.8.12").Arguments("salt-run", line)).To(Equal(line))
	})

	It("get a target's type under the name that they know", func() {
		Expect(release.Parse("2016.11.1").TakesExprForm()).To(BeTrue())
		Expect(release.Parse("2017.7.0").TakesExprForm()).To(BeFalse())
	})

	It("of 0.16.0 alone have a peer call's answers unwrapped, and no other function's", func() {
		printed, publish := []byte(`{"a": {"ret": [1], "out": "txt"}}`), []string{"--", "publish.publish", "*", "test.ping"}
		Expect(release.Parse("0.16.0").Output("salt-call", publish, printed)).To(MatchJSON(`{"local": {"a": [1]}}`))
		Expect(release.Parse("0.16.0").Output("salt-call", publish, []byte(`{"local": "timed out"}`))).To(MatchJSON(`{"local": "timed out"}`))
		Expect(release.Parse("0.16.0").Output("salt-call", []string{"pillar.data"}, printed)).To(ContainSubstring("ret"))
		Expect(release.Parse("0.16.1").Output("salt-call", publish, printed)).To(ContainSubstring("ret"))
	})

	DescribeTable("of 0.15 print what reads as",
		func(tool, printed, want string) {
			Expect(string(release.Parse("0.15.0").Output(tool, nil, []byte(printed)))).To(Equal(want))
		},
		Entry("a mapping below local", "salt-call", "{\"a\": [1]}\n", `{"local": {"a": [1]}}`),
		Entry("no answers below local", "salt-call", "{}\n", `{"local": {}}`),
		Entry("another answer as it is", "salt-call", `{"local": true}`, `{"local": true}`),
		Entry("a mapping with that key below local", "salt-call", `{"local": {"a": 1}}`, `{"local": {"local": {"a": 1}}}`),
		Entry("a complaint as it is", "salt-call", "Minion failed to authenticate", "Minion failed to authenticate"),
		Entry("one mapping for all minions", "salt-run", "{\n \"a\": 1\n}\n{\n \"b\": 12345678901234567890\n}\n", `{"a":1,"b":12345678901234567890}`),
		Entry("no result if a minion comes twice", "salt-run", `{"a": 1} {"a": 2}`, `{"a": 1} {"a": 2}`),
		Entry("no result if a traceback follows", "salt-run", "{\"a\": 1}\nTraceback", "{\"a\": 1}\nTraceback"),
		Entry("no result if there is no output", "salt-run", "", ""),
		Entry("a list as it is", "salt-run", "[1]", "[1]"),
	)
})

var _ = Describe("The setup", func() {
	It("brings a key pair where the release would make one that OpenSSL refuses", func() {
		setup, err := release.Parse("0.14.0").Setup("minion", "/host", "minion/pki")
		Expect(err).NotTo(HaveOccurred())
		Expect(setup.Files).To(HaveLen(2))
		key, err := protocol.ParseKey([]byte(setup.Files["minion/pki/minion.pem"]))
		Expect(err).NotTo(HaveOccurred())
		Expect(setup.Files["minion/pki/minion.pub"]).To(HavePrefix(key.Public().PEM()))
	})

	It("has an old salt-run print JSON, and leaves a newer one's output alone", func() {
		outputOf := func(version string) any {
			setup, err := release.Parse(version).Setup("master", "/host", "pki")
			Expect(err).NotTo(HaveOccurred())
			return setup.Options.At("output")
		}
		Expect(outputOf("0.16.0")).To(Equal("json"))
		Expect(outputOf("2015.8.12")).To(BeNil())
	})

	It("brings an eauth backend that takes the site's secret and no other", func() {
		python, err := exec.LookPath("python3")
		if err != nil {
			Skip("there is no python3")
		}
		setup, err := release.Parse("2015.8.12").Setup("master", "/host", "pki")
		Expect(err).NotTo(HaveOccurred())
		folder, err := filepath.Rel("/host", setup.Options.At("auth_dirs").([]any)[0].(string))
		Expect(err).NotTo(HaveOccurred())
		script := setup.Files[filepath.Join(folder, "sharedsecret.py")] +
			"\n__opts__ = {'sharedsecret': 's3'}\nprint(auth('u', 's3'), auth('u', 's4'), auth('u', ''))"
		Expect(exec.Command(python, "-c", script).Output()).To(BeEquivalentTo("True False False\n"))
	})
})
