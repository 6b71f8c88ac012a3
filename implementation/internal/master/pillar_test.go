package master_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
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
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: fixture.YAMLMap("os: Debian"), Override: fixture.YAMLMap("tier: Arch")})).To(is("tier: Arch"))
		Expect(r.jobs.Minions(r.publish("tgt: 'os:Deb*', tgt_type: grain, fun: f"))).To(ConsistOf("web"))
		Expect(r.jobs.Minions(r.publish("tgt: 'tier:Arch', tgt_type: pillar, fun: f"))).To(ConsistOf("db"))
	})

	DescribeTable("is never incomplete without _errors", func(top, file, cause string) {
		r := start("pillar_safe_render_error: False", "pillar/top.sls", top)
		fixture.Tree(r.dir, "pillar/a.sls", file)
		got := r.minion("web").pillar("{}")
		Expect(got.Keys()).To(ConsistOf("_errors"))
		Expect(got.At("_errors")).To(ConsistOf(ContainSubstring(cause)))
	},
		Entry("for a renderer that saltgo lacks", top, "#!mako|yaml\na: 1", "'mako' is not available"),
		Entry("for a matcher that saltgo lacks", "base: {'%web': [match: range, a]}", "a: 1", `"range" is not available`),
		Entry("for one within a compound target", "base: {'db or R@%web': [a]}", "a: 1", `"range" is not available`),
	)

	It("comes from a Python file, a stack and a file tree", func() {
		dir := fixture.Files{"stack.cfg": "s.yml", "s.yml": "s: {{ pillar.a + 1 }}", "tree/hosts/web/t": "text"}.Written()
		r := start("ext_pillar: [stack: "+dir+"/stack.cfg, file_tree: {root_dir: "+dir+"/tree}]", "pillar/top.sls", top)
		fixture.Tree(r.dir, "pillar/a.sls", "#!py\ndef run(): return {'a': 1}")
		Expect(r.minion("web").pillar("{}")).To(is("{a: 1, s: 2, t: text}"))
	})

	It("has _errors if the source that a minion demands is not allowed", func() {
		request := protocol.PillarRequest{Grains: value.NewMap(), Ext: fixture.YAMLMap("libvirt: _")}
		r := start("")
		Expect(must(r.minion("web").Pillar(r.ctx, request)).At("_errors")).To(ConsistOf(ContainSubstring("on_demand_ext_pillar")))
	})

	It("keeps a source on demand out of the data for targeting", func() {
		r := start("on_demand_ext_pillar: [cmd_yaml]\norder_masters: True")
		Expect(r.minion("web").Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), Ext: fixture.YAMLMap(`cmd_yaml: "echo 'tier: db'"`)})).To(is("tier: db"))
		Expect(r.jobs.Minions(r.publish("tgt: 'tier:db', tgt_type: pillar, fun: f"))).To(BeEmpty())
	})

	DescribeTable("follows a symlink only into the roots or an allowed folder", func(sls string) {
		for options, allowed := range map[string]bool{
			"": false,
			"fileserver_symlink_roots: [$dir/private]":                   true,
			"pillar_roots: {base: [$dir/pillar], other: [$dir/private]}": true,
		} {
			r := start(options, "pillar/top.sls", "base: {'*': ['"+sls+"']}", "private/secret.sls", "password: hunter2",
				"pillar/template.sls", "{% include 'file.sls' ignore missing %}")
			Expect(os.Symlink("../private/secret.sls", r.dir+"/pillar/file.sls")).To(Succeed())
			Expect(os.Symlink("../private", r.dir+"/pillar/folder")).To(Succeed())
			if got := r.minion("web").pillar("{}"); allowed {
				Expect(got).To(is("password: hunter2"), options)
			} else {
				Expect(got.Keys()).To(ConsistOf("_errors"))
			}
		}
	}, EntryDescription("%s"), Entry(nil, "file"), Entry(nil, "folder.secret"), Entry(nil, "folder.*"), Entry(nil, "template"))

	It("comes from pillar_cache until a refresh, unless it has errors", func() {
		r := start("pillar_cache: True", "pillar/top.sls", top, "pillar/a.sls", "{{")
		web := r.minion("web")
		Expect(web.pillar("{}").Keys()).To(ConsistOf("_errors"))
		fixture.Tree(r.dir, "pillar/a.sls", "v: 1")
		Expect(web.pillar("{}")).To(is("v: 1"))
		fixture.Tree(r.dir, "pillar/a.sls", "v: 2")
		Expect(web.Pillar(r.ctx, protocol.PillarRequest{Grains: value.NewMap(), Override: fixture.YAMLMap("o: 1")})).To(is("{v: 1, o: 1}"))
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
