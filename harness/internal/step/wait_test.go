package step_test

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("wait", func() {
	It("counts the events whose data matches", func(ctx SpecContext) {
		Play(ctx, `steps:
  - {name: fire, repeat: 2, salt-call: {node: minion, fun: event.send, arg: [awaited], kwarg: {data: {size: 1}}}}
  - {name: await, wait: {event: awaited, where: {data: {size: 1}}, count: 2, since: fire}}`, `progress: {step: await}`)
	})
})
