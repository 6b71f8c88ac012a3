package check_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = bothWays("states", "no failed state", "failed state motd", func(sound bool) result.Check {
	state := `{"file_|-motd_|-motd_|-managed": {"result": ` + either(sound, "true", "false") + `, "comment": "", "changes": {}}}`
	return checking("salt: {tgt: web, fun: state.apply}", "states: {step: s}").gave("s", 0, `{"web": `+state+`}`).verdict("c")
})

var _ = Describe("states", func() {
	const run = `{"db": {"file_|-motd_|-/etc/motd_|-managed": {"result": RESULT, "comment": "said so", "changes": CHANGES}}}`
	DescribeTable("judges a state", func(options, outcome, changes string, verdict result.Verdict, message string) {
		s := newStory(oneStep + "checks: [{name: c, states: {step: s" + options + "}}]")
		s.begin("s").gave("s", 0, strings.NewReplacer("RESULT", outcome, "CHANGES", changes).Replace(run))
		Expect(s.verdict("c")).To(says(verdict, message))
	},
		Entry("that changed", "", "true", `{"diff": "x"}`, result.Pass, "no failed state"),
		Entry("that failed", "", "false", "{}", result.Fail, "on db, failed state motd (file.managed): said so"),
		Entry("that may fail", ", except: ['mo*']", "false", "{}", result.Pass, "but those listed"),
		Entry("that failed beside one that may", ", except: [other]", "false", "{}", result.Fail, "motd"),
		Entry("that should not have changed", ", unchanged: true", "true", `{"diff": "x"}`, result.Fail, "motd (file.managed) has changes"),
		Entry("that a dry run would change", ", unchanged: true", "null", "{}", result.Fail, "has changes"),
	)
})
