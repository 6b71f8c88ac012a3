package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("read", func() {
	It("gives JSON as values, and fails on a missing file", func(ctx SpecContext) {
		Play(ctx, `put: {read.json: {text: '[1]'}}`)
		Expect(Result(ctx, `read: read.json`)).To(ConsistOf(1.0))
		Play(ctx, `{name: unread, read: nothing}`, `result: {step: unread, status: 1}`)
	})

	It("stays in the folder", func() {
		Expect(Problem(`read: ../x`)).To(MatchError(ContainSubstring("inside the host")))
		Expect(Problem(`read: /etc/passwd`)).To(MatchError(ContainSubstring("inside the host")))
	})
})
