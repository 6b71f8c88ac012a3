package minion_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

const fetchingBeacon = `
def beacon(config):
    options = config if isinstance(config, dict) else config[0]
    return [{"path": options["fetch"] and __salt__["cp.cache_file"]("salt://probe")}]
`

const tallyReturner = `
def returner(ret):
    __salt__["event.send"]("tally/" + ret["schedule"], {"result": ret["return"]})
`

// A fetchingMinion has a Python beacon that fetches a file, and is given its schedule through pillar.
type fetchingMinion struct {
	*salttest.Minion
	site master
	pid  any
}

func startFetching(transport, defect string, beaconFetches bool) fetchingMinion {
	needPython()
	site := startMaster(salttest.Go(), "transport: "+transport)
	GinkgoT().Setenv(defectVariable, defect)
	m := fetchingMinion{Minion: site.AddMinion(salttest.Go(), "m", "").Start(), site: site}
	m.pid = site.call("m", "grains.get", "pid")
	site.Write("salt/probe", "x")
	site.Write("salt/_beacons/fetcher.py", fetchingBeacon)
	site.Write("salt/_returners/tally.py", tallyReturner)
	site.Write("pillar/top.sls", "base: {'*': [beacon]}")
	site.Write("pillar/beacon.sls", fmt.Sprintf("beacons: {fetcher: [{fetch: %t}, {interval: 0.2}]}", beaconFetches))
	ticks := site.listen("salt/beacon/m/fetcher/")
	Expect(at(site.call("m", "saltutil.sync_all"), "beacons")).To(ConsistOf("beacons.fetcher"))
	Expect(pyval.Truthy(ticks().Data.At("path"))).To(Equal(beaconFetches))
	return m
}

// schedule returns a function that waits for the job's next finished run.
func (m fetchingMinion) schedule(name, job string) func() eventbus.Event {
	runs := m.site.listen("tally/" + name)
	m.site.Write("pillar/top.sls", "base: {'*': [beacon, schedule]}")
	m.site.Write("pillar/schedule.sls", fmt.Sprintf("schedule: {%s: {%s, seconds: 0.2, return_job: false, returner: tally}}", name, job))
	Expect(m.site.call("m", "saltutil.refresh_pillar")).To(BeTrue())
	return runs
}

const fetchJob = "function: cp.cache_file, args: ['salt://probe']"

var _ = Describe("A Python beacon and a scheduled job that both fetch a file", func() {
	DescribeTable("keep running, and leave no process", func(transport, defect string, beaconFetches bool) {
		m := startFetching(transport, defect, beaconFetches)
		runs := m.schedule("fetch", fetchJob)
		for range 3 {
			Expect(at(runs().Data, "data:result")).To(HaveSuffix("/files/base/probe"))
		}
		python := childrenOf(m.pid)
		Expect(python).To(HaveLen(1))
		Expect(m.Stop(syscall.SIGTERM)).To(BeZero())
		Expect(isAlive(python[0])).To(BeFalse())
	},
		Entry("in saltgo", "zeromq", "", true),
		Entry("in saltgo, over TCP", "tcp", "", true),
		Entry("with the defect, if the beacon fetches nothing", "zeromq", "beacon-schedule-hang", false),
	)

	It("make the job spin with the defect, though a job that fetches nothing is unharmed", func() {
		m := startFetching("zeromq", "beacon-schedule-hang", true)
		Expect(at(m.schedule("ping", "function: test.ping")().Data, "data:result")).To(BeTrue())
		python := childrenOf(m.pid)

		m.schedule("fetch", fetchJob)
		Eventually(func() any { return at(m.site.call("m", "schedule.job_status", "fetch"), "_skip_reason") }).Should(Equal("maxrunning"))
		Eventually(childrenOf).WithArguments(m.pid).Should(HaveLen(2))
		spinner := slices.DeleteFunc(childrenOf(m.pid), func(pid int) bool { return pid == python[0] })[0]
		Eventually(hostinfo.Text).WithArguments(fmt.Sprintf("/proc/%d/fdinfo/3", spinner)).Should(MatchRegexp(`eventfd-count: +[1-9]`))
		userTicks := func() int { return must(strconv.Atoi(hostinfo.Rows(fmt.Sprintf("/proc/%d/stat", spinner))[0][13])) }
		Eventually(userTicks).Should(BeNumerically(">", userTicks()+20))

		pid := int(m.pid.(int64))
		Expect(syscall.Kill(pid, syscall.SIGTERM)).To(Succeed())
		Eventually(isAlive).WithArguments(pid).Should(BeFalse())
		Expect(isAlive(spinner)).To(BeTrue())
		Expect(syscall.Kill(spinner, syscall.SIGTERM)).To(Succeed())
		Eventually(isAlive).WithArguments(spinner).Should(BeFalse())
		Expect(m.Stop(syscall.SIGTERM)).To(BeZero())
	})
})

var _ = Describe("Python extensions", func() {
	BeforeEach(needPython)

	It("are synced, crash alone, and go when their files do", func() {
		m := newLocal("")
		write(m.dir+"/salt/_grains/rack.py", "def rack(grains):\n    return {'rack': grains['id'] + '-7'}\n")
		write(m.dir+"/salt/_states/shout.py", "def loud(name):\n    return __states__['test.succeed_with_changes'](name.upper())\n")
		module := write(m.dir+"/salt/_modules/extra.py",
			"import os\ndef rack():\n    return __salt__['grains.get']('rack')\ndef fail():\n    1 / 0\ndef die():\n    os._exit(3)\n")
		Expect(at(m.call("saltutil.sync_all"), "modules")).To(ConsistOf("modules.extra"))
		Expect(m.call("saltutil.sync_modules")).To(BeEmpty())

		_, err := m.try("extra.fail")
		Expect(err).To(MatchError(And(ContainSubstring("ZeroDivisionError"), ContainSubstring(`extra.py", line 5`))))
		_, err = m.try("extra.die")
		Expect(err).To(HaveOccurred())
		Expect(m.call("extra.rack")).To(Equal("local-7"))
		Expect(at(m.call("state.single", "shout.loud", "x"), "shout_|-x_|-x_|-loud:changes:testing:new")).NotTo(BeNil())

		Expect(os.Remove(module)).To(Succeed())
		Eventually(func() error {
			m.call("saltutil.sync_modules")
			_, err := m.try("extra.rack")
			return err
		}).Should(MatchError("'extra.rack' is not available."))
	})

	It("run as engines, which do not hold up a stop", func() {
		site := startMaster(salttest.Go(), "")
		next := site.listen("engine/")
		m := site.AddMinion(salttest.Go(), "m", "engines: [{hello: {to: world}}]")
		m.Write("var/cache/salt/minion/extmods/engines/hello.py",
			"import time\ndef start(to):\n    __salt__['event.send']('engine/' + to)\n    time.sleep(600)\n")
		m.Start()
		Expect(next().Tag).To(Equal("engine/world"))
		Expect(m.Stop(syscall.SIGTERM)).To(BeZero())
	})
})
