package catalog_test

import (
	"flag"
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

var update = flag.Bool("update", false, "rewrite docs/reference.md")

var _ = It("has its kinds in docs/reference.md", func() {
	const page = "../../../docs/reference.md"
	if *update {
		Expect(os.WriteFile(page, []byte(catalog.Reference()), 0o644)).To(Succeed())
	}
	Expect(os.ReadFile(page)).To(BeEquivalentTo(catalog.Reference()), "run: go test ./harness/internal/catalog -update")
})
