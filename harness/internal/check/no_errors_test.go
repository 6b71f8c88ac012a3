package check_test

import (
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
