package minion_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("The execution modules", func() {
	var m local
	BeforeEach(func() { m = newLocal("grains: {site: {dc: ams}}") })

	It("kill and reap a timed-out command's whole group", func() {
		file := filepath.Join(m.dir, "pid")
		ctx, cancel := context.WithCancel(context.Background())
		done := make(chan error)
		go func() {
			_, err := m.Call(ctx, "cmd.shell", function.Positional("(trap '' TERM; exec sleep 600) & echo $! >"+file+"; wait"))
			done <- err
		}()
		grandchild := awaitPID(file)
		cancel()
		Eventually(done).Should(Receive(MatchError(context.Canceled)))
		Expect(isAlive(grandchild)).To(BeFalse())

		result := m.call("cmd.run_all", "sleep 600 & sleep 600", "python_shell=True", "timeout=0.1")
		Expect(at(result, "stdout")).To(HaveSuffix("Timed out after 0.1 seconds"))
		Expect(childrenOf(os.Getpid())).NotTo(ContainElement(BeEquivalentTo(at(result, "pid"))))
	})

	It("use a shell for an operator's command, but not for another function's", func() {
		result, _ := m.Execute(context.Background(), minion.Command{Function: "cmd.run", Words: []string{"echo a | tr a b"}})
		Expect(result.Value).To(Equal("b"))
		Expect(m.call("cmd.run", "echo a | tr a b")).To(Equal("a | tr a b"))
	})

	It("run a command as another user", func() {
		account, err := user.Lookup("nobody")
		if err != nil || os.Geteuid() != 0 {
			Skip("this needs root and the user nobody")
		}
		GinkgoT().Setenv("SPEC_SECRET", "not for nobody")
		Expect(m.call("cmd.shell", "echo $(id -u) $(id -G) $USER$SPEC_SECRET", "runas=nobody", "shell=/bin/sh")).
			To(Equal(account.Uid + " " + account.Gid + " nobody"))
	})

	It("run a script that has no #! line, with its arguments split", func() {
		write(filepath.Join(m.dir, "salt/s"), `echo "$#:$2"`)
		Expect(at(m.call("cmd.script", "salt://s", `args=a "b c"`), "stdout")).To(Equal("2:b c"))
	})

	It("read the environment", func() {
		GinkgoT().Setenv("SPEC_COLOUR", "red")
		Expect(m.call("environ.get", "SPEC_COLOUR")).To(Equal("red"))
		Expect(m.call("environ.has_value", "SPEC_COLOUR", "blue")).To(BeFalse())
		Expect(pyval.Repr(m.call("environ.item", "[SPEC_COLOUR, SPEC_NONE]", "x"))).To(Equal("{'SPEC_COLOUR': 'red', 'SPEC_NONE': 'x'}"))
	})

	It("hand out copies of the grains", func() {
		m.call("grains.get", "site").(*value.Map).Set("dc", "changed")
		Expect(m.call("grains.get", "site:dc")).To(Equal("ams"))
	})

	It("leave a grains file that they cannot read as it is", func() {
		file := write(filepath.Join(m.dir, "grains"), "a: [")
		_, err := m.try("grains.setval", "b", "1")
		Expect(err).To(MatchError(ContainSubstring("Unable to read existing grains file")))
		Expect(hostinfo.Text(file)).To(Equal("a: ["))
	})

	It("follow a served file that changes, or becomes a folder", func() {
		served := write(filepath.Join(m.dir, "salt/x"), "one")
		Expect(m.call("cp.get_file_str", "salt://x")).To(Equal("one"))
		write(served, strings.Repeat("two", 1<<19))
		Expect(m.call("cp.get_file_str", "salt://x")).To(HaveLen(3 << 19))
		Expect(os.Remove(served)).To(Succeed())
		write(served+"/y", "three")
		Expect(m.call("cp.get_file_str", "salt://x/y")).To(Equal("three"))
	})

	It("keep the mode of a file that they replace", func() {
		write(filepath.Join(m.dir, "salt/x"), "new")
		dest := write(filepath.Join(m.dir, "dest"), "old")
		Expect(os.Chmod(dest, 0o640)).To(Succeed())
		m.call("cp.get_file", "salt://x", dest)
		Expect(hostinfo.Text(dest)).To(Equal("new"))
		Expect(must(os.Stat(dest)).Mode()).To(BeEquivalentTo(0o640))
	})

	It("fetch over HTTP, and keep the password out of errors", func() {
		server := httptest.NewServer(http.FileServer(http.Dir(m.dir)))
		DeferCleanup(server.Close)
		write(filepath.Join(m.dir, "page"), "text")
		Expect(m.call("cp.get_file_str", server.URL+"/page")).To(Equal("text"))
		_, err := m.try("cp.cache_file", strings.Replace(server.URL, "//", "//ann:secret@", 1)+"/none")
		Expect(err).To(MatchError(And(ContainSubstring("404"), Not(ContainSubstring("secret")))))
	})

	It("find and signal a process", func() {
		child := exec.Command("sleep", "600."+strconv.Itoa(os.Getpid()))
		Expect(child.Start()).To(Succeed())
		pid := strconv.Itoa(child.Process.Pid)
		Eventually(m.call).WithArguments("ps.pgrep", "sleep "+child.Args[1], "full=True").Should(ConsistOf(int64(child.Process.Pid)))
		Expect(at(m.call("ps.proc_info", pid, "attrs=[name]"), "name")).To(Equal("sleep"))
		Expect(m.call("ps.kill_pid", pid)).To(BeTrue())
		Expect(child.Wait()).To(MatchError("signal: terminated"))
	})

	DescribeTable("report on the machine", func(path string, want OmegaMatcher, name string, words ...string) {
		Expect(at([]any{m.call(name, words...)}, strings.TrimSuffix("0:"+path, ":"))).To(want)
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
		_, err := m.try(name, words...)
		Expect(err).To(MatchError(ContainSubstring(want)))
	},
		Entry("a URL scheme", "'s3'", "cp.cache_file", "s3://bucket/key"),
		Entry("an encoding", "not available", "cmd.run", "true", "output_encoding=koi8-r"),
		Entry("a df flag", "not available", "disk.usage", "h"),
		Entry("a master", "without a master", "saltutil.revoke_auth"),
	)
})

var _ = DescribeTable("The minion's configuration refuses", func(options, want string) {
	_, err := config.NewMinion(yamlMap("id: a\n" + options))
	Expect(err).To(MatchError(ContainSubstring(want)))
},
	Entry("a port that is no number", "master: 'host:x'", "neither a host nor host:port"),
	Entry("no master", "master: []", "option master is empty"),
	Entry("an unknown master_type", "master_type: func", `"func" is not available`),
	Entry("a protection that it lacks", "sudo_user: ann", "sudo_user is not available"),
	Entry("a wrong type", "process_count_max: many", "process_count_max must be a number"),
)
