package interop_test

import (
	"archive/tar"
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/coder/websocket"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

const apiOptions = `
sharedsecret: sesame
external_auth:
  sharedsecret:
    admin: ['.*', '@runner', '@wheel']
    viewer: [{sim0: [test.ping]}]
    remote: ['.*']
netapi_enable_clients: [local, local_async, local_batch, runner, runner_async, wheel]
`

const (
	asForm  = "Content-Type: application/x-www-form-urlencoded"
	asAdmin = `"eauth": "sharedsecret", "username": "admin", "password": "sesame"`
	ping    = `"client": "local", "tgt": "sim*", "fun": "test.ping", "timeout": 60`
	pinged  = `{"return": [{"sim0": "sim0", "sim1": "sim1"}]}`
)

type apiClient struct {
	http.Client
	base, token string
}

// open sends a request such as "POST /run". The body is JSON unless a header says otherwise.
func (c *apiClient) open(ctx context.Context, line, body string, headers ...string) *http.Response {
	GinkgoHelper()
	method, path, _ := strings.Cut(line, " ")
	request := must(http.NewRequestWithContext(ctx, method, c.base+path, strings.NewReader(body)))
	for _, header := range append([]string{"Content-Type: application/json", "X-Auth-Token: " + c.token}, headers...) {
		name, text, _ := strings.Cut(header, ": ")
		request.Header.Set(name, text)
	}
	return must(c.Do(request))
}

// socket returns the messages of /ws once the server has confirmed that the client is ready. It closes with the socket.
func (c *apiClient) socket(ctx context.Context, query string) <-chan string {
	GinkgoHelper()
	conn, _, err := websocket.Dial(ctx, c.base+"/ws/"+c.token+query, nil) //nolint:bodyclose // Dial closes it
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = conn.CloseNow() })
	messages := make(chan string, 100)
	go func() {
		defer close(messages)
		for _, message, err := conn.Read(ctx); err == nil; _, message, err = conn.Read(ctx) {
			messages <- string(message)
		}
	}()
	Expect(conn.Write(ctx, websocket.MessageText, []byte("websocket client ready"))).To(Succeed())
	Eventually(messages).Should(Receive(Equal("server received message")))
	return messages
}

type apiReply struct {
	Status int
	Body   string
}

func (c *apiClient) send(line, body string, headers ...string) apiReply {
	GinkgoHelper()
	response := c.open(context.Background(), line, body, headers...)
	defer response.Body.Close()
	return apiReply{Status: response.StatusCode, Body: string(must(io.ReadAll(response.Body)))}
}

// at is the text at a path such as return:0:jid, in a reply that must be a success.
func (r apiReply) at(path string) string {
	GinkgoHelper()
	Expect(r.Status).To(BeNumerically("<", 300), r.Body)
	found, ok := pyval.Traverse(must(value.ParseJSON([]byte(r.Body))), path, ":")
	Expect(ok).To(BeTrue(), "%s in %s", path, r.Body)
	return pyval.Str(found)
}

func (c apiClient) loggedIn(user string) *apiClient {
	GinkgoHelper()
	c.token = c.send("POST /login", "eauth=sharedsecret&password=sesame&username="+user, asForm).at("return:0:token")
	return &c
}

func beRefused(status int, text string) OmegaMatcher {
	return And(HaveField("Status", status), HaveField("Body", ContainSubstring(text)))
}

var _ = DescribeTableSubtree("salt-api", func(master install) {
	Describe("master", Ordered, ContinueOnFailure, func() {
		var site *salttest.Master
		var api *salttest.Daemon
		var anonymous, admin *apiClient
		BeforeAll(func() {
			site = newSite(master, apiOptions).Start()
			startFleet(site, "sim", 2, nil)
			var address string
			api, address = site.StartAPI("disable_ssl: true, max_request_body_size: 2000, api_acl: {users: {'*': [127.0.0.1], remote: [192.0.2.1]}}")
			anonymous = &apiClient{base: "http://" + address}
			admin = anonymous.loggedIn("admin")
		})

		It("runs commands from JSON, YAML and forms, and answers in JSON or YAML", func() {
			Expect(anonymous.send("GET /", "").at("return")).To(Equal("Welcome"))
			Expect(admin.send("POST /", "[{"+ping+"}]").Body).To(MatchJSON(pinged))
			Expect(admin.send("POST /", "client=local&tgt=sim*&fun=test.ping&timeout=60", asForm).Body).To(MatchJSON(pinged))
			Expect(admin.send("POST /", "- {"+ping+"}", "Content-Type: application/x-yaml", "Accept: application/x-yaml").Body).
				To(Equal("return:\n- sim0: sim0\n  sim1: sim1\n"))
			Expect(anonymous.send("POST /run/", "{"+ping+", "+asAdmin+`, "full_return": true}`).at("return:0:sim1:retcode")).To(Equal("0"))
			Expect(admin.send("POST /", `{"client": "local", "tgt": "nobody", "fun": "test.ping"}`).Body).To(MatchJSON(`{"return": [{}]}`))
			Expect(admin.send("POST /", `{"client": "local_batch", "tgt": "sim*", "fun": "test.ping", "batch": 1}`).at("return")).
				To(BeElementOf(`[{'sim0': 'sim0'}, {'sim1': 'sim1'}]`, `[{'sim1': 'sim1'}, {'sim0': 'sim0'}]`))
		})

		It("starts jobs and looks them up, with their arguments", func() {
			started := admin.send("POST /minions", "tgt=sim0&fun=test.arg&arg=1&arg=two&kwarg={k: v}", asForm)
			Expect(started.Status).To(Equal(http.StatusAccepted))
			link := started.at("_links:jobs:0:href")
			Eventually(func() string { return admin.send("GET "+link, "").at("return:0") }).Should(Equal("{'sim0': 'sim0'}"))
			Expect(admin.send("GET "+link, "").at("info:0:Arguments")).To(MatchRegexp(`^\[1, 'two', \{.*'k': 'v'.*\}\]$`))
			Expect(admin.send("GET /jobs", "").at("return:0:" + started.at("return:0:jid") + ":User")).To(Equal("admin"))
			Expect(admin.send("GET /minions/sim1", "").Body).To(MatchJSON(`{"return": [{"sim1": "sim1"}]}`))
		})

		It("runs runners and wheel functions, and makes keys", func() {
			Expect(admin.send("POST /", `{"client": "runner", "fun": "test.arg", "arg": [1, "b=2"], "kwarg": {"c": 3}}`).at("return:0")).
				To(Equal("{'args': [1], 'kwargs': {'b': 2, 'c': 3}}"))
			Expect(admin.send("POST /", `{"client": "runner_async", "fun": "test.arg"}`).at("return:0:tag")).To(HavePrefix("salt/run/"))
			Expect(admin.send("GET /keys", "").at("return:minions")).To(Equal("['sim0', 'sim1']"))
			Expect(admin.send("GET /keys/sim0", "").at("return:minions:sim0")).To(MatchRegexp("^([0-9a-f]{2}:){31}"))
			archive := tar.NewReader(strings.NewReader(anonymous.send("POST /keys", `{"mid": "fresh", `+asAdmin+"}").Body))
			Expect(archive.Next()).To(HaveField("Name", "minion.pub"))
			Expect(io.ReadAll(archive)).To(HavePrefix(strings.TrimSpace(string(must(os.ReadFile(site.Dir + "/pki/minions/fresh"))))))
			Expect(archive.Next()).To(HaveField("Name", "minion.pem"))
			Expect(admin.send("POST /keys", `{"mid": "sim0"}`)).To(beRefused(409, "has a key already"))
		})

		It("streams events, a hook's among them, until the session ends", func(ctx SpecContext) {
			user := anonymous.loggedIn("viewer")
			Expect(anonymous.send("GET /events?token="+user.token, "")).To(beRefused(400, "X-Auth-Token"))
			response := user.open(ctx, "GET /events", "")
			defer response.Body.Close()
			Expect(admin.send("POST /hook/ci/done", `{"build": 7}`).Body).To(MatchJSON(`{"success": true}`))
			lines := bufio.NewScanner(response.Body)
			for lines.Text() != "tag: salt/netapi/hook/ci/done" {
				Expect(lines.Scan()).To(BeTrue())
			}
			lines.Scan()
			Expect(apiReply{Body: strings.TrimPrefix(lines.Text(), "data: ")}.at("data:post:build")).To(Equal("7"))
			Expect(lines.Text()).NotTo(ContainSubstring(admin.token))
			user.send("POST /logout", "")
			admin.send("POST /hook/secret", "")
			for lines.Scan() {
				Expect(lines.Text()).NotTo(ContainSubstring("hook/secret"))
			}
			Expect(user.send("POST /", "{"+ping+"}").Status).To(Equal(401))
		})

		It("streams events, or the state of jobs, over a WebSocket until the session ends", func(ctx SpecContext) {
			user := anonymous.loggedIn("viewer")
			events, jobs := user.socket(ctx, ""), user.socket(ctx, "?format_events=true")
			Expect(admin.send("POST /", "{"+ping+"}").Body).To(MatchJSON(pinged))
			Eventually(events).Should(Receive(MatchRegexp(`^data: \{"data": .*"tag": "salt/job/\d+/ret/sim0"\}\n\n$`)))
			Eventually(jobs).Should(Receive(And(HavePrefix(`{"jobs": `), ContainSubstring(`"state": "complete"`))))
			user.send("POST /logout", "")
			admin.send("POST /hook/secret", "")
			for message := range events {
				Expect(message).NotTo(ContainSubstring("hook/secret"))
			}
		})

		It("lets no other site's page open a WebSocket with the user's cookie", func(ctx SpecContext) {
			headers := http.Header{"Cookie": {"session_id=" + admin.token}, "Origin": {"http://elsewhere.example"}}
			_, response, err := websocket.Dial(ctx, admin.base+"/ws", &websocket.DialOptions{HTTPHeader: headers})
			Expect(err).To(HaveOccurred())
			Expect(response.StatusCode).To(Equal(403))
		})

		It("revokes the master's token behind a session at its logout", func() {
			tokens := func() []string { return must(filepath.Glob(site.Config.TokenDir + "/*")) }
			others := tokens()
			user := anonymous.loggedIn("admin")
			own := slices.DeleteFunc(tokens(), func(path string) bool { return slices.Contains(others, path) })
			Expect(own).To(HaveLen(1))
			run := "{" + ping + `, "token": "` + strings.TrimSuffix(filepath.Base(own[0]), ".p") + `"}`
			Expect(anonymous.send("POST /run", run).Body).To(MatchJSON(pinged))
			Expect(user.send("POST /logout", "").Status).To(Equal(200))
			Expect(anonymous.send("POST /run", run).Status).To(Equal(401))
			Expect(admin.send("POST /", "{"+ping+"}").Body).To(MatchJSON(pinged))
		})

		It("hands out the master's tokens for /run", func() {
			token := anonymous.send("POST /token", "{"+asAdmin+"}").at("0:token")
			Expect(anonymous.send("POST /run", "{"+ping+`, "token": "`+token+`"}`).Body).To(MatchJSON(pinged))
		})

		DescribeTable("refuses a stranger", func(line, body string) { Expect(anonymous.send(line, body).Status).To(Equal(401)) },
			Entry("without a session", "POST /", "{"+ping+", "+asAdmin+"}"),
			Entry("without credentials", "POST /run", "{"+ping+"}"),
			Entry("with empty ones", "POST /run", "{"+ping+`, "token": "", "eauth": null, "username": "admin"}`),
			Entry("with a made-up token", "POST /run", "{"+ping+`, "token": "abcdef"}`),
			Entry("with a wrong password", "POST /run", `{"client": "runner", "fun": "test.arg", "eauth": "sharedsecret", "username": "admin", "password": "x"}`),
			Entry("logging in with one", "POST /login", `{"eauth": "sharedsecret", "username": "admin", "password": "x"}`),
			Entry("logging in from elsewhere", "POST /login", `{"eauth": "sharedsecret", "username": "remote", "password": "sesame"}`),
			Entry("running from elsewhere", "POST /run", "{"+ping+`, "eauth": "sharedsecret", "username": "remote", "password": "sesame"}`),
			Entry("at the events", "GET /events", ""),
			Entry("at the WebSocket", "GET /ws/abcdef", ""),
			Entry("at a hook", "POST /hook/x", "{}"),
			Entry("at the keys", "POST /keys", `{"mid": "intruder"}`),
			Entry("at the jobs", "GET /jobs", ""),
		)

		It("holds a user to external_auth", func() {
			viewer := anonymous.loggedIn("viewer")
			Expect(viewer.send("POST /", `{"client": "local", "tgt": "sim0", "fun": "test.ping", "timeout": 60}`).at("return:0:sim0")).To(Equal("sim0"))
			refused := []string{ping, ping + ", " + asAdmin, `"client": "runner", "fun": "test.arg"`, `"client": "wheel", "fun": "key.list_all"`}
			if site.Install == salttest.Go() {
				// The master decides, and Salt 3006.16 grants a compound command if it grants one part of it.
				refused = append(refused, `"client": "local", "tgt": "sim0", "fun": ["test.ping", "cmd.run"], "arg": [[], ["id"]]`)
			}
			for _, command := range refused {
				Expect(viewer.send("POST /", "{"+command+"}").Status).To(Equal(401), command)
			}
		})

		DescribeTable("explains a bad request", func(body string, status int, text string) {
			Expect(admin.send("POST /", body)).To(beRefused(status, text))
		},
			Entry("not JSON", "{", 400, "Invalid JSON"),
			Entry("not commands", "[1]", 400, "list of mappings"),
			Entry("an unknown client", `{"client": "x"}`, 400, "Invalid client"),
			Entry("a disabled client", `{"client": "wheel_async", "fun": "key.list_all"}`, 400, "netapi_enable_clients"),
			Entry("no target", `{"client": "local", "fun": "test.ping"}`, 400, "needs a tgt"),
			Entry("a bad target", `{"client": "local", "fun": "test.ping", "tgt": "(", "tgt_type": "pcre"}`, 400, "target"),
			Entry("a bad timeout", `{"client": "local", "fun": "test.ping", "tgt": "*", "timeout": "soon"}`, 400, "timeout"),
			Entry("too large", strings.Repeat(" ", 3000), 413, "2000 bytes"),
		)

		It("keeps no descriptors after jobs", func() {
			before := api.OpenFiles()
			for range 10 {
				admin.send("POST /", `[{"client": "local_async", "tgt": "sim0", "fun": "test.ping"}, {`+ping+"}]").at("return:0:jid")
			}
			Eventually(api.OpenFiles).Should(BeNumerically("<=", before))
		})

		It("serves Debian's pepper", func(ctx SpecContext) {
			if _, err := exec.LookPath("salt-pepper"); err != nil {
				Skip("Debian's salt-pepper is not installed")
			}
			pepper := exec.CommandContext(ctx, "salt-pepper", "-a", "sharedsecret", "-t", "60", "sim*", "test.ping")
			pepper.Env = append(os.Environ(), "HOME="+site.Dir, "SALTAPI_URL="+anonymous.base, "SALTAPI_USER=admin", "SALTAPI_PASS=sesame")
			pepper.Stderr = GinkgoWriter
			Expect(pepper.Output()).To(MatchJSON(pinged))
		})

		It("serves TLS under a prefix, with open hooks and static files, to the addresses allowed", func() {
			certificate := salttest.Certificate("127.0.0.1")
			site.Write("web/index.js", "script")
			_, address := site.StartAPI(fmt.Sprintf("ssl_crt: %s, root_prefix: /salt, webhook_disable_auth: true, static: %s/web", certificate, site.Dir))
			secure := &apiClient{base: "https://" + address + "/salt"}
			secure.Transport = &http.Transport{TLSClientConfig: must(transport.ClientTLS(value.NewMap("ca_certs", certificate)))}
			Expect(secure.loggedIn("admin").send("POST ", "{"+ping+"}").Body).To(MatchJSON(pinged))
			Expect(secure.send("POST /hook", "").Status).To(Equal(200))
			Expect(secure.send("GET /static/index.js", "").Body).To(Equal("script"))
			Expect(secure.send("GET /static/..%2fpki/master.pem", "").Status).To(Equal(404))
			_, address = site.StartAPI("disable_ssl: true, authorized_ips: [192.0.2.1]")
			Expect((&apiClient{base: "http://" + address}).send("GET /", "")).To(beRefused(403, "Bad IP"))
		})

		It("says when the master is down, and stops cleanly", func() {
			site.Stop(syscall.SIGKILL)
			Expect(admin.send("POST /", "{"+ping+"}")).To(beRefused(503, "master"))
			Expect(api.Stop(syscall.SIGTERM)).To(BeZero())
			Expect(api.Log()).NotTo(ContainSubstring("sesame"))
		})
	})
},
	Entry("beside our", salttest.Go),
	Entry("beside Salt's", realSalt, salttest.Real),
)
