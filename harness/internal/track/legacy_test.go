package track

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = DescribeTable("A core bug shows on its affected releases as it was reported, and not on the fixed one",
	func(name, symptom string) {
		entries, err := catalog.BuiltIn()
		Expect(err).NotTo(HaveOccurred())
		var entry catalog.Entry
		Expect(entries).To(ContainElement(HaveField("Name", name), &entry))
		upstream := entry.Upstream
		sightings, err := Of(entry.Scenario)
		Expect(err).NotTo(HaveOccurred())

		Expect(upstream.Affected).NotTo(BeEmpty())
		for _, version := range upstream.Affected {
			Expect(sightings).To(ContainElement(And(
				HaveField("Version", version), HaveField("Verdict", result.Fail),
				HaveField("Symptom.Name", upstream.Fails), HaveField("Symptom.Message", MatchRegexp(symptom)),
			)), version)
		}
		Expect(sightings).To(ContainElement(And(HaveField("Version", upstream.Fixed), HaveField("Verdict", result.Pass))))
	},
	Entry(nil, "api-fd-leak", `api gained (7|3)\.0 descriptors per request`),
	Entry(nil, "beacon-schedule-hang", `[01] of 5 events matching tally/finished came, then none while`),
	Entry(nil, "runner-calls-client", `IOLoop is already running`),
	Entry(nil, "peer-publish", `lacked [23] of 8 minions \([^)]*\)$`),
)
