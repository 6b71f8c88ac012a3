package master_test

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/site"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

var _ = Describe("Pillar", func() {
	const top = "base: {'*': [a]}"

	It("teaches the master grains and pillar for targeting, but not a minion's overrides", func() {
		r := start("", "pillar/top.sls", top, "pillar/a.sls", "tier: {{ salt['grains.get']('os') }}")
		web := r.minion("web")
		web.pillar("{os: Debian}")
		r.minion("db").pillar("{os: Arch}")
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: yamlMap("os: Debian"), Override: yamlMap("tier: Arch")})).To(is("tier: Arch"))
		Expect(r.jobs.Minions(r.publish("tgt: 'os:Deb*', tgt_type: grain, fun: f"))).To(ConsistOf("web"))
		Expect(r.jobs.Minions(r.publish("tgt: 'tier:Arch', tgt_type: pillar, fun: f"))).To(ConsistOf("db"))
	})

	It("comes from pillar_cache until a refresh, unless it has errors", func() {
		r := start("pillar_cache: True", "pillar/top.sls", top, "pillar/a.sls", "{{")
		web := r.minion("web")
		Expect(web.pillar("{}").Keys()).To(ConsistOf("_errors"))
		tree(r.dir, "pillar/a.sls", "v: 1")
		Expect(web.pillar("{}")).To(is("v: 1"))
		tree(r.dir, "pillar/a.sls", "v: 2")
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), Override: yamlMap("o: 1")})).To(is("{v: 1, o: 1}"))
		Expect(web.pillar("{}")).To(is("v: 1"))
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), CleanCache: true})).To(is("v: 2"))
	})

	It("reads the mine through saltutil.runner, but not itself without end", func() {
		r := start("", "pillar/top.sls", "base: {web: [a], db: [b]}",
			"pillar/a.sls", "ips: {{ salt.saltutil.runner('mine.get', tgt='*', fun='ip') | json }}",
			"pillar/b.sls", "{% do salt.saltutil.runner('pillar.show_pillar', ['db']) %}done: true")
		db := r.minion("db")
		db.ask("_mine", "data: {ip: 1}")
		Expect(r.minion("web").pillar("{}")).To(is("ips: {db: 1}"))
		Expect(db.pillar("{}")).To(is("done: true"))
	})

	It("takes in commands and Python sources, and reports one that fails", func() {
		r := start(`ext_pillar: [cmd_json: "echo '{\"n\": 1}'", mine: {step: 2}]`, "cache/extmods/pillar/mine.py", `
def ext_pillar(minion_id, pillar, step):
    return {"n": pillar["n"] + step, minion_id: __grains__["os"]}
`)
		web := r.minion("web")
		Expect(web.pillar("{os: Arch}")).To(is("{n: 3, web: Arch}"))
		Expect(web.pillar("{}").At("_errors")).To(ConsistOf(ContainSubstring("ext_pillar mine")))
	})
})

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
		tree(repo, files...)
		git("add", "-A")
		git("commit", "-m", "change")
	}
	overHTTP := func() *httptest.Server {
		server := httptest.NewServer(&cgi.Handler{
			Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + repo, "GIT_HTTP_EXPORT_ALL=1"},
		})
		DeferCleanup(server.Close)
		return server
	}
	BeforeEach(func() {
		var err error
		if program, err = exec.LookPath("git"); err != nil {
			Skip("git is needed to make a repository")
		}
		repo = tree(tempDir(), "states/a.sls", "one", "pillar/top.sls", "{{ saltenv }}: {'*': [p]}", "pillar/p.sls", "from: master")
		Expect(os.Symlink(tree(tempDir(), "secret", "secret")+"/secret", repo+"/states/out")).To(Succeed())
		git("init", "-b", "master")
		commit()
		git("tag", "-a", "v1", "-m", "v1")
		git("checkout", "-b", "team/dev")
		commit("states/a.sls", "two", "pillar/p.sls", "from: dev")
		git("checkout", "master")
	})

	DescribeTable("serves branches and tags as environments, and follows them", func(address func() string) {
		r := start("fileserver_backend: [roots, gitfs]\ngitfs_root: states\ngitfs_remotes: ['"+address()+"': [mountpoint: 'salt://app']]", "salt/local", "")
		web := r.minion("web")
		read := func(env string) any {
			return at(web.ask("_serve_file", "{path: app/a.sls, loc: 0, saltenv: "+env+"}"), "data")
		}
		Expect(web.ask("_file_envs", "{}")).To(is("[base, team_dev, v1]"))
		Expect(web.ask("_file_list", "saltenv: base")).To(is("[app/a.sls, local]"))
		Expect(web.ask("_file_hash", "{saltenv: base, path: app/out}")).To(Equal(""))
		Expect([]any{read("base"), read("team_dev"), read("v1")}).To(is("[one, two, one]"))

		By("seeing what another process fetches")
		commit("states/a.sls", "three")
		git("branch", "-D", "team/dev")
		other := must(site.Open(r.cfg))
		defer other.Close()
		Expect(other.UpdateFiles(r.ctx)).To(Succeed())
		Expect([]any{read("base"), read("team_dev"), read("v1")}).To(is("[three, '', one]"))
	},
		Entry("from a folder", func() string { return "file://" + repo }),
		Entry("over HTTP", func() string { return overHTTP().URL + "/.git" }),
	)

	It("gives pillar by environment, and keeps it when the remote goes away", func() {
		server := overHTTP()
		r := start("git_pillar_root: pillar\next_pillar: [git: ['master " + server.URL + "/.git', 'team/dev " + server.URL + "/.git': [env: dev]]]")
		web := r.minion("web")
		Expect(web.pillar("{}")).To(is("from: dev"))
		server.Close()
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), PillarEnv: "base"})).To(is("from: master"))
	})

	It("reports a pillar remote that never answered, without its password", func() {
		server := overHTTP()
		server.Close()
		r := start("ext_pillar: [git: ['master http://ann:hunter2@" + server.Listener.Addr().String() + "/.git']]")
		Expect(r.minion("web").pillar("{}").At("_errors")).To(ConsistOf(And(ContainSubstring("cannot update"), Not(ContainSubstring("hunter2")))))
	})
})
