package check_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/check"
	"github.com/saltsim/saltsim/reports/x/result"
)

var judgedBothWays = map[string]bool{}

// bothWays specifies a kind by one record that passes it and one that fails it, each with a part of the message.
func bothWays(kind, passed, failed string, judge func(sound bool) result.Check) bool {
	judgedBothWays[kind] = true
	return Describe(kind, Offset(1), func() {
		It("passes", Offset(1), func() { Expect(judge(true)).To(says(result.Pass, passed)) })
		It("fails", Offset(1), func() { Expect(judge(false)).To(says(result.Fail, failed)) })
	})
}

// either gives the first for the sound record, and the second for the other.
func either[T any](sound bool, good, bad T) T {
	if sound {
		return good
	}
	return bad
}

// checking begins the step s of a story whose one check is named c.
func checking(step, check string) *story {
	return newStory("steps: [{name: s, " + step + "}]\nchecks: [{name: c, " + check + "}]").begin("s")
}

var _ = It("has a spec that passes and one that fails for every kind of check", func() {
	for _, kind := range check.Kinds {
		Expect(judgedBothWays).To(HaveKey(kind.About().Name))
	}
})
