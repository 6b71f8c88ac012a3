package load

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/load/plan"
)

func TestLoad(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Load")
}

var _ = DescribeTable("The record's intervals stay few", func(run time.Duration, fewest, most int) {
	intervals, opened := 0, time.Duration(0)
	for now := tickInterval; now <= run; now += tickInterval {
		if isDue(now-opened, now) {
			intervals, opened = intervals+1, now
		}
	}
	Expect(intervals).To(And(BeNumerically(">=", fewest), BeNumerically("<=", most)))
},
	Entry("in a minute", time.Minute, 60, 60),
	Entry("in an hour", time.Hour, 280, 320),
	Entry("in a week", 7*24*time.Hour, 560, 640),
)

var _ = Describe("A search", func() {
	plan := &plan.Workload{
		Stages:     []plan.Stage{{Minions: plan.Minions(10), Scale: new(1.0)}},
		Operations: []plan.Operation{{RatePerMinion: 2000}},
	}

	DescribeTable("steps up to its limit", func(search Search, fleet int, want ...float64) {
		var levels []float64
		for _, stage := range search.Stages(plan, fleet) {
			levels = append(levels, map[string]float64{Fleet: float64(stage.Minions.Of(fleet)), Rate: *stage.Scale}[search.Of])
		}
		Expect(levels).To(Equal(want))
	},
		Entry("by half", Search{Of: Fleet}, 1000, 100.0, 150.0, 230.0, 350.0, 530.0, 800.0, 1000.0),
		Entry("in a tiny fleet", Search{Of: Fleet}, 4, 1.0, 2.0, 3.0, 4.0),
		Entry("by a step", Search{Of: Fleet, Step: 400}, 1000, 400.0, 800.0, 1000.0),
		Entry("in rate", Search{Of: Rate}, 10, 1.0, 1.5, 2.3, 3.5, 5.0),
	)
})
