package suite_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/saltsim"
)

func TestSalt(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Salt")
}

var _ = It("serves a fleet and leaks nothing", func(ctx SpecContext) {
	site, err := saltsim.Start(ctx, `nodes: {master: {}, minion: {}, fleet: {virtual: 10}}`, saltsim.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(site.Close)

	Expect(site.Run(ctx, `{repeat: 10, salt: {tgt: '*', fun: test.ping}}`)).To(And(
		saltsim.ReturnFromAll(),
		saltsim.LeakNoDescriptors("master"),
	))
	Expect(site.Run(ctx, `salt-call: {node: minion, fun: event.send, arg: [deploy/done]}`)).To(saltsim.FireEvent("deploy/*"))
	Expect(site).To(saltsim.BeIdle())
})

func TestPlain(t *testing.T) {
	g := NewWithT(t)
	site, err := saltsim.Start(t.Context(), `nodes: {master: {}, fleet: {virtual: 10}}`, saltsim.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(site.Close()).To(Succeed()) })

	g.Expect(site.Run(t.Context(), `salt: {tgt: '*', fun: test.ping}`)).To(saltsim.ReturnFromAll())
}
