package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/saltsim/saltsim/harness/internal/kindtest"
)

var _ = Kind("resolver", func() {
	for how, status := range map[string]float64{"denies": 2, "fails": 2, "hangs": 124} {
		It("takes the master's name away while it "+how, func(ctx SpecContext) {
			const look = `node: minion, shell: "timeout 2 getent ahostsv4 master-1.saltsim.test >/dev/null; echo $?"`
			Expect(Result(ctx, `{faults: {resolver: {node: minion, how: `+how+`}}, `+look+`}`)).To(Equal(status))
			Expect(Result(ctx, `{`+look+`}`)).To(BeZero())
		})
	}
})
