package modules_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/modules"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
	"github.com/saltsim/saltsim/implementation/internal/spec/conformance"
)

// One suite runs the cases of every module, so a module needs no test binary of its own.
const cases = "*/testdata/*.txtar"

var _ = conformance.Cases(cases)

func namesOf(entries []sys.Entry) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names
}

var _ = Describe("The cases", func() {
	It("call every execution function", func() {
		missing := conformance.Missing(namesOf(sys.Describe(modules.NewRegistry())), conformance.CalledBy(cases).Functions)
		Expect(missing).To(BeEmpty(), "add each to a calls section in its module's testdata")
	})

	It("call every state", func() {
		missing := conformance.Missing(namesOf(sys.Describe(modules.NewStates())), conformance.CalledBy(cases).States)
		Expect(missing).To(BeEmpty(), "add a state.single of each to a calls section in its module's testdata")
	})
})
