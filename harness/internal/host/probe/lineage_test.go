package probe

import (
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestProbe(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "probe")
}

var _ = Describe("Descendants", func() {
	It("does not take a process for an earlier one that had its id", func() {
		child := exec.Command("sleep", "600")
		Expect(child.Start()).To(Succeed())
		DeferCleanup(func() {
			Expect(child.Process.Kill()).To(Succeed())
			Expect(child.Wait()).To(HaveOccurred())
		})
		Expect(Descendants(os.Getpid())).To(ConsistOf(child.Process.Pid))

		// As if an earlier child of ours had had the id that our own parent has now.
		for process := range lineage.of {
			if process.pid == os.Getpid() {
				lineage.of = map[identity]identity{{os.Getppid(), 1}: process}
				break
			}
		}
		Expect(lineage.of).To(HaveLen(1))
		Expect(Descendants(os.Getpid())).To(ConsistOf(child.Process.Pid))
	})
})
