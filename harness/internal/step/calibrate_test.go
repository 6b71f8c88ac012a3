package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("calibrate", func() {
	It("refuses a site that has not as many real minions as virtual ones", func() {
		Expect(Problem(`calibrate: {work: ping}`)).To(MatchError(ContainSubstring("one fleet of N")))
	})

	It("refuses unknown work", func() {
		Expect(Problem(`calibrate: {work: pong}`)).To(MatchError(ContainSubstring("pong")))
	})
})
