package render

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("The cache of documents", func() {
	It("keeps a text that minions share, and none that is one minion's own", func() {
		r := &Renderer{Documents: &DocumentCache{}}
		for minion := range 100 {
			Expect(r.yaml("role: web", Source{})).Error().NotTo(HaveOccurred())
			Expect(r.yaml(fmt.Sprint("id: ", minion), Source{})).Error().NotTo(HaveOccurred())
		}
		Expect(r.Documents.parsed.young).To(And(HaveLen(1), HaveKey("role: web")))
	})
})
