package pattern_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/pattern"
)

func TestPattern(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pattern")
}

var _ = DescribeTable("Match",
	func(want, got string, matches bool) {
		Expect(pattern.Match([]byte(want), []byte(got))).To(Equal(matches))
	},
	Entry("ignores other keys", `{"a": 1}`, `{"a": 1, "b": 2}`, true),
	Entry("needs each key", `{"a": 1, "c": null}`, `{"a": 1}`, false),
	Entry("holds a glob key for every match", `{"*": true}`, `{"a": true, "b": false}`, false),
	Entry("needs a glob key to match once", `{"*": true}`, `{}`, false),
	Entry("lets * cross slashes and lines", `"a*z"`, `"a/b\nz"`, true),
	Entry("takes other characters as they are", `"a.[c]*"`, `"abc"`, false),
	Entry("keeps text and numbers apart", `"1"`, `1`, false),
	Entry("looks for one item in a list", `"b*"`, `["a", "bc"]`, true),
	Entry("finds nothing in an empty list", `"*"`, `[]`, false),
	Entry("takes lists in any order", `["*", "a"]`, `["a", "b"]`, true),
	Entry("uses an item only once", `["a", "a"]`, `["a", "b"]`, false),
	Entry("wants lists of one length", `[]`, `["a"]`, false),
	Entry("compares a scalar with a mapping", `true`, `{"a": true}`, false),
	Entry("matches no missing result", `null`, ``, false),
)
