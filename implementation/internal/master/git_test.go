package master_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/saltsim/saltsim/implementation/internal/files/mastertrees"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// serveTCP hands each connection on a loopback port to handle, and returns the address.
func serveTCP(handle func(*net.TCPConn)) string {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	DeferCleanup(listener.Close)
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// serveSSH runs an SSH server that lets in the default key of a new home folder, which knows the server's.
func serveSSH(run func(ssh.Channel)) (address string) {
	key := salttest.Key().PEM()
	signer := must(ssh.ParsePrivateKey(key))
	settings := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), signer.PublicKey().Marshal()) {
			return nil, os.ErrPermission
		}
		return &ssh.Permissions{}, nil
	}}
	settings.AddHostKey(signer)
	address = serveTCP(func(conn *net.TCPConn) {
		_, channels, requests, err := ssh.NewServerConn(conn, settings)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offer := range channels {
			if session, asked, err := offer.Accept(); err == nil && (<-asked).Reply(true, nil) == nil {
				run(session)
				_, _ = session.SendRequest("exit-status", false, make([]byte, 4)) // the client may have gone
				session.Close()
			}
		}
	})
	home := fixture.Tree(fixture.TempDir(), ".ssh/id_rsa", string(key), ".ssh/known_hosts", knownhosts.Line([]string{address}, signer.PublicKey()))
	GinkgoT().Setenv("HOME", home)
	GinkgoT().Setenv("SSH_AUTH_SOCK", "")
	return address
}

var _ = Describe("Git", func() {
	var repo, program string
	git := func(args ...string) {
		GinkgoHelper()
		command := exec.Command(program, append([]string{"-C", repo, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
		command.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := command.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	commit := func(files ...string) {
		fixture.Tree(repo, files...)
		git("add", "-A")
		git("commit", "-m", "change")
	}
	backend := func() http.Handler {
		return &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo, "GIT_HTTP_EXPORT_ALL=1"}}
	}
	overHTTP := func() *httptest.Server {
		server := httptest.NewServer(backend())
		DeferCleanup(server.Close)
		return server
	}
	overHTTPS := func() string {
		files := backend()
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if user, password, _ := request.BasicAuth(); user != "ann" || password != "hunter2" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			files.ServeHTTP(w, request)
		}))
		DeferCleanup(server.Close)
		return server.URL + "/.git"
	}
	overGit := func() string {
		arguments := []string{program, "daemon", "--inetd", "--export-all", "--log-destination=none", "--base-path=" + repo}
		return "git://" + serveTCP(func(conn *net.TCPConn) {
			if socket, err := conn.File(); err == nil {
				defer socket.Close()
				_ = (&exec.Cmd{Path: arguments[0], Args: arguments, Stdin: socket, Stdout: socket}).Run() // the fetch shows a failure
			}
		}) + "/.git"
	}
	BeforeEach(func() {
		var err error
		if program, err = exec.LookPath("git"); err != nil {
			Skip("git is needed to make a repository")
		}
		repo = fixture.Tree(fixture.TempDir(), "states/a.sls", "one", "pillar/top.sls", "{{ saltenv }}: {'*': [p]}", "pillar/p.sls", "from: master")
		Expect(os.Symlink(fixture.Tree(fixture.TempDir(), "secret", "secret")+"/secret", repo+"/states/out")).To(Succeed())
		git("init", "-b", "master")
		commit()
		git("tag", "-a", "v1", "-m", "v1")
		git("checkout", "-b", "team/dev")
		commit("states/a.sls", "two", "pillar/p.sls", "from: dev")
		git("checkout", "master")
	})

	DescribeTable("serves branches and tags as environments, and follows them", func(address func() string) {
		r := start("gitfs_user: ann\ngitfs_password: hunter2\ngitfs_insecure_auth: True\ngitfs_ssl_verify: False\n"+
			"fileserver_backend: [roots, gitfs]\ngitfs_root: states\ngitfs_remotes: ['"+address()+"': [mountpoint: 'salt://app']]", "salt/local", "")
		web := r.minion("web")
		read := func(env string) any {
			return at(web.ask("_serve_file", "{path: app/a.sls, loc: 0, saltenv: "+env+"}"), "data")
		}
		Expect(web.ask("_file_envs", "{}")).To(is("[base, team/dev, v1]"))
		Expect(web.ask("_file_list", "saltenv: base")).To(is("[app/a.sls, local]"))
		Expect(web.ask("_file_hash", "{saltenv: base, path: app/out}")).To(Equal(""))
		Expect([]any{read("base"), read("team/dev"), read("v1")}).To(is("[one, two, one]"))

		By("seeing what another process fetches")
		commit("states/a.sls", "three")
		git("branch", "-D", "team/dev")
		other := must(mastertrees.Open(r.cfg))
		defer other.Close()
		Expect(other.UpdateFiles(r.ctx)).To(Succeed())
		Expect([]any{read("base"), read("team/dev"), read("v1")}).To(is("[three, '', one]"))
	},
		Entry("from a folder", func() string { return "file://" + repo }),
		Entry("over HTTP", func() string { return overHTTP().URL + "/.git" }),
		Entry("over HTTPS, with a password", overHTTPS),
		Entry("over git's own protocol", overGit),
		Entry("over SSH, with the account's own key", func() string {
			return "git+ssh://git@" + serveSSH(func(session ssh.Channel) {
				command := exec.Command(program, "upload-pack", repo)
				input := must(command.StdinPipe())
				command.Stdout = session
				go func() {
					defer input.Close()
					_, _ = io.Copy(input, session) // the fetch shows a failure
				}()
				_ = command.Run()
			}) + "/repo"
		}),
		Entry("from a server that demands multi_ack", func() string {
			files := backend()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				body, _ := io.ReadAll(request.Body)
				if request.Body = io.NopCloser(bytes.NewReader(body)); len(body) > 0 && !bytes.Contains(body, []byte("multi_ack")) {
					http.Error(w, "Clients must support multi-ack.", http.StatusBadRequest)
					return
				}
				files.ServeHTTP(w, request)
			}))
			DeferCleanup(server.Close)
			return server.URL + "/.git"
		}),
	)

	It("serves a commit by its id, and what refspecs name", func() {
		first := strings.TrimSpace(string(must(os.ReadFile(repo + "/.git/refs/heads/master"))))
		commit("states/a.sls", "three", "pillar/p.sls", "from: later")
		git("update-ref", "refs/pull/7/head", "team/dev")
		web := start("fileserver_backend: [gitfs]\ngitfs_base: '" + first[:9] + "'\ngitfs_remotes: ['file://" + repo + "']\n" +
			"gitfs_refspecs: ['+refs/heads/master:refs/remotes/origin/master', '+refs/pull/*/head:refs/remotes/origin/pr/*']\n" +
			"git_pillar_root: pillar\next_pillar: [git: ['" + first + " file://" + repo + "': [env: base]]]").minion("web")
		read := func(env string) any {
			return at(web.ask("_serve_file", "{path: states/a.sls, loc: 0, saltenv: "+env+"}"), "data")
		}
		Expect([]any{read("base"), read("master"), read("pr/7"), read("team/dev")}).To(is("[one, three, two, '']"))
		Expect(web.pillar("{}")).To(is("from: master"))
	})

	It("starts each fetch at the configured address, wherever the last was redirected", func() {
		var place atomic.Value
		place.Store("/first")
		files := backend()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if rest, moved := strings.CutPrefix(request.URL.RequestURI(), "/moving"); moved {
				http.Redirect(w, request, place.Load().(string)+rest, http.StatusFound)
			} else {
				http.StripPrefix(place.Load().(string), files).ServeHTTP(w, request)
			}
		}))
		defer server.Close()
		r := start("fileserver_backend: [gitfs]\ngitfs_remotes: ['" + server.URL + "/moving/.git']")
		fetcher := must(mastertrees.Open(r.cfg))
		defer fetcher.Close()
		Expect(fetcher.UpdateFiles(r.ctx)).To(Succeed())
		place.Store("/second")
		Expect(fetcher.UpdateFiles(r.ctx)).To(Succeed())
	})

	DescribeTable("gets no pillar over HTTPS", func(settings, cause string) {
		r := start("git_pillar_user: ann\next_pillar: [git: ['master " + overHTTPS() + "': [" + settings + "]]]")
		Expect(r.minion("web").pillar("{}").At("_errors")).To(ConsistOf(ContainSubstring(cause)))
	},
		Entry("from a server with an unknown certificate", "password: hunter2", "certificate"),
		Entry("with the wrong password", "password: other, ssl_verify: False", "authentication required"),
	)

	It("reports a pillar whose top file is a link out of the repository", func() {
		Expect(os.Symlink(fixture.Tree(fixture.TempDir(), "top.sls", "base: {'*': [pillar.p]}")+"/top.sls", repo+"/top.sls")).To(Succeed())
		commit()
		Expect(start("ext_pillar: [git: ['master file://" + repo + "']]").minion("web").pillar("{}").Keys()).To(ConsistOf("_errors"))
	})

	It("lets a pillar template read salt:// files from every back end", func() {
		commit("in-git", "b")
		r := start("fileserver_backend: [roots, gitfs]\ngitfs_remotes: ['file://"+repo+"']", "salt/local", "a",
			"pillar/top.sls", "base: {'*': [p]}",
			"pillar/p.sls", "read: {{ salt['cp.get_file_str']('salt://local') }}{{ salt['cp.get_file_str']('salt://in-git') }}")
		Expect(r.minion("web").pillar("{}")).To(is("read: ab"))
	})

	It("gives pillar by environment, and keeps it when the remote goes away", func() {
		server := overHTTP()
		r := start("git_pillar_root: pillar\next_pillar: [git: ['master " + server.URL + "/.git', 'team/dev " + server.URL + "/.git': [env: dev]]]")
		web := r.minion("web")
		Expect(web.pillar("{}")).To(is("from: dev"))
		server.Close()
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), PillarEnv: "base"})).To(is("from: master"))
	})

	DescribeTable("reports a pillar remote that never answered, without its credentials", func(credentials string) {
		server := overHTTP()
		server.Close()
		r := start("ext_pillar: [git: ['master " + strings.Replace(server.URL, "//", "//"+credentials+"@", 1) + "/.git']]")
		Expect(r.minion("web").pillar("{}").At("_errors")).To(ConsistOf(And(ContainSubstring("cannot update"), Not(ContainSubstring("hunter2")))))
	}, Entry("a password", "ann:hunter2"), Entry("a token as the user", "hunter2:x-oauth-basic"))

	It("keeps the password of a malformed URL out of the error", func() {
		Expect(mastertrees.Open(fixture.MasterConfig("ext_pillar: [git: ['master https://ann:hunter2%@127.0.0.1/a']]"))).Error().
			To(MatchError(And(ContainSubstring("not a git URL"), Not(ContainSubstring("hunter2")))))
	})
})
