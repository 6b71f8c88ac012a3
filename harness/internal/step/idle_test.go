package step_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("idle", func() {
	It("lets that much time go by", func(ctx SpecContext) {
		began := time.Now()
		Play(ctx, `idle: 300ms`)
		Expect(time.Since(began)).To(BeNumerically(">=", 300*time.Millisecond))
	})

	It("refuses a duration with no unit", func() {
		Expect(Problem(`idle: 5`)).To(MatchError(ContainSubstring("unit")))
	})
})
