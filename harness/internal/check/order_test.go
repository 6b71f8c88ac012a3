package check_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("order", "they ended in order", "event b ended 0s before event a", func(sound bool) result.Check {
	s := checking("idle: 1s", "order: [{event: a}, {event: b}, {step: s}]")
	for _, tag := range either(sound, []string{"a", "a", "b"}, []string{"a", "b", "a"}) {
		s.add(record.Entry{Event: &record.Event{Tag: tag}})
	}
	return s.end("s").verdict("c")
})

var _ = DescribeTable("The order of states", func(first, second string, verdict result.Verdict, message string) {
	const state = `"cmd_|-%s_|-x_|-run": {"result": true, "start_time": %q, "duration": 500.5}`
	s := checking("salt: {tgt: web, fun: state.apply}", "order: [{state: a, in: s}, {state: b, in: s}]")
	Expect(s.gave("s", 0, fmt.Sprintf(`{"web": {`+state+`, `+state+`}}`, "a", first, "b", second)).verdict("c")).To(says(verdict, message))
},
	Entry(nil, "10:00:00.100000", "10:00:01.000000", result.Pass, "in order"),
	Entry(nil, "10:00:02.000000", "10:00:01.000000", result.Fail, "ended 1s before"),
	Entry(nil, "23:59:59.000000", "00:00:01.000000", result.Pass, "in order"),
	Entry(nil, "10:00:00.000000", "", result.Inconclusive, "does not say when b"),
)

var _ = It("finds no order in what never happened", func() {
	Expect(checking("idle: 1s", "order: [{event: a}, {step: s}]").end("s").verdict("c")).To(says(result.Inconclusive, "there was no event a"))
})
