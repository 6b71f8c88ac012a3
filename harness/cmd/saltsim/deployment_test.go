package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	apiPassword = "pw-4711-never-shown"
	pillarValue = "pillar-0815-never-shown"
)

// runningMaster is a saltgo master with its salt-api, started as an operator would.
type runningMaster struct {
	*workspace
	address, api string
	daemon       *gexec.Session
}

func startMaster() *runningMaster {
	w := newWorkspace()
	var host agent.Host
	Expect(new(agent.Agent).Describe("127.0.0.1", &host)).To(Succeed())
	ports := host.Ports
	m := &runningMaster{workspace: w, address: fmt.Sprint("127.0.0.1:", ports[0]), api: fmt.Sprint("http://127.0.0.1:", ports[2])}
	w.env = append(w.env, "SALTSIM_API_PASSWORD="+apiPassword)
	w.write("pillar/top.sls", "base: {'*': [secret]}")
	w.write("pillar/secret.sls", "secret: "+pillarValue)
	w.write("etc/master", fmt.Sprintf(`
root_dir: %s
interface: 127.0.0.1
ret_port: %d
publish_port: %d
rest_cherrypy: {host: 127.0.0.1, port: %d, disable_ssl: true}
netapi_enable_clients: [local_async, wheel]
external_auth: {sharedsecret: {ops: ['.*', '@wheel']}}
sharedsecret: %s
pillar_roots: {base: [%s/pillar]}
file_roots: {base: [%[6]s/states]}
`, w.temp, ports[0], ports[1], ports[2], apiPassword, w.dir))
	m.daemon = m.tool("salt-master")
	m.tool("salt-api")
	for _, address := range []string{m.address, strings.TrimPrefix(m.api, "http://")} {
		Eventually(func() (listening bool) {
			return new(agent.Agent).Listening(address, &listening) == nil && listening
		}).Should(BeTrue())
	}
	return m
}

func (m *runningMaster) tool(name string, args ...string) *gexec.Session {
	link := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.Symlink(program(), link)).To(Succeed())
	return m.startCommand(link, append([]string{"-c", filepath.Join(m.dir, "etc")}, args...)...)
}

func (m *runningMaster) load(args ...string) []string {
	return append([]string{"load", "--master", m.address, "--run-id", "t"}, args...)
}

func (m *runningMaster) through(api string, args ...string) []string {
	return m.load(append(args, "--api", api, "--api-user", "ops", "--api-eauth", "sharedsecret")...)
}

// faultyAPI keeps jobs from the first minion, loses the returns of the second and doubles those of the third.
func faultyAPI(api string) string {
	address, err := url.Parse(api)
	Expect(err).NotTo(HaveOccurred())
	server := httptest.NewServer(&httputil.ReverseProxy{
		FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(address); r.Out.Body != nil {
				body, _ := io.ReadAll(r.Out.Body)
				text := strings.Replace(string(body), `"tgt":"saltsim-t-*"`, `"tgt":"saltsim-t-*[!1]"`, 1)
				r.Out.Body, r.Out.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.URL.Path == "/events" {
				events := r.Body
				var altered *io.PipeWriter
				r.Body, altered = io.Pipe()
				go func() {
					defer events.Close()
					defer altered.Close()
					for lines := bufio.NewScanner(events); lines.Scan(); {
						copies := 1 - strings.Count(lines.Text(), "/ret/saltsim-t-00002") + strings.Count(lines.Text(), "/ret/saltsim-t-00003")
						_, _ = io.WriteString(altered, strings.Repeat(lines.Text()+"\n", copies))
					}
				}()
			}
			return nil
		},
	})
	DeferCleanup(server.Close)
	return server.URL
}

const accountedPlan = `format: 1
name: accounted
nodes: {master: {}, fleet: {virtual: 4}}
steps:
  - load:
      duration: 1ms
      operations:
        - {name: secrets, job: {fun: pillar.items}, timeout: 5s}
        - {name: endless, job: {fun: test.sleep, arg: [600]}, timeout: 5s}
`

var _ = Describe("A load test of a running master", func() {
	It("waits for its keys, keeps out of other people's jobs, and says what it left out", func() {
		m := startMaster()
		session := m.start(m.load("--minions", "3", "--duration", "1h", "--pid", fmt.Sprint(m.daemon.Command.Process.Pid))...)
		Eventually(session.Err).Should(gbytes.Say(`(?s)set off reactors.*pillar assigned to '\*'.*are pending.*salt-key -a 'saltsim-t-(\[0-9]){5}'`))
		Eventually(m.tool("salt-key", "-y", "-a", "saltsim-t-[0-9]*")).Should(gexec.Exit(0))
		Eventually(session.Err).Should(gbytes.Say(`3 of 3 minions online.*; event [1-9]`))

		everyone := strings.Fields(string(m.tool("salt", "--async", "*", "test.ping").Wait().Out.Contents()))
		Expect(m.tool("salt", "--out=json", "--static", "-t", "60", "saltsim-t-*", "test.ping").Wait()).To(gbytes.Say(`"saltsim-t-00003": true`))
		Expect(m.tool("salt-run", "jobs.lookup_jid", everyone[len(everyone)-1]).Wait()).To(And(gexec.Exit(0), Not(gbytes.Say("saltsim-t"))))

		Eventually(session.Interrupt()).Should(gexec.Exit(3))
		Expect(session.Err).To(gbytes.Say(`(?s)salt-key --rotate-aes-key=False -d 'saltsim-t-(\[0-9]){5}'.*real fleet then signs in again`))
		load := m.result().Scenarios[0].Load
		Expect(load.LeftOut).To(ConsistOf(HavePrefix("ping: "), HavePrefix("the master's version: "), ContainSubstring("--write-mine")))
		Expect(os.ReadFile(filepath.Join(m.dir, "saltsim-out/report.html"))).To(ContainSubstring("CPU of the master and of the generator"))
		Expect(load.Daemons[0].Processes).To(ConsistOf(And(HaveField("PID", m.daemon.Command.Process.Pid), HaveField("Descriptors", BeNumerically(">", 6)))))
	})

	It("accounts for every return, shows no secret, and deletes only its own keys", func() {
		m := startMaster()
		pending := filepath.Join(m.temp, "etc/salt/pki/master/minions_pre")
		for _, id := range []string{"web1", "saltsim-t-other"} {
			Expect(os.WriteFile(filepath.Join(pending, id), []byte("key"), 0o600)).To(Succeed())
		}
		stdout, stderr := m.run(1, m.through(faultyAPI(m.api), m.write("plan.yaml", accountedPlan), "--accept-keys", "--delete-keys")...)
		outcome := m.result().Scenarios[0]
		Expect(outcome.Load.Returns).To(Equal(result.LoadReturns{Expected: 8, Delivered: 1, NeverReceived: 2, Unanswered: 3, Doubled: 1, Lost: 1}))
		Expect(stdout).To(ContainSubstring("never received by saltsim-t-00001"))
		Expect(stderr).To(ContainSubstring("deleting this run's 4 keys"))
		Expect(filepath.Glob(filepath.Join(pending, "../minions*/*"))).To(ConsistOf(HaveSuffix("minions_pre/web1"), HaveSuffix("minions_pre/saltsim-t-other")))

		written := stdout + stderr
		Expect(filepath.WalkDir(filepath.Join(m.dir, "saltsim-out"), func(path string, _ fs.DirEntry, err error) error {
			text, _ := os.ReadFile(path)
			written += string(text)
			return err
		})).To(Succeed())
		for _, secret := range []string{apiPassword, pillarValue, "KEY-----"} {
			Expect(strings.Contains(written, secret)).To(BeFalse(), secret)
		}
	})

	It("shows a master that has frozen, in the live view and to Prometheus, and records its version", func() {
		m := startMaster()
		session := m.start(m.load("--minions", "3", "--duration", "1h", "--set", "pings=1/s", "--set", "minion={return_retry_timer: 1, return_retry_timer_max: 1}",
			"--threshold", "ping.max<1h", "--threshold", "event.max<2s", "--set", "events=1/s", "--config-dir", "etc", "--accept-keys", "--metrics", "127.0.0.1:0")...)
		Eventually(session.Err).Should(gbytes.Say(`ping.max<1h holding`))
		address := regexp.MustCompile(`http://\S+/metrics`).Find(session.Err.Contents())
		scrape := func() (string, error) {
			response, err := http.Get(string(address))
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			text, err := io.ReadAll(response.Body)
			return string(text), err
		}
		Eventually(scrape).Should(MatchRegexp(`saltsim_load_operations_total{operation="ping",outcome="ok"} [1-9]`))
		served, _ := scrape()
		dashboard, err := os.ReadFile("../../../ci/grafana/saltsim-load.json")
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Valid(dashboard)).To(BeTrue())
		for _, name := range regexp.MustCompile(`saltsim_load_\w+`).FindAllString(string(dashboard), -1) {
			if !strings.Contains(name, "daemon") && !strings.Contains(name, "resent") { // These take --pid, and a slow master.
				Expect(served).To(ContainSubstring("\n" + name))
			}
		}

		m.daemon.Signal(syscall.SIGSTOP)
		DeferCleanup(func() { m.daemon.Signal(syscall.SIGCONT) })
		Eventually(scrape).Should(And(
			MatchRegexp(`saltsim_load_threshold{state="(overdue|broken)",threshold="event.max<2s"} 1`),
			MatchRegexp(`saltsim_load_oldest_in_flight_seconds{operation="ping"} ([2-9]|\d\d)`)))
		Eventually(func() []byte { return session.Err.Contents() }).Should(MatchRegexp(`in flight for up to .*event.max<2s (OVERDUE|BROKEN)`))
		m.daemon.Signal(syscall.SIGCONT)
		Eventually(session.Interrupt()).Should(gexec.Exit())
		Expect(m.result().Scenarios[0].Version).To(MatchRegexp(`^\d{4}`))
	})

	It("names a wrong transport, a refused login and a master that is gone", func() {
		m := startMaster()
		refusal := func(args []string) string {
			_, stderr := m.run(2, args...)
			return stderr
		}
		Expect(refusal(m.load("--transport", "tcp"))).To(ContainSubstring("speaks ZeroMQ; pass --transport zeromq"))
		Expect(refusal(m.through(m.api, "--api-password-file", m.write("password", "wrong\n")))).To(ContainSubstring("refused the login of ops"))
		Expect(refusal(m.through(m.api, "api"))).To(ContainSubstring("netapi_enable_clients"))
		m.daemon.Kill().Wait()
		Expect(refusal(m.load())).To(ContainSubstring("is unreachable"))
	})
})
