package master_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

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
