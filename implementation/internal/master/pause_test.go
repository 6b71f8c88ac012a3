package master_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = It("A state run waits where it is paused, and ends where it is told to", func() {
	site := salttest.NewMaster(salttest.Go(), "timeout: 60")
	site.Write("salt/app.sls", "gate: {cmd.run: [name: 'until [ -e "+site.Dir+"/open ]; do sleep 0.05; done']}\n"+
		"{% for name in 'abc' %}\n{{ name }}: {file.touch: [name: "+site.Dir+"/{{ name }}]}\n{% endfor %}")
	site.Start().AddMinion(salttest.Go(), "web", "").Start()
	jid := regexp.MustCompile(`\d{20}`).FindString(site.Run("salt", "--async", "web", "state.apply", "app").Stdout)
	Expect(site.Run("salt", "web", "state.pause", jid, "b").Status).To(BeZero())
	Expect(site.Run("salt", "web", "state.soft_kill", jid, "c").Status).To(BeZero())
	site.Write("open", "")
	Eventually(site.Dir + "/a").Should(BeAnExistingFile())
	Consistently(site.Dir+"/b", "300ms").ShouldNot(BeAnExistingFile())
	site.Run("salt", "web", "state.resume", jid, "b")
	Eventually(func() string { return site.Run("salt-run", "jobs.lookup_jid", jid).Stdout }).Should(ContainSubstring("Succeeded: 3"))
	Expect(site.Dir + "/c").NotTo(BeAnExistingFile())
})
