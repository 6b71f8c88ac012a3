package master_test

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
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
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
	It("set off local, runner, wheel and caller reactions", func() {
		r := start("reactor: ['app/*': [salt://react.sls, $dir/local/*.sls, $dir/missing.sls]]",
			"salt/react.sls", `
broken: {nonsense.ping: []}
ping: {local.test.arg: [tgt: {{ data.id }}, args: [size: {{ data.data.size }}]]}
run: {runner.event.send: [args: [tag: from/runner, data: {tag: {{ tag }}}]]}
accept: {wheel.key.accept: [match: new]}`,
			"local/a.sls", "write: {caller.file.touch: [args: ['{{ opts.root_dir }}/{{ salt['test.echo']('touched') }}']]}",
			"pki/minions_pre/new", salttest.Key().Public().PEM())
		web := r.minion("web")
		jobs := r.listen(web)
		Expect(web.FireEvent(r.ctx, "app/deploy", value.NewMap("size", 3))).To(Succeed())
		Eventually(jobs).Should(Receive(HaveField("Arg", is("[{__kwarg__: true, size: 3}]"))))
		Expect(r.event("from/runner").At("tag")).To(Equal("app/deploy"))
		Eventually(r.dir + "/pki/minions/new").Should(BeAnExistingFile())
		Eventually(r.dir + "/touched").Should(BeAnExistingFile())
	})

	It("are dropped while a busy reactor holds too many bytes, and handled again after", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		dir := tree(tempDir(), "a.sls", "a: {local.test.ping: [tgt: {{ tag }}]}")
		bus := must(eventbus.Listen(eventbus.Config{Address: eventbus.MasterAddress(dir), PubMode: 0o600}))
		DeferCleanup(bus.Close)
		ctx, cancel := context.WithCancel(context.Background())
		DeferCleanup(cancel)
		actions := heldActions{reached: make(chan any, 4), release: make(chan struct{})}
		must(reactor.New(yaml("['*': ["+dir+"/a.sls]]"), &render.Renderer{})).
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

	It("report presence", func() {
		r := start("presence_events: True\nloop_interval: 0.05")
		web := r.minion("web")
		r.listen(web)
		Expect(r.event("salt/presence/change").At("new")).To(ConsistOf("web"))
		Expect(r.event("salt/presence/present").At("present")).To(ConsistOf("web"))
	})

	It("come from the master's schedule", func() {
		r := start("schedule: {tick: {function: event.send, args: [tick], seconds: 1}}")
		Expect(r.eventsUntil("tick")).To(ContainElement(HaveField("Data", WithTransform(func(data *value.Map) any {
			return data.At("fun")
		}, Equal("runner.event.send")))))
	})

	It("come from a Python engine", func() {
		r := start("engines: [ticker: {word: hello}]\nengines_dirs: [$dir/engines]", "engines/ticker.py", `
import time
def start(word):
    while True:
        __runners__["event.send"]("engine/" + __salt__["test.echo"](word))
        time.sleep(0.1)
`)
		Expect(r.event("engine/hello")).NotTo(BeNil())
	})
})
