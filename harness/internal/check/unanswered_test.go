package check_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("A check that the record cannot answer", func() {
	DescribeTable("is inconclusive once it has changed", func(before, old, changed string) {
		s := newStory(oneStep + "checks: [{name: c, " + before + "}]").begin("s").publish("1")
		s.gave("s", 0, `{"db": true}`)
		s.Header.Source = strings.Replace(s.Header.Source, old, changed, 1)
		Expect(s.verdict("c").Verdict).To(Equal(result.Inconclusive))
	},
		Entry("in its pattern", "events: {tag: '*', where: {a: 1}, at-most: 0}", "a: 1", "a: 2"),
		Entry("in the tag that its pattern is for", "events: {tag: x, where: {a: 1}, at-most: 0}", "tag: x", "tag: '*'"),
		Entry("to have a pattern", "events: {tag: x, at-most: 0}", "tag: x", "tag: x, where: {a: 1}"),
	)

	It("is inconclusive if the log was searched for another text", func() {
		s := newStory("checks: [{name: c, log-lacks: {node: master, text: new}}]")
		s.add(record.Entry{LogMatches: &record.LogMatches{Check: "c", Pattern: "of the old text"}})
		Expect(s.verdict("c")).To(says(result.Inconclusive, "not searched for this text"))
	})

	marked := func(check string, operations int, process func(mark int) record.Process) *story {
		s := newStory("steps: [{name: s, repeat: 2, shell: x}]\nchecks: [{name: c, " + check + "}]").begin("s")
		for i := range 3 {
			s.sample(record.Sample{Purpose: record.Mark, Step: "s", Done: i * operations / 2}, process(i))
		}
		return s.end("s")
	}
	steady := func(int) record.Process { return record.Process{PSS: 100, Descriptors: 9} }
	const memory, leak = "no-growth: {node: master, of: memory, per: s, limit: 1}", "no-fd-leak: {node: master, per: s}"

	It("passes what was measured", func() {
		Expect(marked(memory, 10, steady).verdict("c").Verdict).To(Equal(result.Pass))
		Expect(marked(leak, 10, steady).verdict("c").Verdict).To(Equal(result.Pass))
	})
	It("is inconclusive for memory that could not be read", func() {
		unread := func(int) record.Process { return record.Process{MemoryUnread: true} }
		Expect(marked(memory, 10, unread).verdict("c")).To(says(result.Inconclusive, "could not be read"))
	})
	It("is inconclusive for a measure that was not taken", func() {
		Expect(marked(strings.Replace(memory, "memory", "disk", 1), 10, steady).verdict("c")).To(says(result.Inconclusive, "does not have the disk"))
	})
	It("is inconclusive over a step that stalled", func() {
		s := marked(memory, 10, steady).add(record.Entry{Stall: &record.Stall{Step: "s", Done: 3, Want: 10}})
		Expect(s.verdict("c")).To(says(result.Inconclusive, "stalled at 3 of 10"))
	})
	It("is inconclusive for a leak test that is too short", func() {
		Expect(marked(leak, 4, steady).verdict("c")).To(says(result.Inconclusive, "too few"))
		leaking := func(mark int) record.Process { return record.Process{Descriptors: 9 + 2*mark} }
		Expect(marked(leak, 10, leaking).verdict("c")).To(says(result.Inconclusive, "too few"))
	})
})
