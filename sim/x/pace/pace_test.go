package pace_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/sim/x/pace"
)

func TestPace(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Pacing")
}

var _ = DescribeTable("A ramp's starts", func(ramp pace.Ramp, seconds ...float64) {
	Expect(ramp.Starts()).To(Equal(len(seconds)))
	for n, due := range seconds {
		Expect(ramp.Due(n).Seconds()).To(BeNumerically("~", due, 1e-3))
	}
},
	Entry("are even at a constant rate, with none at the end", pace.Ramp{From: 0.1, To: 0.1, Over: 30 * time.Second}, 0.0, 10.0, 20.0),
	Entry("are one if the rate is too low for two", pace.Ramp{From: 1e-5, To: 1e-5, Over: time.Second}, 0.0),
	Entry("are none without a rate", pace.Ramp{Over: time.Second}),
	Entry("draw together as it rises", pace.Ramp{To: 2, Over: 4 * time.Second}, 0.0, 2.0, 2.828, 3.464),
	Entry("draw apart as it falls", pace.Ramp{From: 2, Over: 4 * time.Second}, 0.0, 0.536, 1.172, 2.0),
	Entry("can be spread", pace.Spread(3, time.Second), 0.0, 0.333, 0.667),
)
