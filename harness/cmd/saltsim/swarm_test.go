package main

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/harness/internal/agent"
)

var _ = Describe("A swarm", func() {
	It("waits for its keys, answers for its shard, and comes back with the same key", func() {
		w := newWorkspace()
		var host agent.Host
		Expect(new(agent.Agent).Describe("127.0.0.1", &host)).To(Succeed())
		ports := host.Ports
		w.write("master", fmt.Sprintf("root_dir: %s\ninterface: 127.0.0.1\nret_port: %d\npublish_port: %d\n", w.temp, ports[0], ports[1]))
		tool := func(name string, args ...string) *gexec.Session {
			link := filepath.Join(GinkgoT().TempDir(), name)
			Expect(os.Symlink(program(), link)).To(Succeed())
			return w.startCommand(link, append([]string{"-c", w.dir}, args...)...)
		}
		swarm := func() *gexec.Session {
			return w.start("swarm", "--master", fmt.Sprint("127.0.0.1:", ports[0]), "--minions", "4", "--shard", "2/2")
		}

		tool("salt-master")
		first := swarm()
		Eventually(first.Err).Should(gbytes.Say(`salt-key -a 'sim-(\[0-9\]){5}'`))
		Eventually(func() *gbytes.Buffer { return tool("salt-key", "-l", "pre").Wait().Out }).Should(gbytes.Say("sim-00003\nsim-00004"))
		Eventually(tool("salt-key", "-y", "-a", "sim-*")).Should(gexec.Exit(0))
		Eventually(first.Out).Should(gbytes.Say("2 virtual minions are signed in, sim-00003 to sim-00004"))
		Eventually(first.Interrupt()).Should(gexec.Exit(0))

		Eventually(swarm().Out).Should(gbytes.Say("signed in"))
		Expect(tool("salt", "--out=json", "--static", "-t", "60", "sim-*", "network.ip_addrs,cmd.run", ",reboot").Wait().Out.Contents()).To(MatchJSON(`{
			"sim-00003": {"network.ip_addrs": ["198.18.0.3"], "cmd.run": "'cmd.run' is not available."},
			"sim-00004": {"network.ip_addrs": ["198.18.0.4"], "cmd.run": "'cmd.run' is not available."}}`))
	})
})
