package step_test

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("parallel", func() {
	It("runs them at once", func(ctx SpecContext) {
		Play(ctx, `shell: mkfifo meeting`)
		Play(ctx, `{name: meet, parallel: [{shell: cat meeting, deadline: 20s}, {shell: echo > meeting, deadline: 20s}]}`, `finishes: {step: meet}`)
	})
})
