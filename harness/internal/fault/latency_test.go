package fault_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("latency", func() {
	It("delays data in each direction", func(ctx SpecContext) {
		began := time.Now()
		Expect(Result(ctx, `{faults: {latency: {delay: 400ms}}, salt: {tgt: minion, fun: test.ping}}`)).To(HaveKeyWithValue("minion", true))
		Expect(time.Since(began)).To(BeNumerically(">=", 800*time.Millisecond))
	})

	It("refuses a master that the site lacks", func() {
		Expect(Problem(`{idle: 1s, faults: {latency: {delay: 1s, master: other}}}`)).To(MatchError(ContainSubstring("other")))
	})
})
