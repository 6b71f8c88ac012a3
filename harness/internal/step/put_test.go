package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("put", func() {
	It("writes on one host only", func(ctx SpecContext) {
		Play(ctx, `{node: minion, put: {a/b: {text: here}}}`)
		Expect(Result(ctx, `{node: minion, read: a/b}`)).To(Equal("here"))
		Expect(Result(ctx, `measure: {of: files, folder: a}`)).To(BeZero())
	})

	It("changes what a web server serves, which logs each request", func(ctx SpecContext) {
		Play(ctx, `{node: http, put: {later: {text: new}}}`)
		Expect(Result(ctx, `salt-call: {node: minion, fun: cp.get_url, arg: ['@URL(http)@/later', null]}`)).To(Equal("new"))
		Play(ctx, `{name: asked, node: http, wait: {log: '^GET /later$'}}`, `progress: {step: asked}`)
	})

	It("fills in the address of a master", func(ctx SpecContext) {
		Expect(Result(ctx, `shell: grep -cx 'interface. @ADDRESS(master)@' @ROOT@/etc/master`)).To(Equal(1.0))
	})

	It("refuses the address of what is no helper, or no master", func() {
		Expect(Problem(`put: {x: {text: '@ADDRESS(http)@'}}`)).To(MatchError(ContainSubstring("master")))
		Expect(Problem(`put: {x: {text: '@URL(htp)@'}}`)).To(MatchError(ContainSubstring("http")))
	})
})
