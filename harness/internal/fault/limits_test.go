package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("limits", func() {
	It("lowers a limit until the step ends", func(ctx SpecContext) {
		const ask = `salt: {tgt: minion, fun: cmd.run, arg: [ulimit -n], kwarg: {python_shell: true}}`
		Expect(Result(ctx, `{faults: {limits: {node: minion, open-files: 300}}, `+ask+`}`)).To(HaveKeyWithValue("minion", "300"))
		Expect(Result(ctx, ask)).NotTo(HaveKeyWithValue("minion", "300"))
	})

	It("refuses to set no limit", func() {
		Expect(Problem(`{idle: 1s, faults: {limits: {node: minion}}}`)).To(MatchError(ContainSubstring("open-files")))
	})
})
