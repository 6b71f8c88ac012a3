package fleet_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

var _ = Describe("What reactors and schedules ask of a virtual minion", Ordered, ContinueOnFailure, func() {
	var m *master
	BeforeAll(func() {
		m = startMaster("", "fileserver_list_cache_time: 0")
		m.write("states/_modules/own/tool.py", "")
	})
	next := func(ctx context.Context, events *client.Events, wanted func(*value.Map) bool) *value.Map {
		for {
			if event := must(events.Next(ctx)); wanted(event.Data) {
				return event.Data
			}
		}
	}

	It("syncs modules, and refreshes its pillar afterwards", func() {
		config := minions("sync-", 1, "")
		config.Salt = "3008.2"
		f := m.startFleet(config)
		f.takeRequests()
		Expect(m.run("sync-*", "saltutil.sync_all")[0].Value.(*value.Map).At("modules")).To(ConsistOf("modules.own.tool"))
		Eventually(f.seen(func() int { return f.requests["_register_resources"] })).Should(Equal(1))
		Expect(f.takeRequests()).To(And(HaveKeyWithValue("_pillar", 1), HaveKeyWithValue("_file_list", 18)))
		Expect(m.run("sync-*", "saltutil.sync_modules")[0].Value).To(BeEmpty())
		Expect(m.run("sync-*", "saltutil.sync_nonsense")[0].Retcode).To(Equal(254))
		Expect(f.seen(func() int { return f.lacked["saltutil.sync_nonsense"] })()).To(Equal(1))
	})

	It("shows its states", func() {
		m.startFleet(minions("show-", 1, ""))
		show := func(function string, args ...any) any {
			return m.run("show-*", "state.show_"+function, args...)[0].Value
		}
		Expect(show("top").(*value.Map).At("base")).To(ContainElement("common"))
		Expect(show("highstate").(*value.Map).Keys()).To(ContainElements("motd", "app-settings"))
		Expect(show("sls", "app").(*value.Map).Keys()).To(And(ContainElement("app-settings"), Not(ContainElement("motd"))))
		Expect(show("states")).To(ContainElement("common.users"))
		Expect(show("lowstate")).To(HaveLen(21))
		Expect(show("sls", "absent")).To(ConsistOf(HavePrefix("No matching sls found")))
	})

	It("refuses a second state run, unless that is to run beside the first", func() {
		f := m.startFleet(minions("busy-", 1, "functions: {state.highstate: {duration: 1h}, state.apply: {}}"))
		f.takeRequests()
		jid := m.publish("busy-*", "state.highstate")
		Eventually(func() []client.Return { return m.run("busy-*", "state.show_top") }).
			Should(ConsistOf(HaveField("Value", ConsistOf(And(HavePrefix(`The function "state.highstate" is running`), HaveSuffix(jid))))))
		Expect(m.run("busy-*", "state.sls", "app", client.Keywords{"concurrent": true})[0].Retcode).To(BeZero())
	})

	It("runs its startup states", func(ctx SpecContext) {
		events := must(m.client.Events(ctx, "salt/job/"))
		defer events.Close()
		m.startFleet(minions("first-", 1, "minion: {startup_states: sls, sls_list: [app]}"))
		Expect(next(ctx, events, func(data *value.Map) bool { return data.At("id") == "first-00001" }).At("fun")).To(Equal("state.sls"))
	})

	It("takes up the schedule and the beacons of a pillar that it refreshes", func(ctx SpecContext) {
		f := m.startFleet(minions("own-", 1, "minion: {loop_interval: 0.05}\nbeacons: {diskusage: 100%}"))
		events := must(m.client.Events(ctx, "salt/"))
		defer events.Close()
		m.write("pillar/services.sls", `
schedule: {greet: {function: test.echo, args: [hello], seconds: 1}}
beacons: {status: [], diskusage: [{/: 80%}], inotify: [{files: {/etc: {}}}]}`)
		Eventually(f.statesOf(m.publish("own-*", "saltutil.refresh_pillar"))).Should(ContainElement(fleet.Acknowledged))
		Expect(next(ctx, events, func(data *value.Map) bool { return data.At("schedule") == "greet" }).At("return")).To(Equal("hello"))
		for _, name := range []string{"status", "diskusage"} {
			beacons := must(m.client.Events(ctx, "salt/beacon/own-00001/"+name+"/"))
			Expect(must(beacons.Next(ctx)).Data.String()).To(ContainSubstring("own-00001"))
			Expect(beacons.Close()).To(Succeed())
		}
		Expect(f.seen(func() int { return f.lacked["beacon inotify"] })()).To(Equal(1))
	})
})
