package result_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("An upgrade", func() {
	passes := func(name string) result.Check { return result.Check{Name: name, Verdict: result.Pass} }
	fails := func(name, message string) result.Check {
		return result.Check{Name: name, Verdict: result.Fail, Message: message}
	}
	between := func(before, after []result.Check) result.Upgrade {
		upgrades := result.Run{Scenarios: []result.Scenario{
			{Name: "s", Target: "old", Verdict: result.Fail, Checks: before}, {Name: "s", Target: "new", Verdict: result.Fail, Checks: after},
		}}.Upgrades()
		Expect(upgrades).To(HaveLen(1))
		return upgrades[0]
	}

	It("is judged check by check where a scenario fails on both sides", func() {
		Expect(between([]result.Check{fails("a", "x"), passes("b")}, []result.Check{passes("a"), fails("b", "gone")})).To(Equal(result.Upgrade{
			Headline: "From old to new: breaks s; fixes s.",
			Details:  []string{"s, a failed, and now passes", "s, b passed, and now fails: gone"},
		}))
	})

	It("says when a check fails on both sides for different reasons", func() {
		upgrade := between([]result.Check{fails("a", "failed state motd: no such user")}, []result.Check{fails("a", "'alternatives.set' is not available")})
		Expect(upgrade.Headline).To(HaveSuffix("fails for a different reason in s."))
		Expect(upgrade.Details).To(ConsistOf(And(ContainSubstring("no such user"), ContainSubstring("is not available"))))
	})

	It("sees a further error behind the same first one", func() {
		more := fails("a", "step one: broke")
		more.Evidence = "step two: vanished"
		Expect(between([]result.Check{fails("a", "step one: broke")}, []result.Check{more}).Details).To(HaveLen(1))
	})

	It("takes other numbers, ids and paths for the same reason", func() {
		Expect(between(
			[]result.Check{fails("a", "1 of 9 returns lost: job 2026 from sim-00001 in /tmp/a")},
			[]result.Check{fails("a", "4 of 9 returns lost: job 2027 from sim-[00002-00005] in /tmp/b, and 2 other jobs")},
		)).To(Equal(result.Upgrade{Headline: "From old to new: no check changes."}))
	})

	It("cannot tell from a check without a verdict", func() {
		Expect(between([]result.Check{passes("a")}, []result.Check{{Name: "a", Verdict: result.Inconclusive}}).Headline).To(HaveSuffix("cannot tell for s."))
	})
})
