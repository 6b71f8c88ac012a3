package check_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const oneStep = "steps: [{name: s, salt: {tgt: '*', fun: f.f}}]\n"

var _ = Describe("no-errors", func() {
	dbFails := func(s *story, failure string) *story {
		return s.begin("s").publish("1", "web", "db").answer("1", "web", "").answer("1", "db", failure).gave("s", 1, `{"web": true, "db": "oops"}`)
	}

	DescribeTable("takes a failure for expected only if a passing check speaks of it", func(condition string, verdict result.Verdict) {
		s := newStory(oneStep + "checks: [{result: {step: s, " + condition + "}}]")
		Expect(dbFails(s, "oops").verdict("no-errors").Verdict).To(Equal(verdict))
	},
		Entry(nil, "status: 1", result.Pass),
		Entry(nil, "status: 2", result.Fail),
		Entry(nil, "equals: {web: true, db: oops}", result.Pass),
		Entry(nil, "matches: {db: 'oo*'}", result.Pass),
		Entry(nil, "matches: {web: true}", result.Fail),
		Entry(nil, "matches: {db: '*'}", result.Fail),
		Entry(nil, "avoids: {db: true}", result.Fail),
	)

	DescribeTable("lets a fault explain only its own kind of error on its own minion", func(node, failure string, verdict result.Verdict) {
		s := newStory(oneStep).cut(record.Drops, node)
		Expect(dbFails(s, failure).heal().verdict("no-errors").Verdict).To(Equal(verdict))
	},
		Entry(nil, "db", "Message timed out", result.Pass),
		Entry(nil, "db", "'f.f' is not available.", result.Fail),
		Entry(nil, "web", "Message timed out", result.Fail),
	)

	DescribeTable("lets a fault explain only its own minion's silence", func(node string, verdict result.Verdict) {
		s := newStory(oneStep).cut(record.Holds, node).begin("s").gave("s", 1, `{"web": true, "db": "Minion did not return. [No response]"}`)
		Expect(s.heal().verdict("no-errors").Verdict).To(Equal(verdict))
	}, Entry(nil, "db", result.Pass), Entry(nil, "web", result.Fail))

	It("does not let a step that may fail cover an earlier step's job", func() {
		s := newStory("steps: [{name: a, salt: {tgt: '*', fun: f.f, async: true}}, {name: b, may-fail: true, idle: 1s}]")
		s.begin("a").gave("a", 0, `{"jid": "1"}`).begin("b").publish("1", "db").answer("1", "db", "oops").end("b")
		Expect(s.verdict("no-errors")).To(says(result.Fail, "step a: `f.f` on db: oops"))
	})

	It("fails on a scheduled job", func() {
		Expect(newStory("").answer("1", "db", "oops").verdict("no-errors")).To(says(result.Fail, "`f.f` on db: oops"))
	})
})

var _ = Describe("states", func() {
	const run = `{"db": {"file_|-motd_|-/etc/motd_|-managed": {"result": RESULT, "comment": "said so", "changes": CHANGES}}}`
	DescribeTable("judges a state", func(options, outcome, changes string, verdict result.Verdict, message string) {
		s := newStory(oneStep + "checks: [{name: c, states: {step: s" + options + "}}]")
		s.begin("s").gave("s", 0, strings.NewReplacer("RESULT", outcome, "CHANGES", changes).Replace(run))
		Expect(s.verdict("c")).To(says(verdict, message))
	},
		Entry("that changed", "", "true", `{"diff": "x"}`, result.Pass, "no failed state"),
		Entry("that failed", "", "false", "{}", result.Fail, "on db, failed state motd (file.managed): said so"),
		Entry("that may fail", ", except: ['mo*']", "false", "{}", result.Pass, "but those listed"),
		Entry("that failed beside one that may", ", except: [other]", "false", "{}", result.Fail, "motd"),
		Entry("that should not have changed", ", unchanged: true", "true", `{"diff": "x"}`, result.Fail, "motd (file.managed) has changes"),
		Entry("that a dry run would change", ", unchanged: true", "null", "{}", result.Fail, "has changes"),
	)
})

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
		s.add(record.Entry{Mention: &record.Mention{Check: "c", Pattern: "of the old text"}})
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
