package pyval_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("Python's view of Salt values", func() {
	It("matches generated globs as fnmatch does", func() {
		g := oracle.NewGenerator()
		names := []string{"", "a", "b", "ab", "aab", "a-b", "é", "aé", "]", "[a", "!", "-", "a/b", `\`, "a\n"}
		cases := g.Many(oracle.Cases(), func() string {
			return strings.Join(g.Many(1+g.Random.IntN(4), func() string {
				return oracle.Pick(g, "a", "b", "é", "*", "*", "?", "[", "]", "[!", "-", "[a-c]", "[!a]", `\`)
			}), "")
		})
		oracle.ExpectAgreement(cases, oracle.AskPython("fnmatch", map[string]any{"cases": cases, "names": names}), func(i int) (got oracle.Outcome) {
			for _, name := range names {
				got.Text += map[bool]string{false: "0", true: "1"}[pyval.Fnmatch(name, cases[i])]
			}
			return got
		})
	})

	It("prints them", func() {
		moment := time.Date(2024, 1, 15, 10, 0, 3, 0, time.UTC)
		Expect(pyval.Repr(value.NewMap("it's", []any{nil, true, 1e16, 2.0, []byte("\xff")}, 1, moment))).
			To(Equal(`{"it's": [None, True, 1e+16, 2.0, b'\xff'], 1: datetime.datetime(2024, 1, 15, 10, 0, 3)}`))
		Expect(pyval.Str(moment)).To(Equal("2024-01-15 10:00:03"))
	})

	It("compares numbers across types, and maps in any order", func() {
		Expect(pyval.Equal(fixture.YAMLMap("{a: [1, true], b: 2}"), fixture.YAMLMap("{b: 2.0, a: [true, 1]}"))).To(BeTrue())
		Expect(pyval.Equal("1", int64(1))).To(BeFalse())
		Expect(pyval.Compare([]any{int64(1), "a"}, []any{1.0, "b"})).To(Equal(-1))
		Expect(pyval.Compare("a", nil)).Error().To(MatchError("'<' not supported between instances of 'str' and 'NoneType'"))
	})

	DescribeTable("follows a path", func(path, want string) {
		found, ok := pyval.Traverse(fixture.YAMLMap("{a: {l: [x, {k: 1}], 80: http, true: y, none: ~}, s: text}"), path, "")
		if !ok {
			found = "missing"
		}
		Expect(pyval.Str(found)).To(Equal(want))
	},
		Entry(nil, "a:l:0", "x"), Entry(nil, "a:l:-1:k", "1"), Entry(nil, "a:l:k", "1"), Entry(nil, "a:80", "http"),
		Entry(nil, "a:True", "y"), Entry(nil, "a:none", "None"), Entry(nil, "a:l:2", "missing"), Entry(nil, "s:0", "missing"),
	)

	It("substitutes in text that is not UTF-8 without changing the rest", func() {
		pattern, err := pyval.Regexp(`(?P<key>\w+)=(\d)`, 0)
		Expect(err).NotTo(HaveOccurred())
		text, count, err := pattern.Sub("\xff é=1 b=2 c=3", `\2:\g<key>`, 2)
		Expect([]any{text, count, err}).To(Equal([]any{"\xff 1:é 2:b c=3", 2, nil}))
	})
})
