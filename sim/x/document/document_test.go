package document_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/sim/x/document"
)

func TestDocument(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Documents")
}

type parcel struct {
	To    string        `yaml:"to,required"`
	Speed string        `yaml:"speed" default:"slow" oneof:"slow fast"`
	Wait  time.Duration `yaml:"wait"`
	Size  document.Size `yaml:"size"`
	Data  document.Data `yaml:"data"`
}

func read(text string) (p parcel, err error) {
	problems := &document.Problems{File: "p"}
	if root := document.Parse([]byte(text), "a parcel", problems); root != nil {
		document.Decoder{Problems: problems}.Decode(root, &p, "parcel")
	}
	return p, problems.Err()
}

var _ = Describe("A document", func() {
	It("gets its defaults, and is written without them", func() {
		p, err := read("to: a\nsize: 2KB\nwait: 90s")
		Expect(p, err).To(Equal(parcel{To: "a", Speed: "slow", Wait: 90 * time.Second, Size: 2048}))
		text, err := document.Text(document.Encode(&p))
		Expect(text, err).NotTo(ContainSubstring("speed"))
		Expect(read(string(text))).To(Equal(p))
	})

	DescribeTable("gives data as Salt reads it", func(text, want string) {
		p, err := read("to: a\ndata: " + text)
		Expect(p.Data.JSON(), err).To(MatchJSON(want))
	},
		Entry("with a question mark in brackets", "[salt://a?saltenv=dev]", `["salt://a?saltenv=dev"]`),
		Entry("with JSON's escaped slash", `"a\/b"`, `"a/b"`),
		Entry("with folded text that has an indented line", ">\n  a\n    b\n  c\n", `"a\n  b\nc\n"`),
		Entry("with YAML 1.1's words", "[yes, 'yes']", `[true, "yes"]`),
	)

	DescribeTable("is refused with the line and the cause", func(text, message string) {
		_, err := read(text)
		Expect(err).To(MatchError(MatchRegexp(message)))
	},
		Entry("for a mistyped key", "to: a\nsped: fast", `p:2: unknown key "sped"; did you mean "speed"`),
		Entry("for a key that is missing", "speed: fast", `p:1: .*\bto\b`),
		Entry("for a key given twice", "to: a\nto: b", `p:2: .*\bto\b`),
		Entry("for a word that is not listed", "to: a\nspeed: warp", `p:2: unknown speed "warp"`),
		Entry("for a duration with no unit", "to: a\nwait: 5", `p:2: wait: .*unit`),
		Entry("for a tab", "to: a\ndata:\n\tb: c", "line 3 is indented with a tab"),
		Entry("for a second document", "to: a\n---\nto: b", "p:2: a file holds one document"),
	)
})
