package main

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/reports/x/result"
)

const lingering = `
format: 1
name: lingering
nodes: {master: {}, minion: {}, fleet: {virtual: 3}}
steps:
  - salt: {tgt: minion, fun: cmd.run, arg: ['setsid sleep 600 >/dev/null 2>&1 &'], kwarg: {python_shell: true}}
  - {name: linger, idle: 10m}
`

func docker(args ...string) []string {
	GinkgoHelper()
	out, err := exec.Command("docker", args...).Output()
	Expect(err).NotTo(HaveOccurred())
	return strings.Fields(string(out))
}

var _ = Describe("A run", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	It("judges a wrong answer, a slow job and the processes left over", func() {
		// One stays in the daemon's session. Of those that leave it, one is Salt's own and one still writes to a pipe.
		// Only the step's sleep is a helper that has detached.
		target := w.salt("salt", `case $0 in *-minion)
			sleep 600 >/dev/null &
			setsid bash -c 'exec -a salt-minion sleep 601' >/dev/null &
			setsid sleep 602 | true &
		esac`)
		stdout, stderr := w.run(1, "run", "--minion-target", target, w.write("my bug.yaml", `
format: 1
name: mine
nodes: {master: {}, minion: {}, fleet: {virtual: 3}}
steps:
  - {name: echo, salt: {tgt: 'sim-*', fun: test.echo, arg: [héllo]}}
  - {name: slow, salt: {tgt: 'G@saltsim:True', tgt_type: compound, fun: test.sleep, arg: [2], timeout: 1s}}
  - salt: {tgt: minion, fun: cmd.run, arg: ['setsid sleep 700 >/dev/null 2>&1 &'], kwarg: {python_shell: true}}
checks:
  - {name: wrong, all-return: {step: echo, value: héllo}}
  - {name: right, result: {step: slow, equals: {sim-00001: true, sim-00002: true, sim-00003: true}}}
`))
		Expect(stderr).To(ContainSubstring("runtime: process, since a folder"))
		Expect(stdout).To(ContainSubstring("FAIL mine"))
		Expect(w.result().Scenarios).To(ConsistOf(And(
			HaveField("Runtime", "process"), HaveField("Minions", 3),
			HaveField("Checks", ContainElements(
				check("wrong", result.Fail, `lacked 1 of 4 minions \(minion\)$`),
				check("right", result.Pass, ""),
				check("clean-shutdown", result.Fail, `minion ended but left 3 of its processes running: (\d+ (sleep 60[02]|salt-minion 601) \(state S\)(, )?){3}$`),
			)),
		)))
		Expect(os.ReadFile(filepath.Join(w.dir, "saltsim-out/junit.xml"))).To(ContainSubstring(`failures="2"`))
		Expect(w.processes()).To(BeEmpty())
	})

	It("falls back to processes, says so, and reports a daemon that will not start with the end of its log", func() {
		w.env = append(w.env, "DOCKER_HOST=unix://"+filepath.Join(w.temp, "no-engine.sock"))
		stdout, stderr := w.run(3, "run", w.write("bad.yaml", `
format: 1
name: bad
nodes: {master: {config: {hash_type: crc7}}}
`))
		Expect(stderr).To(ContainSubstring("runtime: process, since no Docker engine answers"))
		Expect(stdout).To(MatchRegexp(`master would not start: it exited with \d+; its log ends:\n.*crc7`))
	})

	It("is inconclusive when a core scenario has to be skipped", func() {
		w.env = append(w.env, "PATH="+w.temp)
		stdout, _ := w.run(3, "run", "--runtime", "process", "--minions", "2", "beacon-schedule-hang")
		Expect(stdout).To(ContainSubstring("SKIP beacon-schedule-hang: python3 is needed"))
	})

	It("shows a bug by its issue number", func() {
		stdout, _ := w.run(0, "repro", "40245", "--runtime", "process", "--minions", "2", "--set", "requests=12")
		Expect(stdout).To(ContainSubstring("The bug showed. async-jobs-leak-nothing: api gained 1.0 descriptors per request: 1 socket"))
	})

	It("writes its results on Ctrl-C, and leaves nothing", func() {
		session := w.start("run", "--runtime", "process", w.write("s.yaml", lingering))
		Eventually(session.Err).Should(gbytes.Say(": linger"))
		Eventually(session.Interrupt()).Should(gexec.Exit(3))
		Expect(w.result().Scenarios[0].Checks).To(ContainElement(check("steps-ran", result.Inconclusive, "interrupted")))
		Expect(w.processes()).To(BeEmpty())
		Expect(os.ReadDir(w.temp)).To(BeEmpty())
	})

	It("leaves no process, orphan or folder after kill -9", func() {
		session := w.start("run", "--runtime", "process", w.write("s.yaml", lingering))
		Eventually(session.Err).Should(gbytes.Say(": linger"))
		Expect(w.processes()).To(ContainElement(HavePrefix("sleep")))
		session.Kill()
		Eventually(w.processes).Should(BeEmpty())
		Expect(os.ReadDir(w.temp)).To(BeEmpty())
	})

	It("leaves its folder to clean only if all its processes are killed at once", func() {
		w.env = append(w.env, "DOCKER_HOST=unix://"+filepath.Join(w.temp, "no-engine.sock"))
		session := w.startCommand("unshare", "-Urpf", "--mount-proc", "--kill-child", program(), "run", w.write("s.yaml", lingering))
		Eventually(session.Err).Should(gbytes.Say(": linger"))
		Expect(os.Mkdir(filepath.Join(w.temp, "saltsim-mine"), 0o700)).To(Succeed())
		w.run(0, "clean")
		Expect(os.ReadDir(w.temp)).To(HaveLen(2), "clean spares a run under way")
		session.Kill()
		Eventually(w.processes).Should(BeEmpty())
		Eventually(func() string { return string(w.start("clean").Wait().Out.Contents()) }).Should(ContainSubstring("removed folder"))
		Expect(os.ReadDir(w.temp)).To(ConsistOf(HaveField("Name()", "saltsim-mine")))
	})

	It("gives this machine no address on its network", Label("docker"), func() {
		needDocker()
		session := w.start("run", "--runtime", "docker", w.write("s.yaml", lingering))
		Eventually(session.Err).Should(gbytes.Say(": linger"))
		network := docker("network", "ls", "-q", "--filter", fmt.Sprint("label=saltsim.owner=", session.Command.Process.Pid))[0]
		subnet := netip.MustParsePrefix(docker("network", "inspect", "-f", "{{(index .IPAM.Config 0).Subnet}}", network)[0])
		Expect(net.InterfaceAddrs()).NotTo(ContainElement(Satisfy(func(address net.Addr) bool {
			return subnet.Contains(netip.MustParsePrefix(address.String()).Addr())
		})))
		session.Interrupt().Wait()
	})

	It("leaves no container after kill -9, and clean removes the network", Label("docker"), func() {
		needDocker()
		session := w.start("run", "--runtime", "docker", w.write("s.yaml", lingering))
		Eventually(session.Err).Should(gbytes.Say(": linger"))
		ours := fmt.Sprint("label=saltsim.owner=", session.Command.Process.Pid)
		w.run(0, "clean")
		Expect(docker("ps", "-aq", "--filter", ours)).To(HaveLen(3), "clean spares a run under way")
		session.Kill().Wait()
		Eventually(docker).WithArguments("ps", "-aq", "--filter", ours).Should(BeEmpty())
		w.run(0, "clean")
		Expect(docker("network", "ls", "-q", "--filter", ours)).To(BeEmpty())
	})
})
