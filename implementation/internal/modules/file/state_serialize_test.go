package file_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

var _ = Describe("merge_if_exists", func() {
	merge := func(format, before, dataset string) (salttest.Outcome, string) {
		GinkgoHelper()
		m := salttest.NewMachine(salttest.Go(), "")
		m.Write("app", before)
		sls := "app: {file.serialize: [name: @/app, serializer: " + format + ", merge_if_exists: true, dataset: " + dataset + "]}"
		first, after := m.Apply(sls)["app"], m.Read("app")
		Expect(m.Apply(sls)["app"].Changes).To(MatchJSON("{}"))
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
