package diff

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

func TestDiff(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Diff")
}

var _ = Describe("The states of a lowstate", func() {
	read := func(lowstate string) (states []string) {
		answer, err := saltyaml.Load([]byte(lowstate), "lowstate")
		Expect(err).NotTo(HaveOccurred())
		chunks, ok := chunksIn(answer)
		Expect(ok).To(BeTrue())
		for _, c := range chunks {
			states = append(states, c.subject+" "+c.text(true))
		}
		return states
	}
	const (
		guard = "- {state: test, fun: nop, __id__: guard, name: guard, prereq: [{cmd: deploy}]}\n"
		bare  = "- {state: test, fun: nop, __id__: guard, name: guard}\n"
		twice = "- {state: cmd, fun: run, __id__: deploy, name: make, __prereq__: true}\n"
		once  = "- {state: cmd, fun: run, __id__: deploy, name: make, prerequired: [{test: guard}]}\n"
	)

	It("are the same whether a release lists the target of a prereq once or twice", func() {
		Expect(read(twice + guard + twice)).To(ConsistOf(read(guard + once)))
	})

	It("differ once the prereq is gone", func() {
		Expect(read(bare + once)).NotTo(ConsistOf(read(guard + once)))
	})
})
