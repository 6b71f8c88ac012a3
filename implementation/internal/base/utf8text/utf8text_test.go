package utf8text_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/utf8text"
)

func TestUTF8Text(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "UTF-8 text")
}

var _ = Describe("Decode", func() {
	It("drops a byte order mark at the start only, and keeps line ends", func() {
		Expect(utf8text.Decode([]byte("\ufeffé\r\n\ufeff"))).To(Equal("é\r\n\ufeff"))
		Expect(utf8text.Decode(nil)).To(BeEmpty())
	})

	DescribeTable("reports another encoding, and gives what it can read", func(data, readable string) {
		text, err := utf8text.Decode([]byte(data))
		Expect(err).To(MatchError(utf8text.ErrInvalid))
		Expect(text).To(Equal(readable))
	},
		Entry("Latin-1", "caf\xe9\nweb", "caf\ufffd\nweb"),
		Entry("UTF-16", "\xff\xfea\x00", "\ufffd\ufffda\x00"),
	)
})
