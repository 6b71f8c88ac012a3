package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("load", func() {
	It("refuses a workload with two operations of one name", func() {
		Expect(Problem(`load: {duration: 1s, operations: [{name: a, minion: mine}, {name: a, minion: event}]}`)).To(MatchError(ContainSubstring("a")))
	})

	It("refuses a rate with no unit", func() {
		Expect(Problem(`load: {duration: 1s, operations: [{name: a, minion: mine, rate: 5}]}`)).To(MatchError(ContainSubstring("rate")))
	})
})
