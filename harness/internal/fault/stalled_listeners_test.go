package fault_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("stalled-listeners", func() {
	It("connects that many to the master's event socket", func(ctx SpecContext) {
		const listeners = `shell: grep -c master_event_pub /proc/net/unix`
		before := Result(ctx, listeners).(float64)
		Play(ctx, `{faults: {stalled-listeners: 5}, steps: [{name: listeners, `+listeners+`}, {flood: {returns: 20, size: 50KB}}]}`,
			fmt.Sprintf("result: {step: listeners, at-least: %g}", before+4))
	})
})
