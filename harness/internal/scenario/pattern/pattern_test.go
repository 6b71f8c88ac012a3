package pattern_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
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
	Entry("takes other characters as they are", `"a.c*"`, `"abc"`, false),
	Entry("knows sets", `"web[1-3][!0-9]"`, `"web2a"`, true),
	Entry("takes a bracket in a set as it is", `"[[]No response]"`, `"[No response]"`, true),
	Entry("tells long numbers apart", `20260101120000000001`, `20260101120000000002`, false),
	Entry("takes 1 for 1.0", `1`, `1.0`, true),
	Entry("keeps text and numbers apart", `"1"`, `1`, false),
	Entry("looks for one item in a list", `"b*"`, `["a", "bc"]`, true),
	Entry("finds nothing in an empty list", `"*"`, `[]`, false),
	Entry("takes lists in any order", `["*", "a"]`, `["a", "b"]`, true),
	Entry("uses an item only once", `["a", "a"]`, `["a", "b"]`, false),
	Entry("wants lists of one length", `[]`, `["a"]`, false),
	Entry("compares a scalar with a mapping", `true`, `{"a": true}`, false),
	Entry("compares numbers", `{"n": ">= 2, < 3"}`, `{"n": 2.5}`, true),
	Entry("wants every comparison to hold", `"> 1, != 2"`, `2`, false),
	Entry("compares text that is a number", `"<10"`, `"9"`, true),
	Entry("compares nothing else", `"!= 0"`, `"Infinity"`, false),
	Entry("still takes a comparison for a glob", `"> 1"`, `"> 1"`, true),
	Entry("matches no missing result", `null`, ``, false),
)

func said(finding *pattern.Finding) string {
	if finding == nil {
		return ""
	}
	return finding.String()
}

func decoded(text string) any { return pattern.Decode([]byte(text)) }

var _ = DescribeTable("Search",
	func(want, got, found string) {
		Expect(said(pattern.Search(decoded(want), decoded(got)))).To(Equal(found))
	},
	Entry("finds one key among many", `{"*": {"*": {"ok": false}}}`, `{"a": {"s": {"ok": true}}, "b": {"s": {"ok": true}, "t": {"ok": false}}}`, "false at b:t:ok"),
	Entry("finds a pattern at any depth", `{"ok": false}`, `{"a": [{"s": {"ok": false}}]}`, "false at a:0:s:ok"),
	Entry("finds text at any depth", `"*Error*"`, `{"a": ["fine", "KeyError"]}`, `"KeyError" at a:1`),
	Entry("wants all keys in one place", `{"x": 1, "y": 2}`, `[{"x": 1}, {"y": 2}]`, ""),
	Entry("finds a list", `[]`, `{"a": [1], "b": []}`, "[] at b"),
)

var _ = DescribeTable("Mismatch",
	func(want, got, found string) {
		Expect(said(pattern.Mismatch(decoded(want), decoded(got)))).To(Equal(found))
	},
	Entry("names the key", `{"*": {"ok": true}}`, `{"a": {"ok": true}, "b": {"ok": false}}`, "false at b:ok, which does not match true"),
	Entry("names a missing key", `{"a": {"c*": 1}}`, `{"a": {"b": 1}}`, `{"b":1} at a, which has no key matching "c*"`),
	Entry("finds nothing in a match", `{"a": 1}`, `{"a": 1, "b": 2}`, ""),
)

var _ = DescribeTable("Difference",
	func(want, got, found string) {
		Expect(said(pattern.Difference(decoded(want), decoded(got)))).To(Equal(found))
	},
	Entry("names the path", `{"a": [1, {"b": 2}]}`, `{"a": [1, {"b": 3}]}`, "3 at a:1:b, not 2"),
	Entry("names a missing key", `{"a": null}`, `{}`, "nothing at a, not null"),
	Entry("names a further key", `{}`, `{"a": 1}`, "1 at a, where nothing was expected"),
	Entry("shows short lists whole", `[1]`, `[1, 2]`, "[1,2], not [1]"),
	Entry("names a further item of a long list", "["+strings.Repeat("1,", 99)+"1]", "["+strings.Repeat("1,", 100)+"2]", "2 at 100, where the list should have ended"),
	Entry("names the line of long text", `"`+strings.Repeat(`same\n`, 60)+`old"`, `"`+strings.Repeat(`same\n`, 60)+`new"`, `"new" at line 61, not "old"`),
	Entry("finds nothing in equal values", `{"a": 1.0}`, `{"a": 1}`, ""),
)
