package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("events", "1 event", "0 events", func(sound bool) result.Check {
	s := checking("idle: 1s", "events: {tag: 'a/*', during: s, exactly: 1}")
	return s.add(record.Entry{Event: &record.Event{Tag: either(sound, "a/b", "b/a")}}).end("s").verdict("c")
})

var _ = DescribeTable("Events for each minion", func(each string, events []record.Event, verdict result.Verdict, message string) {
	s := checking("idle: 1s", "events: {tag: 'a/*', each: "+each+", exactly: 1}")
	for _, event := range events {
		s.add(record.Entry{Event: &event})
	}
	Expect(s.end("s").verdict("c")).To(says(verdict, message))
},
	Entry("by tag or by sender", "'*'", []record.Event{{Tag: "a/web"}, {Tag: "a/b", Sender: "db"}}, result.Pass, "2 minions"),
	Entry("are not a total", "'*'", []record.Event{{Tag: "a/web"}, {Tag: "a/web"}}, result.Fail, "0 of db"),
	Entry("need a minion", "other", nil, result.Inconclusive, "no minion"),
)
