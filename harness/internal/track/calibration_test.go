package track_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/calibrate"
	"github.com/saltsim/saltsim/harness/internal/track"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("The kept calibrations", func() {
	It("pass in all of their work, on both releases and both transports", func() {
		outcomes, err := track.Calibrations()
		Expect(err).NotTo(HaveOccurred())
		for _, name := range []string{`^3006\..*\.zeromq$`, `^3006\..*\.tcp$`, `^3008\..*\.zeromq$`, `^3008\..*\.tcp$`} {
			Expect(outcomes).To(HaveKey(MatchRegexp(name)))
		}
		for name, outcome := range outcomes {
			Expect(outcome.Findings()).To(BeEmpty(), name)
			passed := func(check string) OmegaMatcher {
				return And(HaveField("Name", check), HaveField("Verdict", result.Pass))
			}
			Expect(outcome.Checks).To(ContainElement(passed("all:cpu")), name)
			for _, work := range calibrate.Phases() {
				Expect(outcome.Checks).To(ContainElements(passed(work+":requests"), passed(work+":outcome")), name)
			}
		}
	})
})
