package step_test

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("restart", func() {
	It("has the minion start anew", func(ctx SpecContext) {
		Play(ctx, `{name: restart, restart: minion}`, `events: {tag: salt/minion/minion/start, since: restart, at-least: 1}`)
	})
})
