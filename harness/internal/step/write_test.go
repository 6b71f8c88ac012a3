package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("write", func() {
	It("puts a file into the master's tree", func(ctx SpecContext) {
		Play(ctx, `write: {salt/motd: {text: hello}}`)
		Expect(Result(ctx, `salt-call: {node: minion, fun: cp.get_file_str, arg: ['salt://motd']}`)).To(Equal("hello"))
	})

	It("refuses a path outside the trees", func() {
		Expect(Problem(`write: {etc/master: {text: x}}`)).To(MatchError(ContainSubstring("etc/master")))
	})
})
