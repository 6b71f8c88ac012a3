package master_test

import (
	"fmt"
	"os"
	"regexp"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = DescribeTable("saltgo takes over from Salt and hands back", Label("real-salt"), func(transport string) {
	salt := salttest.Real()
	site := salttest.NewMaster(salt, "timeout: 60\ntransport: "+transport)
	site.SkipWithoutTransport()
	if transport == "zeromq" {
		site.Write("master.d/pools.conf", "") // over ZeroMQ, Salt 3008 does not start without its worker pools
	}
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
		site.Restart(syscall.SIGTERM, install, web, db)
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
}, Entry("over ZeroMQ", "zeromq"), Entry("over TCP", "tcp"), Entry("over WebSocket", "ws"))

// Real Salt needs psycopg2 and python-ldap for this.
var _ = It("saltgo takes over a site with gpg pillar, LDAP logins and a job cache in PostgreSQL, and hands it back", Label("real-salt"), func() {
	salt := salttest.Real()
	keys, directory, db := fixture.NewGnuPG(), salttest.StartSlapd(), salttest.StartPostgres()
	site := salttest.NewMaster(salt, directory.Options()+db.Options()+`timeout: 60
master_job_cache: pgjsonb
event_return: pgjsonb
external_auth: {ldap: {admins%: [match.pillar], bob: [test.ping]}}
gpg_keydir: `+keys.Dir)
	site.Write("master.d/pools.conf", "")
	site.Write("pillar/top.sls", "base: {'*': [db]}")
	site.Write("pillar/db.sls", "#!yaml|gpg\npassword: "+keys.Quoted("hunter2"))
	site.Start()
	web := site.AddMinion(salt, "web", "random_reauth_delay: 1").Start()
	// Salt 3008 masks what pillar.get returns.
	as := func(user, password string) salttest.Result {
		return site.Run("salt", "-a", "ldap", "--username", user, "--password", password, "--show-jid", "web", "match.pillar", "password:hunter2")
	}
	var jids []string
	work := func() {
		GinkgoHelper()
		site.Run("salt", "web", "saltutil.refresh_pillar", "wait=True")
		output := as("ann", "ann-secret").Stdout
		Expect(output).To(HaveSuffix("web:\n    True\n"))
		Expect(as("ann", "wrong").Stdout).NotTo(ContainSubstring("web:"))
		Expect(as("bob", "bob-secret").Stdout).NotTo(ContainSubstring("web:"))
		jid := regexp.MustCompile(`\d{20}`).FindString(output)
		Eventually(db.Query).WithArguments(fmt.Sprintf(`SELECT load->>'user', return FROM jids JOIN salt_returns USING (jid), salt_events
			WHERE jid = '%s' AND tag = 'salt/job/%[1]s/ret/web'`, jid)).Should(ConsistOf(`ann|true`))
		jids = append(jids, jid)
		for _, jid := range jids {
			Expect(site.Run("salt-run", "--out=json", "jobs.lookup_jid", jid).Stdout).To(MatchJSON(`{"web": true}`))
		}
	}
	work()
	for _, next := range []salttest.Install{salttest.Go(), salt} {
		site.Restart(syscall.SIGTERM, next, web)
		work()
	}
})
