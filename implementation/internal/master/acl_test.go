package master_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("An ACL", func() {
	const login = "{eauth: auto, username: ann, password: x}"

	DescribeTable("sends a job only to the minions that it was checked against", func(target, want string) {
		r := start("external_auth: {auto: {ann: [{'web*': [cmd.run]}]}}")
		r.minion("web")
		r.minion("db")
		r.clear("{cmd: publish, fun: cmd.run, kwargs: " + login + ", " + target + "}")
		Expect(r.event("/publish").At("tgt")).To(is(want))
	},
		Entry("for a regular expression, which another engine may read otherwise", "tgt_type: pcre, tgt: w.*", "[web]"),
		Entry("for a compound target", "tgt_type: compound, tgt: not db", "[web]"),
		Entry("which a glob ensures by itself", "tgt: w*", "w*"),
	)

	DescribeTable("is not deceived by a list that Salt's minions read otherwise", func(target any) {
		r := start("external_auth: {auto: {ann: [{'web*': [cmd.run]}]}}\norder_masters: True\ntransport: tcp")
		r.minion("web")
		r.minion("db")
		load := fixture.YAMLMap("{cmd: publish, tgt_type: list, fun: cmd.run, kwargs: " + login + "}")
		load.Set("tgt", target)
		Expect(at(r.send(wire.ClearRequest(load)), "load", "jid")).To(BeNil())
		Expect(r.jobs.List()).To(BeEmpty())
	}, Entry("as a mapping", value.NewMap("db", ",web,")), Entry("as bytes", []byte("db,web,")))

	It("judges arguments as minions will read them, bytes as text", func() {
		r := start("external_auth: {auto: {ann: [{'*': [{cmd.run: {kwargs: {runas: nobody}}}]}]}}\ntransport: tcp")
		r.minion("web")
		refusal := func(last string) any {
			load := fixture.YAMLMap("{cmd: publish, tgt: web, fun: cmd.run, kwargs: " + login + "}")
			load.Set("arg", []any{"id", "runas=nobody", []byte(last)})
			return at(r.send(wire.ClearRequest(load)), "error", "name")
		}
		Expect(refusal("cwd=/")).To(BeNil())
		Expect(refusal("runas=root")).To(Equal("AuthorizationError"))
	})

	DescribeTable("binds whoever used sudo", func(options, user, want string) {
		r := start("publisher_acl: {ann: [test.ping]}\n" + options)
		r.minion("web")
		for _, command := range []string{"cmd: publish, tgt: web, fun: cmd.run", "cmd: wheel, fun: key.list_all"} {
			Expect(at(r.clear("{key: $key, user: "+user+", "+command+"}"), "error") != nil).To(Equal(want != "everything"), command)
		}
		Expect(at(r.clear("{key: $key, user: "+user+", cmd: publish, tgt: web, fun: test.ping}"), "error") != nil).To(Equal(want == "nothing"))
	},
		EntryDescription("%q: %s may run %s"),
		Entry(nil, "sudo_acl: True", "sudo_ann", "test.ping"), Entry(nil, "sudo_acl: True", "sudo_bob", "nothing"),
		Entry(nil, "sudo_acl: True", "root", "everything"), Entry(nil, "sudo_acl: False", "sudo_ann", "everything"),
	)

	It("puts little of a stranger's refused job on the bus", func() {
		r := start("")
		load := fixture.YAMLMap("{cmd: publish, jid: j, tgt: web}")
		load.Set("fun", strings.Repeat("x", 1<<16))
		load.Set("arg", []any{strings.Repeat("x", 1<<16)})
		r.send(wire.ClearRequest(load))
		event := r.event("salt/job/j/error")
		Expect(at(event, "error", "name")).To(Equal("AuthenticationError"))
		Expect(len(event.String())).To(BeNumerically("<", 2000))
	})
})
