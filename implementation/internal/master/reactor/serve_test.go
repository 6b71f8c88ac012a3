package reactor_test

import (
	"context"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/master/reactor"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

// heldActions reports each job's target, and then waits to be released.
type heldActions struct {
	reactor.Actions
	reached chan any
	release chan struct{}
}

func (a heldActions) Publish(_ context.Context, job *value.Map) error {
	a.reached <- job.At("tgt")
	<-a.release
	return nil
}

var _ = Describe("Events", func() {
	It("are dropped while a busy reactor holds too many bytes, and handled again after", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		dir := fixture.Tree(fixture.TempDir(), "a.sls", "a: {local.test.ping: [tgt: {{ tag }}]}")
		bus := fixture.Must(eventbus.Listen(eventbus.Config{Address: eventbus.MasterAddress(dir), PubMode: 0o600}))
		DeferCleanup(bus.Close)
		ctx, cancel := context.WithCancel(context.Background())
		DeferCleanup(cancel)
		actions := heldActions{reached: make(chan any, 4), release: make(chan struct{})}
		fixture.Must(reactor.New(fixture.YAML("['*': ["+dir+"/a.sls]]"), &render.Renderer{})).
			Serve(ctx, &sync.WaitGroup{}, bus, actions, reactor.Limits{Backlog: 100, BacklogBytes: 1500, Running: 1})
		fire := func(tag string) { Expect(bus.Fire(tag, value.NewMap("data", strings.Repeat("x", 1000)))).To(Succeed()) }

		fire("running")
		Eventually(actions.reached).Should(Receive(Equal("running")))
		fire("waiting")
		fire("excess")
		Eventually(log).Should(gbytes.Say("Dropped an event.*excess"))
		close(actions.release)
		Eventually(actions.reached).Should(Receive(Equal("waiting")))
		fire("later")
		Eventually(actions.reached).Should(Receive(Equal("later")))
	})
})
