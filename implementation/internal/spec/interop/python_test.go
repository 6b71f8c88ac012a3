package interop_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli"
	"github.com/saltsim/saltsim/implementation/x/defects"
)

const runnerSource = `
import salt.client, salt.runner

def caller(path):
    return salt.client.Caller(path).cmd("test.ping")

def clients():
    local = salt.client.LocalClient(__opts__["conf_file"])
    return {
        "cmd": local.cmd("sim*", "test.ping", timeout=60),
        "iter": [each["sim0"]["retcode"] for each in local.cmd_iter(["sim0"], "test.ping", tgt_type="list", timeout=60)],
        "async": len(local.cmd_async("sim0", "test.arg", [1], kwarg={"a": 2})),
        "nobody": [local.cmd("nobody", "test.ping"), local.cmd_async("nobody", "test.ping")],
        "runner": salt.runner.RunnerClient(__opts__).cmd("test.arg", [1, "a=2"], kwarg={"b": 3}),
    }
`

func partsOf(name string) cli.Parts {
	GinkgoHelper()
	defect, ok := defects.Lookup(name)
	Expect(ok).To(BeTrue())
	return defect.Parts()
}

var _ = Describe("Clients within a site", Ordered, ContinueOnFailure, func() {
	var site *salttest.Master
	var minion *salttest.Minion
	BeforeAll(func() {
		site = newSite(salttest.Go, apiOptions)
		site.Write("cache/extmods/runners/probe.py", runnerSource)
		minion = site.AddMinion(salttest.Go(), "web1", "grains: {role: web}")
		startFleet(site.Start(), "sim", 1, nil)
	})

	It("a Python runner publishes jobs and calls runners", func() {
		Expect(printed(site.Run("salt-run", "--out=json", "probe.clients"))).To(MatchJSON(
			`{"cmd": {"sim0": "sim0"}, "iter": [0], "async": 20, "nobody": [{}, 0], "runner": {"args": [1], "kwargs": {"a": 2, "b": 3}}}`))
	})

	It("a Python runner builds a Caller, under salt-run and through salt-api", func() {
		Expect(printed(site.Run("salt-run", "probe.caller", minion.ConfigFile))).To(Equal("True\n"))
		_, address := site.StartAPI("disable_ssl: true")
		reply := (&apiClient{base: "http://" + address}).send("POST /run",
			fmt.Sprintf(`{"client": "runner", "fun": "probe.caller", "path": %q, %s}`, minion.ConfigFile, asAdmin))
		Expect(reply.Body).To(MatchJSON(`{"return": [true]}`))
	})

	DescribeTable("the defect api-fd-leak", func(ctx SpecContext, orderMasters bool, leaked OmegaMatcher) {
		cfg := must(config.LoadMaster(site.ConfigFile))
		cfg.OrderMasters = orderMasters
		client := partsOf("api-fd-leak").API.NewClient(cfg)
		defer client.Close()
		opened := salttest.WatchDescriptors()
		for range 20 {
			must(client.Publish(ctx, localclient.Job{Target: "sim0", Function: "test.ping"}))
		}
		Expect(opened()).To(leaked)
	},
		Entry("leaks under order_masters", true, BeNumerically(">=", 15)),
		Entry("and not otherwise", false, BeNumerically("<", 5)),
	)
})
