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

	It("sends a form, in which a list repeats its key", func(ctx SpecContext) {
		Expect(Result(ctx, `http: {path: /, form: {client: runner, fun: test.arg, arg: [a, b]}}`)).To(HaveKeyWithValue("return", ConsistOf(HaveKeyWithValue("args", ConsistOf("a", "b")))))
	})

	It("sends text and headers as they are", func(ctx SpecContext) {
		Play(ctx, `{name: as-yaml, http: {path: /, text: '[{client: runner, fun: test.arg}]', headers: {content-type: application/x-yaml}}}`, `result: {step: as-yaml, status: 200}`)
	})
})
