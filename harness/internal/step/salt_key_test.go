package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("salt-key", func() {
	It("gives the tool's JSON", func(ctx SpecContext) {
		Expect(Result(ctx, `salt-key: [--list, accepted]`)).To(HaveKeyWithValue("minions", ContainElements("minion", "sim-00004")))
	})
})
