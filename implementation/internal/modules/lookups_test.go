package modules_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/modules"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/rehearsal"
)

var _ = Describe("A virtual minion", func() {
	lookUp := func(name string, args ...any) (any, bool, error) {
		return rehearsal.Lookup(context.Background(), name, args, func() rehearsal.Minion {
			return rehearsal.Minion{ID: "web1", Grains: value.NewMap("os", "Debian"), Pillar: value.NewMap()}
		})
	}

	It("runs a function that only looks things up", func() {
		result, known, err := lookUp("grains.get", "os")
		Expect([]any{result, known, err}).To(HaveExactElements("Debian", true, BeNil()))
	})

	// Each reads or changes the machine, though its neighbours in the same module do not.
	DescribeTable("does not run", func(name string) {
		Expect(modules.NewRegistry().Has(name)).To(BeTrue())
		_, known, _ := lookUp(name)
		Expect(known).To(BeFalse())
	},
		EntryDescription("%s"),
		Entry(nil, "defaults.get"), Entry(nil, "environ.get"), Entry(nil, "file.read"), Entry(nil, "grains.setval"),
		Entry(nil, "network.connect"), Entry(nil, "pillar.file_exists"), Entry(nil, "slsutil.renderer"),
	)
})
