package master_test

import (
	"os"
	"regexp"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = DescribeTable("saltgo takes over from Salt and hands back", Label("real-salt"), func(transport string) {
	salt := salttest.Real()
	site := salttest.NewMaster(salt, "timeout: 60\ntransport: "+transport)
	site.Write("pillar/top.sls", "base: {'*': [who]}")
	site.Write("pillar/who.sls", "who: {{ grains.id }}")
	site.Write("salt/top.sls", "base: {'G@role:web': [motd]}")
	site.Write("salt/motd.sls", site.Dir+"/motd: {file.managed: [source: salt://motd, template: jinja]}")
	site.Write("salt/motd", "I am {{ pillar.who }}")
	// Salt makes its own key, so that saltgo meets its layout.
	Expect(os.Remove(site.Dir + "/pki/master.pem")).To(Succeed())
	Expect(os.Remove(site.Dir + "/pki/master.pub")).To(Succeed())
	site.Start()
	web := site.AddMinion(salt, "web", "grains: {role: web}\nrandom_reauth_delay: 1").Start()
	db := site.AddMinion(salt, "db", "random_reauth_delay: 1").Start()
	echo := func(word string) (jid string) {
		output := site.Run("salt", "--show-jid", "*", "test.echo", word).Stdout
		Expect(output).To(And(ContainSubstring("web:\n    "+word), ContainSubstring("db:\n    "+word)))
		return regexp.MustCompile(`\d{20}`).FindString(output)
	}
	swap := func(install salttest.Install) {
		site.Stop(syscall.SIGTERM)
		site.Install = install
		site.Start()
		web.Await()
		db.Await()
	}
	lookUp := func(jid string) string { return site.Run("salt-run", "--out=json", "jobs.lookup_jid", jid).Stdout }
	old := echo("old")

	swap(salttest.Go())
	Expect(site.Run("salt", "--preview-target", "-G", "role:web").Stdout).To(Equal("- web\n"), "cached grains carry over")
	Expect(site.Run("salt", "web", "state.apply").Stdout).To(ContainSubstring("Succeeded: 1"))
	Expect(os.ReadFile(site.Dir + "/motd")).To(HavePrefix("I am web"))
	Expect(lookUp(old)).To(MatchJSON(`{"web": "old", "db": "old"}`))
	Expect(salt.Run("", "salt", "-c", site.Dir, "web", "test.ping").Stdout).To(Equal("web:\n    True\n"))
	ours := echo("ours")
	Expect(site.Run("salt-run", "jobs.export").Status).To(BeZero())

	swap(salt)
	echo("again")
	Expect(lookUp(ours)).To(MatchJSON(`{"web": "ours", "db": "ours"}`))
}, Entry("over ZeroMQ", "zeromq"), Entry("over TCP", "tcp"))
