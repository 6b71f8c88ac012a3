package modules_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

// These modules have too few specs to be worth a test binary each, which takes seconds to link.
var _ = Describe("The execution modules", func() {
	var m salttest.Local
	BeforeEach(func() { m = salttest.NewLocal("grains: {site: {dc: ams}}") })

	It("read the environment", func() {
		GinkgoT().Setenv("SPEC_COLOUR", "red")
		Expect(m.Must("environ.get", "SPEC_COLOUR")).To(Equal("red"))
		Expect(m.Must("environ.has_value", "SPEC_COLOUR", "blue")).To(BeFalse())
		Expect(pyval.Repr(m.Must("environ.item", "[SPEC_COLOUR, SPEC_NONE]", "x"))).To(Equal("{'SPEC_COLOUR': 'red', 'SPEC_NONE': 'x'}"))
	})

	It("hand out copies of the grains", func() {
		m.Must("grains.get", "site").(*value.Map).Set("dc", "changed")
		Expect(m.Must("grains.get", "site:dc")).To(Equal("ams"))
	})

	It("leave a grains file that they cannot read as it is", func() {
		file := m.Write("grains", "a: [")
		_, err := m.Try("grains.setval", "b", "1")
		Expect(err).To(MatchError(ContainSubstring("Unable to read existing grains file")))
		Expect(hostinfo.Text(file)).To(Equal("a: ["))
	})

	It("find and signal a process", func() {
		child := exec.Command("sleep", "600."+strconv.Itoa(os.Getpid()))
		Expect(child.Start()).To(Succeed())
		pid := strconv.Itoa(child.Process.Pid)
		Eventually(m.Must, salttest.Patience).WithArguments("ps.pgrep", "sleep "+child.Args[1], "full=True").Should(ConsistOf(int64(child.Process.Pid)))
		Expect(salttest.At(m.Must("ps.proc_info", pid, "attrs=[name]"), "name")).To(Equal("sleep"))
		Expect(m.Must("ps.kill_pid", pid)).To(BeTrue())
		Expect(child.Wait()).To(MatchError("signal: terminated"))
	})

	DescribeTable("report on the machine", func(path string, want OmegaMatcher, name string, words ...string) {
		Expect(salttest.At([]any{m.Must(name, words...)}, strings.TrimSuffix("0:"+path, ":"))).To(want)
	},
		func(_ string, _ OmegaMatcher, name string, _ ...string) string { return name },
		Entry(nil, "lo:inet:0:netmask", Equal("255.0.0.0"), "network.interfaces"),
		Entry(nil, "meminfo:MemTotal:unit", Equal("kB"), "status.all_status"),
		Entry(nil, "cpu:idle", BeNumerically(">", 0), "status.cpustats"),
		Entry(nil, "lo:iface", Equal("lo"), "status.netdev"),
		Entry(nil, "/:total", BeNumerically(">", 0), "status.diskusage", "/"),
		Entry(nil, "", MatchRegexp(`^\d{4}$`), "status.time", "%Y"),
		Entry(nil, "/:capacity", MatchRegexp(`^\d+%$`), "disk.usage"),
		Entry(nil, "total", Equal(hostinfo.Memory().Total), "ps.virtual_memory"),
		Entry(nil, "", ContainElement(int64(os.Getpid())), "ps.get_pid_list"),
		Entry(nil, "0:pid", BeNumerically(">", 0), "ps.top", "1", "0"),
		Entry(nil, "kernel", Equal("Linux"), "grains.items"),
	)

	DescribeTable("say what they lack", func(want, name string, words ...string) {
		_, err := m.Try(name, words...)
		Expect(err).To(MatchError(ContainSubstring(want)))
	},
		Entry("a URL scheme", "'s3'", "cp.cache_file", "s3://bucket/key"),
		Entry("an encoding", "not available", "cmd.run", "date", "output_encoding=rot13"),
		Entry("a df flag", "not available", "disk.usage", "h"),
		Entry("a master", "without a master", "saltutil.revoke_auth"),
	)
})
