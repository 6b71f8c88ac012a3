package own

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

func TestOwn(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Own")
}

// folderOf writes files, given as names and texts in turn.
func folderOf(files ...string) string {
	dir := GinkgoT().TempDir()
	for pair := range slices.Chunk(files, 2) {
		name := filepath.Join(dir, pair[0])
		Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(Succeed())
		Expect(os.WriteFile(name, []byte(pair[1]), 0o644)).To(Succeed())
	}
	return dir
}

func siteOf(files ...string) *Site {
	GinkgoHelper()
	s, err := Read(folderOf(files...))
	Expect(err).NotTo(HaveOccurred())
	return s
}

func data(text string) any {
	loaded, err := saltyaml.Load([]byte(text), "spec")
	Expect(err).NotTo(HaveOccurred())
	return loaded
}

var _ = Describe("A site", func() {
	It("has the options that Salt would gather", func() {
		s := siteOf("master", "timeout: 1\nnodegroups: {main: a}\ninclude: more/*", "more/x", "timeout: 3",
			"master.d/a.conf", "nodegroups: {a: a}\nreactor: [{a: ['salt://a']}]", "master.d/b.conf", "nodegroups: {b: b}\nreactor: [{b: ['salt://b']}]",
			"master.d/.hidden.conf", "{", "master.d/c.conf.dpkg-old", "{")
		Expect(s.Master.Options.At("timeout")).To(BeEquivalentTo(3))
		Expect(s.Master.Options.At("nodegroups")).To(Equal(data("{a: a, b: b}")))
		Expect(s.Master.Options.At("reactor")).To(HaveLen(2))
	})

	It("loses every option that the harness sets, and lists them", func() {
		var text string
		for _, option := range scenario.ReservedOptions {
			text += option + ": tcp\n"
		}
		s := siteOf("master", text+"log_level_logfile: info\nrest_cherrypy: {port: 1, thread_pool: 7}", "minion", text)
		for _, option := range scenario.ReservedOptions {
			Expect([]bool{s.Master.Options.Has(option), s.Minion.Options.Has(option)}).To(HaveEach(false), option)
		}
		Expect(s.Transport).To(Equal("tcp"))
		Expect(s.Master.Options.At("rest_cherrypy")).To(Equal(data("thread_pool: 7")))
		Expect(s.Master.Options.At("log_level_logfile")).To(Equal("info"))
		Expect(s.Summary()).To(ContainElements(ContainSubstring("the master's interface"), ContainSubstring("rest_cherrypy.port")))
	})

	It("finds its roots in its own folder, under any of the names that they have on its master", func() {
		s := siteOf("master", "file_roots: {base: [a, /etc/salt/b, /srv/c, 'formulas/*'], __env__: [envs/__env__]}",
			"a/1.sls", "", "b/2.sls", "", "srv/c/3.sls", "", "formulas/x/4.sls", "", "envs/dev/5.sls", "", "a/out/.saltsim", "", "a/out/6.sls", "")
		Expect(slices.Collect(maps.Keys(s.States))).To(ConsistOf("master/site/dir/a/1.sls", "master/site/dir/b/2.sls", "master/site/root/srv/c/3.sls",
			"master/site/dir/formulas/x/4.sls", "master/site/dir/envs/dev/5.sls"))
	})

	It("leaves out what needs a server, and says what is then incomplete", func() {
		s := siteOf("master", `
fileserver_backend: [gitfs, roots]
gitfs_remotes: ['https://me:hunter2@git.example.com/a.git', {'git@example.com:b.git': [{root: x}]}]
ext_pillar: [{vault: path=x}, {git: ['main ssh://example.com/p.git']}]
pillar_roots: {base: [pillar]}
used: {driver: consul}
unused: {driver: redis}
master_job_cache: mysql
mysql.pass: hunter3`, "pillar/a.sls", "a: {{ salt['sdb.get']('sdb://used/a') }}")
		Expect(s.Gaps).To(HaveExactElements(HaveField("States", true), HaveField("States", true), HaveField("Pillar", true), HaveField("Pillar", true),
			HaveField("Starves()", false), HaveField("Pillar", true), HaveField("Starves()", false)))
		Expect(s.Gaps).To(HaveEach(HaveField("String()", And(ContainSubstring("stand-ins/master"), Not(ContainSubstring("hunter"))))))
		Expect(saltyaml.Dump(s.Master.Options)).NotTo(MatchRegexp("example.com|vault|consul|master_job_cache"))
		Expect(s.Secrets).To(ConsistOf("hunter2", "hunter3"))
	})

	It("has no gap where a stand-in is given", func() {
		Expect(siteOf("master", "ext_pillar: [{vault: x}]", "stand-ins/master", "ext_pillar: null").Gaps).To(BeEmpty())
	})

	DescribeTable("is refused", func(why string, files ...string) {
		Expect(Read(folderOf(files...))).Error().To(MatchError(And(MatchRegexp(why), Not(ContainSubstring("hunter2")))))
	},
		Entry("with no master file", "neither a master file", "minion", ""),
		Entry("with a broken one", `master is not valid YAML: line \d`, "master", "password: hunter2\n  a: [b"),
		Entry("with a broken part", `master.d/a.conf must hold a mapping`, "master.d/a.conf", "words"),
		Entry("with a file that includes itself", "includes itself", "master", "include: master"),
		Entry("with a missing root", `file_roots: prod: gone \(.*\): no such file`, "master", "file_roots: {prod: [gone]}"),
		Entry("with roots that are no lists", "pillar_roots: base: expected a list", "master", "pillar_roots: {base: x}"),
		Entry("with a missing reaction", "reactor: gone.sls", "master", "reactor: [{a: [gone.sls]}]"),
		Entry("with a remote that is no repository", "x .* is not a git repository", "master", "{fileserver_backend: [git], gitfs_remotes: [x]}", "x/a", ""),
		Entry("with missing keys", "gpg_keydir: keys ", "master", "gpg_keydir: keys"),
		Entry("with a damaged key", `cannot read the key .*A\.key`, "master", "", "gpgkeys/private-keys-v1.d/A.key", "junk"),
	)
})

var _ = Describe("A site's minions", func() {
	DescribeTable("are read", func(text string) {
		roster, err := readGrainsFile(filepath.Join(folderOf("grains", text), "grains"))
		Expect(err).NotTo(HaveOccurred())
		Expect(roster.Members).To(Equal([]Member{{"a", value.NewMap("role", "db", "id", "a")}}))
		Expect(roster.Silent).To(Equal([]string{"b"}))
	},
		Entry("from YAML", "b: Minion did not return.\na:\n  role: db\n  saltversion: '3006.1'\n"),
		Entry("from JSON", "\ufeff"+`{"a": {"role": "db"}, "b": false}`),
		Entry("from JSON without --static", `{"a": {"role": "db"}}`+"\n"+`{"b": "Minion did not return"}`),
	)

	It("are read from the cache of any release", func() {
		packed := func(text string) string {
			bytes, err := value.Pack(data(text), value.Modern)
			Expect(err).NotTo(HaveOccurred())
			return string(bytes)
		}
		s := siteOf("master", "cachedir: c", "c/minions/old/data.p", packed("grains: {a: 1}"), "c/grains/new.p", packed("a: 2"), "c/minions/new/mine.p", "",
			"c/minions/torn/data.p", "\xc1")
		Expect(s.ReadRoster("")).To(And(HaveField("Members", HaveExactElements(HaveField("ID", "new"), HaveField("ID", "old"))), HaveField("Silent", []string{"torn"})))
	})

	// One in five is a db, at places that an even pick by id would always meet or always miss.
	var site Site
	for i := range 100 {
		role, id := map[bool]string{true: "db", false: "web"}[i%5 == 2], fmt.Sprintf("node%02d.example.com", i)
		site.Roster.Members = append(site.Roster.Members, Member{id, value.NewMap("id", id, "role", role)})
	}

	DescribeTable("are dealt in the site's proportions", func(n int) {
		dealt, ids := newDealer(site.Roster.Members).deal(n), map[string]bool{}
		for _, m := range dealt {
			ids[m.ID] = true
		}
		Expect(ids).To(HaveLen(n))
		Expect(dealt).To(HaveEach(HaveField("ID", MatchRegexp(`^node\d+\.example\.com$`))))
		Expect(slices.DeleteFunc(dealt, func(m Member) bool { return m.Grains.At("role") != "db" })).To(HaveLen(n / 5))
	}, Entry(nil, 5), Entry(nil, 20), Entry(nil, 100), Entry(nil, 250))
})
