package main_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("salt-run on a site in git", Ordered, ContinueOnFailure, func() {
	var site *salttest.Master
	var repo string

	git := func(args ...string) {
		GinkgoHelper()
		command := exec.Command("git", append([]string{"-C", repo, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
		command.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		output, err := command.CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	commit := func(name, content string) {
		GinkgoHelper()
		Expect(os.WriteFile(filepath.Join(repo, name), []byte(content), 0o600)).To(Succeed())
		git("add", "-A")
		git("commit", "-m", "change")
	}
	run := func(line string) salttest.Result { return site.Run("salt-run", words(line+" --out=json")...) }
	onMinion := func(line string) string { return site.Run("salt", words("--out=json web1 "+line)...).Stdout }

	BeforeAll(func() {
		if _, err := exec.LookPath("git"); err != nil {
			Skip("git is needed to make a repository")
		}
		repo = GinkgoT().TempDir()
		git("init", "-b", "master")
		commit("top.sls", "base: {'*': [p]}")
		commit("p.sls", "v: 1")
		site = salttest.NewMaster(salttest.Go(), "timeout: 60\nloop_interval: 3600\ngitfs_update_interval: 3600\ngit_pillar_update_interval: 3600\n"+
			"pillar_cache: True\nfileserver_backend: [roots, gitfs]\nlog_granular_levels: {salt: debug}\n"+
			"gitfs_remotes: ['file://"+repo+"']\next_pillar: [git: ['master file://"+repo+"': [name: secrets]]]")
		site.Start().AddMinion(salttest.Go(), "web1", "").Start()
	})

	It("has been warned that log_granular_levels has no effect", func() {
		Expect(site.Log()).To(MatchRegexp("not implemented.*log_granular_levels"))
	})

	It("fetches files, which the master serves at once", func() {
		Expect(onMinion("cp.list_states")).To(MatchJSON(`{"web1": ["p", "top"]}`))
		commit("q.sls", "")
		Expect(run("fileserver.update backend=git remotes=file://" + repo)).To(Equal(printed("true\n")))
		Expect(onMinion("cp.list_states")).To(MatchJSON(`{"web1": ["p", "q", "top"]}`))
		Expect(run("fileserver.update remotes=other").Status).To(Equal(1))
	})

	It("fetches pillar, which minions get once pillar_cache is cleared", func() {
		remote := `{"master file://` + repo + `": `
		commit("p.sls", "v: 2")
		Expect(run("git_pillar.update branch=master repo=file://" + repo).Stdout).To(MatchJSON(remote + "true}"))
		Expect(run("git_pillar.update repo=secrets").Stdout).To(MatchJSON(remote + "null}"))
		Expect(run("git_pillar.update branch=other").Status).To(Equal(1))
		Expect(onMinion("pillar.items")).To(MatchJSON(`{"web1": {"v": 1}}`))
		Expect(run("pillar.clear_pillar_cache web* pillarenv=base")).To(Equal(printed("{}\n")))
		Expect(onMinion("pillar.items")).To(MatchJSON(`{"web1": {"v": 2}}`))
	})

	It("offers runners to the pillar that it shows", func() {
		site.Write("pillar/top.sls", "base: {'*': [asks]}")
		site.Write("pillar/asks.sls", "asked: {{ salt.saltutil.runner('test.sleep', s_time=0) }}")
		Expect(run("pillar.show_pillar web1").Stdout).To(ContainSubstring(`"asked": true`))
	})

	It("discards its copies, which the master fetches again", func() {
		commit("r.sls", "")
		Expect(run("fileserver.clear_cache roots").Stdout).To(MatchJSON(`"No cache was cleared"`))
		Expect(run("fileserver.clear_cache").Stdout).To(ContainSubstring("successfully cleared"))
		Expect(onMinion("cp.list_states")).To(ContainSubstring(`"r"`))
	})

	It("fails when a remote does", func() {
		Expect(os.RemoveAll(repo + "/.git")).To(Succeed())
		Expect(run("fileserver.update").Status).To(Equal(1))
		Expect(run("git_pillar.update")).To(And(HaveField("Stdout", ContainSubstring("false")), HaveField("Status", 1)))
	})
})
