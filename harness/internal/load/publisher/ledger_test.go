package publisher

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

func TestPublisher(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Publisher")
}

var _ = Describe("A ledger", func() {
	var l *ledger
	BeforeEach(func() { l = newLedger(fleet.Names{Prefix: "sim-"}, time.Minute) })

	It("is settled by the first return of each minion, even one that came before its job was known", func() {
		l.receive("1", "sim-00001", "it broke")
		settled := l.expect("1", []int{1, 2})
		l.receive("1", "sim-00001", "")
		l.receive("1", "other-00002", "")
		l.receive("2", "sim-00002", "")
		Expect(settled).NotTo(BeClosed())
		Expect(l.returns("1")).To(ConsistOf(HaveField("Error", "it broke")))
		l.receive("1", "sim-00002", "")
		Expect(settled).To(BeClosed())
	})

	It("counts as doubled only a return that is due, and then forgets the job", func() {
		l.expect("1", []int{1, 2})
		for _, id := range []string{"sim-00001", "sim-00002", "sim-00002", "sim-00002", "sim-00003", "sim-00003"} {
			l.receive("1", id, "")
		}
		Expect(l.close("1")).To(Equal([]int{2}))
		Expect(l.accounts).To(BeEmpty())
	})
})
