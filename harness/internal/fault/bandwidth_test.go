package fault_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("bandwidth", func() {
	It("holds a large return back", func(ctx SpecContext) {
		began := time.Now()
		Play(ctx, `{name: thin, faults: {bandwidth: {rate: 100KB}}, flood: {returns: 1, size: 100KB}}`, `progress: {step: thin}`)
		Expect(time.Since(began)).To(BeNumerically(">=", 900*time.Millisecond))
	})
})
