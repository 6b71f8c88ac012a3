package check_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

func expense(returns int, cpu time.Duration, answers int) record.Expense {
	return record.Expense{Requests: map[string]int{"_return": returns}, CPU: cpu, Outcome: map[string]int{"answers": answers}}
}

func calibrated(in string, real, virtual record.Expense) result.Check {
	return checking("idle: 1s", "alike: {step: s, in: "+in+"}").
		add(record.Entry{Calibration: &record.Calibration{Step: "s", Minions: 10, Real: real, Virtual: virtual}}).end("s").verdict("c")
}

var _ = bothWays("alike", "virtual ones 27 (-10%)", "virtual ones 10 (-67%)", func(sound bool) result.Check {
	return calibrated("requests", expense(30, time.Second, 10), expense(either(sound, 27, 10), time.Second, 10))
})

var _ = DescribeTable("A calibration", func(in string, real, virtual record.Expense, verdict result.Verdict, message string) {
	Expect(calibrated(in, real, virtual)).To(says(verdict, message))
},
	Entry(nil, "cpu", expense(1, 2*time.Second, 1), expense(1, 1700*time.Millisecond, 1), result.Pass, "(-15%)"),
	Entry(nil, "cpu", expense(1, 2*time.Second, 1), expense(1, 1200*time.Millisecond, 1), result.Fail, "(-40%)"),
	Entry(nil, "cpu", expense(1, 0, 1), expense(1, time.Second, 1), result.Fail, "1 s on virtual"),
	Entry(nil, "cpu", expense(1, 90*time.Millisecond, 1), expense(1, 30*time.Millisecond, 1), result.Skip, "too little"),
	Entry(nil, "outcome", expense(1, 0, 0), expense(1, 0, 10), result.Fail, "real minions had answers: 0; virtual ones had answers: 10"),
	Entry(nil, "outcome", expense(0, 0, 0), expense(0, 0, 0), result.Inconclusive, "no request of a real minion"),
)
