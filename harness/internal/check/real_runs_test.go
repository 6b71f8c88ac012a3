package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/track"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("Runs recorded on real Salt", func() {
	It("get the verdicts that they had when they were kept", func() {
		entries, err := scenario.BuiltIn()
		Expect(err).NotTo(HaveOccurred())
		var verdicts []result.Verdict
		for _, entry := range entries {
			sightings, err := track.Of(entry.Scenario)
			Expect(err).NotTo(HaveOccurred())
			for _, sighting := range sightings {
				Expect(sighting.File).To(HaveSuffix("."+string(sighting.Verdict)+".jsonl.gz"), entry.Name)
				verdicts = append(verdicts, sighting.Verdict)
			}
		}
		Expect(verdicts).To(ContainElements(result.Pass, result.Fail))
	})
})
