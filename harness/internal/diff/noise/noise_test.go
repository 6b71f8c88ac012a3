package noise

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestNoise(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Noise")
}

var _ = DescribeTable("Two sides", func(before, after Twice, wantBefore, wantAfter string) {
	a, b := Apart(before, after, strings.NewReplacer("21000", "20000"))
	if wantBefore == "" {
		Expect(a).To(Equal(b))
	} else {
		Expect([]string{a, b}).To(Equal([]string{wantBefore, wantAfter}))
	}
},
	Entry("agree but for a time", Twice{"at 12:00:01\n", "at 12:00:07\n"}, Twice{"at 12:00:02\n", "at 12:00:09\n"}, "", ""),
	Entry("agree if the minute turned between them", Twice{"at 12:00\n", "at 12:01\n"}, Twice{"at 12:01\n", "at 12:01\n"}, "", ""),
	Entry("agree but for random marks", Twice{"key = a$b\n", "key = !?c#\n"}, Twice{"key = x y\n", "key = %z\n"}, "", ""),
	Entry("agree but for their ports", Twice{"port 20000\n", "port 20000\n"}, Twice{"port 21000\n", "port 21000\n"}, "", ""),
	Entry("differ beside noise in one line", Twice{"port=80,nonce=ab\n", "port=80,nonce=cd\n"}, Twice{"port=81,nonce=ef\n", "port=81,nonce=gh\n"},
		"port=80,nonce=[varies]\n", "port=81,nonce=[varies]\n"),
	Entry("differ in the line after noise", Twice{"t 1\nold\n", "t 2\nold\n"}, Twice{"t 3\nnew\n", "t 4\nnew\n"}, "t [varies]\nold\n", "t [varies]\nnew\n"),
	Entry("differ by a line that is added after noise", Twice{"1\n", "2\n"}, Twice{"3\nnew\n", "4\nnew\n"}, "[varies]\n", "[varies]\nnew\n"),
	Entry("differ by a last line feed", Twice{"a\n", "a\n"}, Twice{"a", "a"}, "a\n", "a"),
)
