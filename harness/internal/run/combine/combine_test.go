package combine_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/reports/x/result"
)

func TestCombine(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Combine")
}

var _ = DescribeTable("A proof", func(fails string, played, want result.Verdict) {
	outcome := result.Scenario{Verdict: played, Checks: []result.Check{{Name: "leak", Verdict: played}}}
	Expect(combine.Proof{Fails: fails}.Judge(outcome).Verdict).To(Equal(want))
},
	Entry("of a sound Salt passes with its checks", "", result.Pass, result.Pass),
	Entry("of a sound Salt fails with its checks", "", result.Fail, result.Fail),
	Entry("of a defect passes if the named check fails", "leak", result.Fail, result.Pass),
	Entry("of a defect fails if the named check passes", "leak", result.Pass, result.Fail),
	Entry("of a defect is not given by another check", "spin", result.Fail, result.Inconclusive),
	Entry("of a defect is not given by a check that cannot tell", "leak", result.Inconclusive, result.Inconclusive),
	Entry("that was skipped is inconclusive", "leak", result.Skip, result.Inconclusive),
)

var _ = DescribeTable("Attempts", func(attempts combine.Attempts, want result.Verdict) {
	Expect(attempts.Verdict()).To(Equal(want))
},
	Entry("fail if one does", combine.Attempts{result.Pass, result.Inconclusive, result.Fail}, result.Fail),
	Entry("are skipped if all are", combine.Attempts{result.Skip, result.Skip}, result.Skip),
)
