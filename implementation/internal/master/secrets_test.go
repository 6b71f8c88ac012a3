package master_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("Secrets", func() {
	const top = "base: {'*': [a]}"
	var keys fixture.GnuPG
	BeforeEach(func() { keys = fixture.NewGnuPG() })

	DescribeTable("reach a minion decrypted, or not at all", func(options, firstLine string) {
		pillarWith := func(secret string) *value.Map {
			r := start("gpg_keydir: "+keys.Dir+"\n"+options, "pillar/top.sls", top, "pillar/a.sls", firstLine+"\ndb: {passwords: ["+secret+"]}")
			return r.minion("web").pillar("{}")
		}
		Expect(pillarWith(keys.Quoted("hunter2"))).To(is("db: {passwords: [hunter2]}"))
		broken := pillarWith(fixture.NewGnuPG().Quoted("hunter2"))
		Expect(broken.At("_errors")).To(HaveLen(1))
		Expect(broken.String()).NotTo(ContainSubstring("PGP"))
	},
		Entry("by a file's first line", "", "#!jinja | yaml | gpg"),
		Entry("whatever gpg_decrypt_must_succeed says", "gpg_decrypt_must_succeed: False", "#!yaml|gpg"),
		Entry("by the renderer option", "renderer: jinja|yaml|gpg", ""),
		Entry("by decrypt_pillar", "decrypt_pillar: ['db|passwords': gpg, absent|key]\ndecrypt_pillar_delimiter: '|'", ""),
		Entry("by the ext_pillar source", "ext_pillar: [gpg: {}]\npillar_merge_lists: True", ""),
	)

	It("come from sdb, for options and for templates", func() {
		GinkgoT().Setenv("SALTGO_SPEC_ZONE", "east")
		file := fixture.Tree(fixture.TempDir(), "sdb.yaml", "api: {secret: "+keys.Quoted("hunter2")+"}") + "/sdb.yaml"
		r := start("gpg_keydir: "+keys.Dir+"\nosenv: {driver: env}\nvault: {driver: yaml, gpg: True, files: ["+file+"]}\nsharedsecret: sdb://vault/api:secret",
			"pillar/top.sls", top, "pillar/a.sls", "got: {{ [salt['sdb.get']('sdb://osenv/SALTGO_SPEC_ZONE'), salt['sdb.get']('sdb://vault/api:secret')] }}")
		Expect(r.cfg.SharedSecret).To(Equal("hunter2"))
		Expect(r.cfg.Unimplemented()).To(BeEmpty())
		Expect(r.minion("web").pillar("{}")).To(is("got: [east, hunter2]"))
	})
})
