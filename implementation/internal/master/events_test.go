package master_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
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

	It("meet the rules that runners have set, while the master is the leader", func() {
		r := start("reactor: ['old/*': [$dir/react.sls]]", "react.sls", "echo: {runner.event.send: [args: [tag: 'echo/{{ data.data.n }}']]}")
		web := r.minion("web")
		fire := func(tag string) {
			Expect(web.FireEvent(r.ctx, tag, value.NewMap("n", strings.ReplaceAll(tag, "/", "-")))).To(Succeed())
		}
		Expect(r.runner("reactor.add", "new/*", "reactors="+r.dir+"/react.sls")).To(is("{status: true, comment: Reactor added.}"))
		Expect(at(r.runner("reactor.delete", "old/*"), "status")).To(BeTrue())
		Expect(r.runner("reactor.list")).To(is("[new/*: [" + r.dir + "/react.sls]]"))
		fire("old/1")
		fire("new/2")
		Expect(r.eventsUntil("echo/new-2")).NotTo(ContainElement(HaveField("Tag", "echo/old-1")))
		Expect(r.runner("reactor.set_leader", "False")).To(BeFalse())
		Expect(r.runner("reactor.is_leader")).To(BeFalse())
		fire("new/3")
		r.event("new/3")
		Consistently(func() error {
			brief, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
			defer cancel()
			_, err := r.events.Next(brief)
			return err
		}, "200ms").Should(HaveOccurred())
	})

	It("come from a script's lines", func() {
		r := start("engines: [script: {cmd: sh $dir/script, interval: 0.05, onchange: True}]", "script", `cd "${0%/*}"; [ -e go ] || exit 0
echo nonsense; echo '{"tag": "same", "data": {"a": 1}}'; echo >> runs; echo "{\"tag\": \"run/$(wc -l < runs)\"}"; exit 1`)
		fixture.Tree(r.dir, "go", "")
		Expect(r.event("same").At("id")).To(Equal(r.cfg.ID))
		Expect(r.eventsUntil("run/3")).NotTo(ContainElement(HaveField("Tag", "same")))
	})

	It("come from a webhook", func() {
		port := salttest.FreePorts(1)[0]
		r := start(fmt.Sprintf("engines: [webhook: {address: 127.0.0.1, port: %d}]", port))
		post := func(path, body string) (int, error) {
			response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/%s", port, path), "text/plain", strings.NewReader(body))
			if err != nil {
				return 0, err
			}
			return response.StatusCode, response.Body.Close()
		}
		Eventually(post).WithArguments("ci/done", "build 7").Should(Equal(200))
		hook := r.event("salt/engines/hook/ci/done")
		Expect([]any{hook.At("body"), at(hook, "headers", "Content-Type")}).To(is("[build 7, text/plain]"))
		Expect(post("a%0Ab", "")).To(Equal(400))
		Expect(post("large", strings.Repeat("x", 1<<20+1))).To(Equal(413))
	})

	It("come from a minion's script", func() {
		site := salttest.NewMaster(salttest.Go(), "").Start()
		site.AddMinion(salttest.Go(), "web", `engines: [script: {cmd: "echo '{tag: tick, data: {a: 1}}'", output: yaml, interval: 0.1}]`).Start()
		Expect(site.Run("salt-run", "state.event", "tick", "count=1").Stdout).To(ContainSubstring(`"data": {"a": 1, "id": "web"}`))
	})

	It("report presence", func() {
		r := start("presence_events: True\nloop_interval: 0.05")
		web := r.minion("web")
		r.listen(web)
		Expect(r.event("salt/presence/change").At("new")).To(ConsistOf("web"))
		Expect(r.event("salt/presence/present").At("present")).To(ConsistOf("web"))
	})

	It("come from the master's schedule", func() {
		r := start("schedule: {tick: {function: event.send, args: [tick], seconds: 1, run_on_start: false}}")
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
