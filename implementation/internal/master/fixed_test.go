package master_test

import (
	"context"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/master/masterjob"
	"github.com/saltsim/saltsim/implementation/internal/master/runners"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

var _ = Describe("As Salt has fixed it,", func() {
	It("a grain target expects no minion whose grains are unknown (68976)", func() {
		r := start("")
		r.minion("web").pillar("{role: web}")
		r.minion("unknown")
		expected := func(target string) any {
			return at(r.clear("{cmd: publish, key: $key, fun: test.ping, tgt_type: compound, tgt: "+target+"}"), "load", "minions")
		}
		Expect(expected("G@role:web")).To(ConsistOf("web"))
		Expect(expected("not G@role:web")).To(ConsistOf("unknown"))
	})

	It("a job is found by the metadata among its arguments (68481)", func() {
		r := start("")
		r.minion("web")
		jid := r.publish("tgt: web, fun: test.arg, arg: [{__kwarg__: true, metadata: {ticket: 7}}]")
		r.publish("tgt: web, fun: test.ping")
		Expect(r.runner("jobs.list_jobs", "search_metadata={ticket: 7}").(*value.Map).Keys()).To(ConsistOf(jid))
	})

	DescribeTable("other users pass through the master's folders only if they have grants (65317)", func(options string, mode int) {
		r := configure(options)
		Expect(os.Mkdir(r.cfg.CacheDir, 0o750)).To(Succeed())
		r.start(master.Parts{})
		Expect(must(os.Stat(r.cfg.CacheDir)).Mode().Perm()).To(BeEquivalentTo(mode))
	}, Entry("with", "publisher_acl: {nobody: [test.ping]}", 0o751), Entry("without", "", 0o750))

	It("state.event prints binary data in base64 (68411)", func() {
		r := start("")
		var printed strings.Builder
		set := runners.New(r.cfg, runners.Options{Stdout: &printed})
		defer set.Close()
		ctx, ended := context.WithCancel(r.ctx)
		go func() {
			defer ended()
			set.Run(ctx, masterjob.Call{Function: "state.event", Args: function.ParseCommandLine([]string{"binary", "count=1"})})
		}()
		Eventually(func() error {
			Expect(eventbus.Fire(r.ctx, localclient.BusAddress(r.cfg), "binary", value.NewMap("der", []byte{0xff, 0}))).To(Succeed())
			return ctx.Err()
		}).Should(HaveOccurred())
		Expect(printed.String()).To(ContainSubstring(`"der": "/wA="`))
	})
})
