package states_test

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = onBoth("A restriction", func(install func() salttest.Install) {
	DescribeTable("stops a state", func(option, state string) {
		m := newMachine(install(), "")
		m.write("salt/source", "text")
		m.write("etc/minion.d/restriction.conf", option)
		m.write("salt/s.sls", "@/made: {"+state+"}")
		_, status := m.call("state.apply", "s")
		Expect(status).NotTo(BeZero())
		Expect(m.path("made")).NotTo(BeAnExistingFile())

		m.write("etc/minion.d/restriction.conf", "")
		m.call("state.apply", "s")
		Expect(m.path("made")).To(BeAnExistingFile())
	},
		EntryDescription("%s: %s"),
		Entry(nil, "disable_states: [cmd]", "cmd.run: [name: touch @/made]"),
		Entry(nil, "disable_states: [file]", "file.directory: []"),
		Entry(nil, "disable_modules: [cmdmod]", "cmd.run: [name: touch @/made]"),
		Entry(nil, "disable_modules: [cmdmod]", "file.touch: [unless: 'false']"),
		Entry(nil, "disable_modules: [file]", "file.managed: [contents: x]"),
		Entry(nil, "disable_modules: [cp]", "file.managed: [source: 'salt://source']"),
		Entry(nil, "whitelist_modules: [state, config, saltutil, test]", "file.touch: []"),
	)
})

var _ = DescribeTable("A command's line stays out of the log", func(sls string) {
	m := newMachine(salttest.Go(), "")
	m.write("salt/s.sls", sls)
	m.write("etc/minion.d/log.conf", "log_level: debug")
	var log bytes.Buffer
	command := m.saltCall("state.apply", "s")
	command.Stderr = &log
	Expect(command.Run()).NotTo(Succeed())
	Expect(log.String()).To(And(ContainSubstring("[ERROR"), Not(ContainSubstring("hunter2"))))
},
	Entry("as a name", "login: {cmd.run: [name: false --password=hunter2]}"),
	Entry("as an ID, which another state requires", "false hunter2: cmd.run\nnext: {test.nop: [require: [cmd: false hunter2]]}"),
	Entry("as the ID of a listener", "a: test.succeed_with_changes\nfalse hunter2: {cmd.wait: [listen: [test: a]]}"),
	Entry("in a variable", "a: {cmd.run: [name: PASSWORD=hunter2 false]}"),
	Entry("after a timeout", "a: {cmd.run: [name: 'sleep 9; echo hunter2', timeout: 0.1]}"),
	Entry("from a slot", "a: {cmd.run: [name: '__slot__:salt:test.echo(\"false hunter2\")']}"),
	Entry("through module.run", "a: {module.run: [cmd.run: [cmd: /no/such hunter2]]}"),
	Entry("in a guard that cannot run", "a: {test.nop: [unless: [{fun: cmd.run, args: [/no/such hunter2]}]]}"),
)

var _ = Describe("merge_if_exists", func() {
	merge := func(format, before, dataset string) (outcome, string) {
		GinkgoHelper()
		m := newMachine(salttest.Go(), "")
		m.write("app", before)
		sls := "app: {file.serialize: [name: @/app, serializer: " + format + ", merge_if_exists: true, dataset: " + dataset + "]}"
		first, after := m.apply(sls)["app"], m.read("app")
		Expect(m.apply(sls)["app"].Changes).To(MatchJSON("{}"))
		return first, after
	}

	DescribeTable("keeps what it was not given", func(format, before, want string) {
		first, after := merge(format, before, "{z: 1}")
		Expect(first.Result).To(BeTrue(), first.Comment)
		Expect(after).To(Equal(want))
	},
		Entry("octal numbers", "yaml", "a: [0644, -010, 0, '0644', 089]", "a:\n- 420\n- -8\n- 0\n- '0644'\n- 089\nz: 1\n"),
		Entry("dates", "yaml", "a: 2024-01-15\nb: 2024-01-15 10:00:00.123456789 +2\nc: '2024-01-15'\nd: {2020-02-02: x}",
			"a: 2024-01-15\nb: 2024-01-15 10:00:00.123456789 +2\nc: '2024-01-15'\nd:\n  2020-02-02: x\nz: 1\n"),
		Entry("long numbers", "yaml", "a: 123456789012345678901234\nb: 3.14159265358979323846", "a: 123456789012345678901234\nb: 3.14159265358979323846\nz: 1\n"),
		Entry("tagged collections", "yaml", "a: !!set {x}\nb: !!omap [k: 1]", "a: !!set\n  x: null\nb: !!omap\n- k: 1\nz: 1\n"),
		Entry("JSON", "json", `{"a": [-12345678901234567890123, 0.12345678901234567890, 1.5, "\ud800", {}]}`,
			"{\n  \"a\": [\n    -12345678901234567890123,\n    0.12345678901234567890,\n    1.5,\n    \"\\ud800\",\n    {}\n  ],\n  \"z\": 1\n}\n"),
	)

	It("shows the old form of a value that it replaces", func() {
		first, _ := merge("yaml", "when: 2024-01-15", "{when: never}")
		Expect(first.Changes).To(MatchJSON(`{"diff": {"when": {"old": "2024-01-15", "new": "never"}}}`))
	})

	DescribeTable("leaves a file alone that it would damage", func(format, before, dataset string) {
		first, after := merge(format, before, dataset)
		Expect(first.Result).To(BeFalse())
		Expect(after).To(Equal(before))
	},
		Entry("with a list", "yaml", "a: 1", "[2]"), Entry("in another encoding", "json", "{\"a\": \"\xe9\"}", "{z: 1}"),
	)
})
