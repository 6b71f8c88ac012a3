package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/sitediff"
)

var _ = Describe("saltsim diff", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	// diff returns the report, and all that was published.
	diff := func(code int, args ...string) (report sitediff.Report, published string) {
		GinkgoHelper()
		published = w.published(w.run(code, append([]string{"diff", "--grains", "grains.yaml"}, args...)...))
		text, err := os.ReadFile(filepath.Join(w.dir, "saltsim-out", "diff.json"))
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Unmarshal(text, &report)).To(Succeed())
		return report, published
	}
	found := func(report sitediff.Report, id string) (sentences []string) {
		for _, d := range report.Minions[slices.IndexFunc(report.Minions, func(m sitediff.Minion) bool { return m.ID == id })].Differences {
			sentences = append(sentences, d.Sentence())
		}
		return sentences
	}

	It("finds nothing but noise between two copies of a site, and can compile each minion", func() {
		noisy := []string{"pillar/web.sls", "web: {login: " + oldPassword + ", drawn: '{{ None | strftime('%S.%f') }}'}"}
		report, _ := diff(0, "--site", w.site("old", noisy...), "--site", w.site("new", noisy...))
		Expect(report).To(And(HaveField("Minions", HaveLen(6)), HaveField("Compiled", 2), HaveField("Notes", ContainElement(ContainSubstring("--each")))))
		w.write("grains.yaml", "{db1: {role: db}, db2: {role: db}}")
		report, _ = diff(0, "--site", "old", "--site", "new", "--each")
		Expect(report).To(And(HaveField("Compiled", 2), HaveField("Notes", BeEmpty())))
	})

	It("reports each change of a revision once for those who share it, hides secrets, and lets them be accepted", func() {
		w.site("old")
		w.site("new", "pillar/web.sls", "web: {login: "+newPassword+", size: 3}",
			"salt/top.sls", "base: {'web*': [web], web4*: [canary]}\nprod: {'role:db': [{match: grain}, db]}", "salt/canary.sls", "'<b>sing</b>': test.nop",
			"salt/web.sls", "second: test.nop\nfirst: test.nop\n/etc/web.conf: {file.managed: [{source: 'salt://web.conf'}, {template: jinja}, {mode: '0600'}]}",
			"salt/web.conf", "# {{ name }} of {{ grains.id }}, {{ None | strftime('%H:%M:%S.%f') }}\nport 8080\nlogin {{ pillar.web.login }}\n",
			"prod/db.sls", "store: test.fail_without_changes")
		report, published := diff(1, "--site", "old", "--site", "new")
		web := []string{
			"state `file: /etc/web.conf` is changed", "file `/etc/web.conf` is changed", "pillar key `web:login` is changed", "pillar key `web:size` is added",
			"the order of the states has changed",
		}
		Expect(found(report, "web2.example.com")).To(Equal(web))
		Expect(found(report, "web4.example.com")).To(ConsistOf(append(web, "top-file match `base: canary` is added", "state `test: <b>sing</b>` is added")))
		Expect(found(report, "db6.example.com")).To(Equal([]string{"`test: store` now fails in a dry run", "state `test: store` is changed"}))
		Expect(report.Groups).To(HaveExactElements(HaveField("Trait", "role db"), HaveField("Minions", HaveLen(1)), HaveField("Minions", HaveLen(3))))
		Expect(report.Groups[2].Differences[1].Diff).To(MatchRegexp(
			`^@@ .*\n # /etc/web.conf of web1.example.com, \[varies\]\n-port 80\n-login \[pillar \d\]\n\+port 8080\n\+login \[pillar \d\]\n$`))
		Expect(published).NotTo(Or(ContainSubstring(oldPassword), ContainSubstring(newPassword)))
		Expect(os.ReadFile(filepath.Join(w.dir, "saltsim-out", "report.html"))).To(And(ContainSubstring("&lt;b&gt;sing"), Not(ContainSubstring("<b>sing"))))

		Expect(os.Rename(filepath.Join(w.dir, "saltsim-out", "accept-draft.yaml"), filepath.Join(w.dir, "accepted.yaml"))).To(Succeed())
		report, _ = diff(0, "--site", "old", "--site", "new", "--accept", "accepted.yaml")
		Expect(report.Headline).To(ContainSubstring("but what is accepted"))
	})

	It("leads with the minions that another Salt breaks", func() {
		w.site("etc", "salt/web.sls", "a: {test.nop: [{name: {{ salt['status.uptime']() | length }} }]}",
			"prod/db.sls", "store: {cmd.run: [{name: 'true'}]}")
		lacking := w.salt("lacking", `[ "$1" = -c ] && mkdir -p "$2/minion.d" && printf 'disable_states: [cmd]\ndisable_modules: [status]\n' >"$2/minion.d/less.conf"`)
		report, _ := diff(1, "--site", "etc", "--target", "go", "--target", lacking)
		Expect(found(report, "db5.example.com")).To(HaveExactElements(HavePrefix("`cmd.run` is not in ")))
		Expect(found(report, "web1.example.com")).To(HaveExactElements("the highstate no longer compiles", HavePrefix("`status.uptime` is not in ")))
		Expect(report.Headline).To(HavePrefix("6 of 6 minions no longer compile: `status.uptime` is not in "))
	})

	It("is inconclusive about what it could not compare", func() {
		lacks := []string{"master.d/git.conf", "ext_pillar: [{git: ['main https://example.com/p.git']}]", "pillar/web.sls", "login: " + oldPassword + ": {"}
		report, published := diff(3, "--site", w.site("old", lacks...), "--site", w.site("new", lacks...))
		Expect(report.Master.Gaps).To(HaveExactElements(HaveField("Detail", ContainSubstring("the pillar is incomplete"))))
		Expect(report.Headline).To(HavePrefix("4 of 6 minions, all with role web, could not be compared in full: the pillar: it compiles on neither side"))
		Expect(published).NotTo(ContainSubstring(oldPassword))
	})

	DescribeTable("refuses", func(why string, args ...string) {
		w.site("etc", "master.d/cache.conf", "cachedir: none")
		w.write("accepted.yaml", "format: 1\naccepted: [{kind: files, subject: a}]")
		_, stderr := w.run(2, append([]string{"diff", "--site", "etc"}, args...)...)
		Expect(stderr).To(ContainSubstring(why))
	},
		Entry("one side", "give --target twice, or --site twice"),
		Entry("a site with no known minion", "as --grains", "--site", "etc"),
		Entry("a mistake among the accepted", `accepted.yaml:2: unknown kind "files"`, "--site", "etc", "--accept", "accepted.yaml"),
	)
})
