package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("http", func() {
	It("gives the status, and can leave the token out", func(ctx SpecContext) {
		Play(ctx, `{name: no-token, http: {path: /jobs, method: GET, token: false}}`, `result: {step: no-token, status: 401}`)
	})

	It("refuses a path with no slash", func() {
		Expect(Problem(`http: {path: jobs}`)).To(MatchError(ContainSubstring("/")))
	})
})
