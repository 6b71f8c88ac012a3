package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/shards"
)

var _ = Describe("A swarm", func() {
	var w *workspace
	var master string
	BeforeEach(func() { w = newWorkspace() })
	tool := func(name string, args ...string) *gexec.Session {
		link := filepath.Join(GinkgoT().TempDir(), name)
		Expect(os.Symlink(program(), link)).To(Succeed())
		return w.startCommand(link, append([]string{"-c", w.dir}, args...)...)
	}
	startMaster := func(config string) {
		var host agent.Host
		Expect(new(agent.Agent).Describe("127.0.0.1", &host)).To(Succeed())
		w.write("master", fmt.Sprintf("root_dir: %s\ninterface: 127.0.0.1\nret_port: %d\npublish_port: %d\n%s", w.temp, host.Ports[0], host.Ports[1], config))
		master = fmt.Sprint("127.0.0.1:", host.Ports[0])
		tool("salt-master")
	}
	swarm := func(args ...string) *gexec.Session {
		return w.start(append([]string{"swarm", "--master", master, "--minions", "4"}, args...)...)
	}

	It("waits for its keys, answers for its shard, and comes back with the same key", func() {
		startMaster("")
		first := swarm("--shard", "2/2")
		Eventually(first.Err).Should(gbytes.Say(`may set off reactors, and they will be served any pillar assigned to '\*'`))
		Eventually(first.Err).Should(gbytes.Say(`salt-key -a 'sim-(\[0-9\]){5}'`))
		Eventually(func() *gbytes.Buffer { return tool("salt-key", "-l", "pre").Wait().Out }).Should(gbytes.Say("sim-00003\nsim-00004"))
		Eventually(tool("salt-key", "-y", "-a", "sim-[0-9][0-9][0-9][0-9][0-9]")).Should(gexec.Exit(0))
		Eventually(first.Out).Should(gbytes.Say("2 virtual minions are signed in, sim-00003 to sim-00004"))
		Eventually(first.Interrupt()).Should(gexec.Exit(0))
		Expect(first.Err).To(gbytes.Say(`(?s)salt-key --rotate-aes-key=False -d 'sim-\[.*real fleet then signs in again`))

		Eventually(swarm("--shard", "2/2", "--answer-all").Out).Should(gbytes.Say("signed in"))
		Expect(tool("salt", "--out=json", "--static", "-t", "60", "*", "network.ip_addrs,cmd.run", ",reboot").Wait().Out.Contents()).To(MatchJSON(`{
			"sim-00003": {"network.ip_addrs": ["198.18.0.3"], "cmd.run": "'cmd.run' is not available."},
			"sim-00004": {"network.ip_addrs": ["198.18.0.4"], "cmd.run": "'cmd.run' is not available."}}`))
	})

	It("takes its shard from an orchestrator, keeps to its own jobs, and leaves metrics, records and a job cache to learn from", func() {
		startMaster("auto_accept: true")
		w.write("fleet.yaml", "format: 1\nfunctions: {pkg.list_pkgs: {size: 2KB, fails: 0%}}")
		var running []*gexec.Session
		for _, place := range []string{"SALTSIM_TASK_SLOT=1", "JOB_COMPLETION_INDEX=1"} {
			w.env = append(w.env, "SALTSIM_TASK_SLOT=", place)
			running = append(running, swarm("--shards", "2", "--metrics", "127.0.0.1:0", "--out", "records", "--profile", "fleet.yaml"))
		}
		Eventually(running[0].Out).Should(gbytes.Say("sim-00001 to sim-00002"))
		Eventually(running[1].Out).Should(gbytes.Say("sim-00003 to sim-00004"))
		Eventually(tool("salt", "--async", "*", "test.ping")).Should(gexec.Exit(0))
		Eventually(tool("salt", "-t", "60", "sim-*", "pkg.list_pkgs")).Should(gexec.Exit(0))
		for i, shard := range running {
			Eventually(shard.Err).Should(gbytes.Say("ignoring job"))
			Eventually(func() (string, error) {
				response, err := http.Get(string(regexp.MustCompile(`http://\S+`).Find(shard.Err.Contents())))
				if err != nil {
					return "", err
				}
				defer response.Body.Close()
				body, err := io.ReadAll(response.Body)
				return string(body), err
			}).Should(And(
				ContainSubstring(`saltsim_minions_connected{shard="%d"} 2`, i+1),
				ContainSubstring(`saltsim_jobs_total{shard="%d",stage="ignored"} 2`, i+1),
				ContainSubstring(`saltsim_jobs_total{shard="%d",stage="acknowledged"} 2`, i+1),
				ContainSubstring(`saltsim_request_duration_seconds_count{command="return",shard="%d"} 2`, i+1),
			))
			Eventually(shard.Terminate()).Should(gexec.Exit(0))
		}
		records, err := shards.Read(filepath.Join(w.dir, "records"))
		Expect(err).NotTo(HaveOccurred())
		merged, err := shards.Merge(records)
		Expect(err).NotTo(HaveOccurred())
		Expect(merged.Checks).To(ContainElements(check("shards-complete", result.Pass, "all 2"),
			check("all-signed-in", result.Pass, "all 4"), check("returns-acknowledged", result.Pass, "all 4 returns.* 4 were other people's")))

		cache := filepath.Join(w.temp, "var/cache/salt/master")
		_, refusal := w.run(2, "profile", cache)
		Expect(refusal).To(ContainSubstring("no return of a real minion"))
		learned, _ := w.run(0, "profile", cache, "--ignore-prefix=")
		Expect(learned).To(HaveSuffix("\"pkg.list_pkgs\": # 4 returns\n    size: 2051B\n    fails: 0%\n"))
	})

	It("names a master that cannot be reached, and fails when its time is up", func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		master = listener.Addr().String()
		Expect(listener.Close()).To(Succeed())
		session := swarm("--duration", "1s", "--out", "-")
		Eventually(session).Should(gexec.Exit(1))
		Expect(session.Err).To(gbytes.Say("only 0 of 4 minions signed in"))
		Expect(session.Out).To(gbytes.Say(`^{"saltsim_shard":1.*"ended":true`))
	})

	DescribeTable("refuses", func(message string, args ...string) {
		_, stderr := w.run(2, append([]string{"swarm", "--master", "127.0.0.1:1", "--minions", "4"}, args...)...)
		Expect(stderr).To(ContainSubstring(message))
	},
		Entry(nil, "--prefix takes", "--prefix", "*"),
		Entry(nil, "--prefix takes", "--prefix", ""),
		Entry(nil, "neither is set", "--shards", "2"),
		Entry(nil, "neither a file nor", "--profile", "absent.yaml"),
		Entry(nil, "would be each container itself", "--emit", "stack", "--image", "saltsim"),
	)
})
