package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = DescribeTable("returns-complete", func(verdict result.Verdict, message string, tell func(*story)) {
	s := newStory("")
	tell(s)
	Expect(s.verdict("returns-complete")).To(says(verdict, message))
},
	Entry("excuses the minion that a fault cuts off", result.Pass, "1 missing with an excuse", func(s *story) {
		s.cut(record.Drops, "db").publish("1", "web", "db").answer("1", "web", "").heal()
	}),
	Entry("does not excuse another", result.Fail, "job 1 from web", func(s *story) {
		s.cut(record.Drops, "db").publish("1", "web", "db").heal()
	}),
	Entry("does not excuse a job after the fault", result.Fail, "job 1 from db", func(s *story) {
		s.cut(record.Drops, "db").heal().publish("1", "db")
	}),
	Entry("does not excuse a loss on a slow link", result.Fail, "job 1 from db", func(s *story) {
		s.cut(record.Slows, "db").publish("1", "db").heal()
	}),
	Entry("wants a job that had started to survive a short outage", result.Fail, "job 1 from db", func(s *story) {
		s.publish("1", "db").pass(1, 0).cut(record.Drops, "db").pass(9, 0).heal()
	}),
	Entry("excuses it if the outage outlasts the retries", result.Skip, "1 missing with an excuse", func(s *story) {
		s.publish("1", "db").pass(1, 0).cut(record.Drops, "db").pass(10, 0).heal()
	}),
	Entry("joins outages between which no retry fits", result.Skip, "1 missing with an excuse", func(s *story) {
		s.publish("1", "db").pass(1, 0).cut(record.Drops, "db").pass(6, 0).heal().pass(1, 0).cut(record.Drops, "db").pass(6, 0).heal()
	}),
	Entry("excuses a job that may not have arrived yet", result.Skip, "1 missing with an excuse", func(s *story) {
		s.publish("1", "db").cut(record.Drops, "db").heal()
	}),
	Entry("excuses the jobs of a minion that is killed", result.Skip, "1 missing with an excuse", func(s *story) {
		s.publish("1", "db").pass(1, 0).cut(record.Ends, "db").heal()
	}),
	Entry("excuses only the jobs of an early try", result.Fail, "job 2 from db", func(s *story) {
		s.publish("1", "db").publish("2", "db").add(record.Entry{Excuse: &record.Excuse{Effect: record.EarlyTry, Jobs: []string{"1"}}})
	}),
	Entry("takes a copy after a broken connection for one sent again", result.Pass, "1 that Salt sent again", func(s *story) {
		s.publish("1", "db").answer("1", "db", "").cut(record.Drops, "db").heal().answer("1", "db", "")
	}),
	Entry("takes a copy from a minion that the fault spared for a doubled one", result.Fail, "more than once: job 1 from web", func(s *story) {
		s.cut(record.Drops, "db").publish("1", "web").answer("1", "web", "").answer("1", "web", "").heal()
	}),
	Entry("takes late copies on an overloaded master for ones sent again", result.Pass, "1 that Salt sent again", func(s *story) {
		s.publish("1", "db").pass(8, 1).answer("1", "db", "").answer("1", "db", "")
	}),
	Entry("takes early copies there for doubled ones", result.Fail, "more than once", func(s *story) {
		s.publish("1", "db").pass(3, 1).answer("1", "db", "").answer("1", "db", "")
	}),
	Entry("takes a late copy that nothing explains for a doubled one", result.Fail, "more than once", func(s *story) {
		s.publish("1", "db").answer("1", "db", "").pass(8, 0).answer("1", "db", "")
	}),
	Entry("cannot tell late copies that come together on an idle master", result.Inconclusive, "late enough to have been sent again", func(s *story) {
		s.publish("1", "db").pass(8, 0).answer("1", "db", "").answer("1", "db", "")
	}),
)
