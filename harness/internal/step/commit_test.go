package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("commit", func() {
	It("moves a branch and a tag, and gives the id", func(ctx SpecContext) {
		Play(ctx, `{node: git, commit: {branch: dev, tag: v1, files: {second: {text: two}}, remove: [first]}, keep: {ID: ""}}`)
		Expect(Result(ctx, `shell: git clone -q @URL(git)@ clone && cd clone && ls && git checkout -q v1 && ls && test "$(git rev-parse origin/dev)" = "$ID"`)).To(Equal("first\nsecond"))
	})

	It("needs a git node", func() {
		Expect(Problem(`commit: {}`)).To(MatchError(ContainSubstring("git node")))
	})
})
