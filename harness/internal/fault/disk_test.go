package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("disk", func() {
	for is, complaint := range map[string]string{"full": "No space left", "read-only": "Read-only file system"} {
		It("refuses writes while it is "+is, func(ctx SpecContext) {
			const write = `node: minion, shell: "head -c 9999 /dev/zero | dd of=minion/cache/probe status=none 2>&1; rm -f minion/cache/probe || true"`
			Expect(Result(ctx, `{faults: {disk: {node: minion, is: `+is+`}}, `+write+`}`)).To(ContainSubstring(complaint))
			Expect(Result(ctx, `{`+write+`}`)).To(BeEmpty())
		})
	}
})
