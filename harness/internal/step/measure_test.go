package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("measure", func() {
	It("counts the connections of one port", func(ctx SpecContext) {
		Expect(Result(ctx, `{measure: {of: connections, port: publish}, until: '>= 5, < 6'}`)).To(Equal(5.0))
		Expect(Result(ctx, `{node: minion, measure: {of: connections, port: api}}`)).To(BeZero())
	})

	It("weighs one folder", func(ctx SpecContext) {
		Play(ctx, `put: {weighed/a: {text: four}, weighed/deep/b: {text: five!}}`)
		Expect(Result(ctx, `measure: {of: disk, folder: weighed}`)).To(Equal(9.0))
		Expect(Result(ctx, `measure: {of: files, folder: 'weighed/*/b'}`)).To(Equal(1.0))
	})

	It("selects processes", func(ctx SpecContext) {
		Expect(Result(ctx, `measure: {of: processes, process: 'salt-master*'}`)).To(Equal(1.0))
		Expect(Result(ctx, `measure: {of: processes, process: other}`)).To(BeZero())
		Play(ctx, `{name: pings, repeat: 2, salt: {tgt: minion, fun: test.ping}}`, `no-growth: {node: master, of: connections, port: publish, per: pings, limit: 0}`)
	})

	It("refuses parts that do not fit the measure", func() {
		Expect(Problem(`measure: {of: connections}`)).To(MatchError(ContainSubstring("go together")))
		Expect(Problem(`measure: {of: memory, folder: x}`)).To(MatchError(ContainSubstring("folder goes with")))
		Expect(Problem(`measure: {of: memory, owner: nobody}`)).To(MatchError(ContainSubstring("account")))
	})
})
