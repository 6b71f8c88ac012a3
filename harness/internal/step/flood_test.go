package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("flood", func() {
	It("puts that many returns on the bus", func(ctx SpecContext) {
		Play(ctx, `{name: flood, flood: {returns: 9, size: 1KB}}`, `events: {tag: 'salt/job/*/ret/sim-*', during: flood, exactly: 9}`)
	})

	It("refuses more failures than returns", func() {
		Expect(Problem(`flood: {returns: 2, failing: 3}`)).To(MatchError(ContainSubstring("failing")))
	})
})
