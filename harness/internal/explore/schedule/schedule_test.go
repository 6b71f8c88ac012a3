package schedule

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

func TestSchedule(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Schedule")
}

var _ = Describe("A schedule", func() {
	text := func(s Schedule) string {
		written, err := s.Text("drawn", "A spec")
		Expect(err).NotTo(HaveOccurred())
		return string(written)
	}

	It("is the same for one seed, and another for the next", func() {
		Expect(text(Draw(7, 1, true))).To(And(Equal(text(Draw(7, 1, true))), Not(Equal(text(Draw(8, 1, true))))))
	})

	It("is a valid scenario, whole and with any move alone, and all that there is gets drawn", func() {
		// These would make a daemon fail by design, or need a helper.
		undrawn := []string{"limits", "disk", "clock", "resolver", "damage", "degrade"}
		faults := slices.DeleteFunc(FaultNames(), func(name string) bool { return slices.Contains(undrawn, name) })
		wanted := slices.Concat(Topologies, faults, Operations(Traffic), Operations(Trouble), Operations(Proof), []string{"restart"})
		drawn := map[string]bool{}
		for n := 0; n < 200 && slices.ContainsFunc(wanted, func(name string) bool { return !drawn[name] }); n++ {
			s := Draw(1, n, true)
			Expect(catalog.Parse("whole", []byte(text(s)), nil)).Error().NotTo(HaveOccurred(), text(s))
			drawn[s.Site.Topology] = true
			for _, move := range s.Moves {
				if alone := text(s.With([]Move{move})); !drawn[move.Kinds[0]] {
					Expect(catalog.Parse("alone", []byte(alone), nil)).Error().NotTo(HaveOccurred(), alone)
				}
				drawn[move.Kinds[0]] = true
			}
		}
		Expect(slices.Collect(maps.Keys(drawn))).To(ContainElements(wanted))
		Expect(drawn).NotTo(Or(HaveKey("stop"), HaveKey("signal"), HaveKey("shell"), HaveKey("damage"), HaveKey("listen"), HaveKey("release")))
	})

	It("heals after trouble, whatever is dropped", func() {
		s := Draw(1, 0, false)
		trouble := slices.DeleteFunc(slices.Clone(s.Moves), func(m Move) bool { return m.Purpose != Trouble })
		Expect(text(s.With(trouble))).To(ContainSubstring("or-stop: true"))
		Expect(text(s.Calm())).NotTo(ContainSubstring("heal-"))
	})
})
