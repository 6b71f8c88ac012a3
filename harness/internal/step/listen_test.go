package step_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("listen", func() {
	for _, to := range []string{"events", "websocket", "state.event"} {
		It("hears through "+to+" what is fired while other steps run", func(ctx SpecContext) {
			Play(ctx, `{name: hear-`+to+`, listen: {to: `+to+`, tag: news/*, where: {data: {size: '> 1'}}}}`)
			for _, size := range []string{"1", "2"} {
				Play(ctx, `salt-call: {node: minion, fun: event.send, arg: [news/`+size+`], kwarg: {data: {size: `+size+`}}}`)
			}
			Expect(Result(ctx, `hang-up: hear-`+to)).To(Equal(map[string]any{"events": 1.0, "tags": []any{"news/2"}, "missed": 0.0, "extra": 0.0, "ended": false}))
		})
	}
})
