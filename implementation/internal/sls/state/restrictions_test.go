package state_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = salttest.OnBoth("A restriction", func(install func() salttest.Install) {
	DescribeTable("stops a state", func(option, state string) {
		m := salttest.NewMachine(install(), "")
		m.Write("salt/source", "text")
		m.Write("etc/minion.d/restriction.conf", option)
		m.Write("salt/s.sls", "@/made: {"+state+"}")
		_, status := m.Call("state.apply", "s")
		Expect(status).NotTo(BeZero())
		Expect(m.Path("made")).NotTo(BeAnExistingFile())

		m.Write("etc/minion.d/restriction.conf", "")
		m.Call("state.apply", "s")
		Expect(m.Path("made")).To(BeAnExistingFile())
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
