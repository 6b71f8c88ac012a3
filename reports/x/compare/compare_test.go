package compare_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/internal/recordtest"
	"github.com/saltsim/saltsim/reports/x/compare"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

func TestCompare(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Comparisons")
}

// attempt is a run of a scenario with one check, whose operations vary by a fifth around took.
type attempt struct {
	took    time.Duration
	seconds int
	verdict result.Verdict
	load    bool
}

var seed uint64

func sideOf(attempts ...attempt) compare.Side {
	side := compare.Side{Name: "side", Plays: map[string]*timeline.Play{}}
	for i, a := range attempts {
		seed++
		site := recordtest.Site{Seconds: a.seconds, Took: a.took, Seed: seed}
		r, folder := site.Record(), fmt.Sprint("attempt-", i)
		outcome := result.Scenario{Name: "a", Verdict: a.verdict, Checks: []result.Check{{Name: "holds", Verdict: a.verdict, Message: "why"}}}
		if side.Plays[folder] = timeline.Of(r, recordtest.AsIs); a.load {
			side.Plays[folder].AddLoad(r, site.Load("ping"))
		}
		// The site's CPU and memory are noise, and are not what these specs are about.
		side.Plays[folder].Measures = slices.DeleteFunc(side.Plays[folder].Measures, func(m timeline.Measure) bool { return m.Unit != "seconds" })
		side.Run.Scenarios = append(side.Run.Scenarios, outcome.From(folder))
	}
	return side
}

func compared(a, b compare.Side, tolerance float64) compare.Comparison {
	GinkgoHelper()
	c, err := compare.Of(a, b, tolerance)
	Expect(err).NotTo(HaveOccurred())
	return c
}

func taking(milliseconds ...time.Duration) compare.Side {
	var attempts []attempt
	for _, took := range milliseconds {
		attempts = append(attempts, attempt{took: took * time.Millisecond, seconds: 30, verdict: result.Pass})
	}
	return sideOf(attempts...)
}

func judged(verdicts ...result.Verdict) compare.Side {
	var attempts []attempt
	for _, verdict := range verdicts {
		attempts = append(attempts, attempt{seconds: 1, verdict: verdict})
	}
	return sideOf(attempts...)
}

var _ = Describe("A comparison", func() {
	BeforeEach(func() { seed = 0 })

	DescribeTable("judges a figure", func(a, b []time.Duration, tolerance float64, outcome compare.Outcome, verdict result.Verdict) {
		c := compared(taking(a...), taking(b...), tolerance)
		Expect(c.Pairs[0].Figures).To(ConsistOf(HaveField("Outcome", outcome)))
		Expect(c.Verdict).To(Equal(verdict))
	},
		Entry("within the spread, however small the tolerance", []time.Duration{1000}, []time.Duration{1050}, 0.0, compare.Same, result.Pass),
		Entry("beyond the spread and the tolerance", []time.Duration{1000}, []time.Duration{2000}, 0.5, compare.Regression, result.Fail),
		Entry("beyond the spread only", []time.Duration{1000}, []time.Duration{2000}, 1.5, compare.Worse, result.Pass),
		Entry("that got better", []time.Duration{2000}, []time.Duration{1000}, 0.0, compare.Better, result.Pass),
		Entry("that doubled by too little to mean anything", []time.Duration{1}, []time.Duration{2}, 0.0, compare.Negligible, result.Pass),
		Entry("by the spread between attempts", []time.Duration{1000, 1000, 3000}, []time.Duration{2000, 2000, 2000}, 0.0, compare.Same, result.Pass),
	)

	It("marks nothing from too few samples", func() {
		brief := func(took time.Duration) compare.Side {
			return sideOf(attempt{took: took, seconds: 4, verdict: result.Pass})
		}
		Expect(compared(brief(time.Second), brief(time.Minute), 0).Pairs[0].Figures).To(ConsistOf(HaveField("Outcome", compare.TooFew)))
	})

	DescribeTable("judges the percentiles of load runs", func(seconds int) {
		load := func(took time.Duration) compare.Side {
			return sideOf(attempt{took: took, seconds: seconds, verdict: result.Pass, load: true})
		}
		Expect(compared(load(time.Second), load(6*time.Second), 0.1).Pairs[0].Changes()).
			To(ContainElement(compare.Change{Outcome: compare.Regression, Sentence: "ping p99 went from 3 s to 18 s (×6)"}))
		Expect(compared(load(time.Second), load(time.Second), 0).Headline()).To(Equal("No difference beyond the runs' own spread"))
	}, Entry("over many intervals", 30), Entry("in a few bursts", 3))

	DescribeTable("judges a check", func(a, b []result.Verdict, verdict result.Verdict, sentences ...string) {
		c := compared(judged(a...), judged(b...), 0)
		var said []string
		for _, change := range c.Pairs[0].Changes() {
			said = append(said, change.Sentence)
		}
		Expect(said).To(ConsistOf(sentences))
		Expect(c.Verdict).To(Equal(verdict))
	},
		Entry("that now fails at times", []result.Verdict{result.Pass}, []result.Verdict{result.Pass, result.Fail}, result.Fail, "holds passed in A, and failed in 1 of 2 attempts in B: why"),
		Entry("that failed before too", []result.Verdict{result.Pass, result.Fail}, []result.Verdict{result.Fail}, result.Pass),
		Entry("that was mended", []result.Verdict{result.Fail}, []result.Verdict{result.Pass}, result.Pass, "holds failed in A, and passed in B: why"),
		Entry("that has lost its verdict", []result.Verdict{result.Fail}, []result.Verdict{result.Inconclusive}, result.Inconclusive, "holds failed in A, and was inconclusive in B: why"),
	)

	It("doubts a run that lacks a scenario, and refuses runs with none in common", func() {
		both, other := judged(result.Pass, result.Pass), judged(result.Pass)
		both.Run.Scenarios[1].Name, other.Run.Scenarios[0].Name = "b", "c"
		Expect(compared(both, judged(result.Pass), 0).Verdict).To(Equal(result.Inconclusive))
		Expect(compared(judged(result.Pass), both, 0).Verdict).To(Equal(result.Pass))
		Expect(compare.Of(both, other, 0)).Error().To(MatchError(ContainSubstring("no scenario in common")))
	})
})
