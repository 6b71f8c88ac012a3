package fleet_test

import (
	"context"
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

var _ = Describe("A simulated state run", Ordered, ContinueOnFailure, func() {
	var m *master
	var f *watched
	var outside string
	BeforeAll(func() {
		m, outside = startMaster("", "fileserver_list_cache_time: 0"), GinkgoT().TempDir()
		for name, text := range map[string]string{
			"one/init.sls": "one:\n  file.managed:\n    - source: salt://one/file",
			"one/file":     "first",
			"choice.sls":   "{{ pillar.get('word', 'none') }}-{{ grains.id }}: test.nop",
			"broken.sls":   "a: test.nop\n{{ nonsense }}",
			"lost.sls":     "a:\n  file.managed:\n    - source: salt://nowhere",
			"python.sls":   "#!py\ndef run(): return {}",
			"guess.sls":    "{{ salt['cmd.run']('uname').split()[0] }}: test.nop",
			"depends.sls":  "include: [python, guess]\nextend:\n  gone: {test: [{name: x}]}\nrest: test.nop",
			"danger.sls": fmt.Sprintf(`{%% do salt['cmd.run']('touch %[1]s/a') %%}{%% do salt.file.write('%[1]s/b', 'x') %%}
{%% do salt['grains.setval']('a', 'b') %%}
touch %[1]s/c: cmd.run
%[1]s/d:
  file.managed: [{source: 'salt://one/file'}]`, outside),
		} {
			m.write("states/"+name, text)
		}
		f = m.startFleet(minions("state-", 1, ""))
	})
	apply := func(target string, args ...any) client.Return {
		GinkgoHelper()
		f.takeRequests()
		return m.run(target, "state.apply", args...)[0]
	}
	requests := func(w *watched) map[string]int {
		counts := map[string]int{}
		Eventually(func() map[string]int { // The return's event may come before its acknowledgement.
			for cmd, count := range w.takeRequests() {
				counts[cmd] += count
			}
			return counts
		}).Should(HaveKey("_return"))
		return counts
	}

	// The kept calibrations show these counts.
	DescribeTable("makes a real minion's requests", func(version string, finds, folders int) {
		config := minions(version+"-", 1, "")
		config.Salt = version
		w := m.startFleet(config)
		w.takeRequests()
		want := map[string]int{
			"_master_opts": 1, "_pillar": 1, "_file_envs": 1, "_master_tops": 1, "_file_list": 21, "_dir_list": folders,
			"_file_hash": 28, "_file_find": finds, "_serve_file": 24, "_return": 1,
		}
		if finds == 0 {
			delete(want, "_file_find")
		}
		answer := apply(version + "-*")
		Expect(requests(w)).To(Equal(want))
		Expect(answer.Retcode).To(BeZero())
		Expect(answer.Value.(*value.Map).Len()).To(Equal(21))
		apply(version + "-*")
		delete(want, "_serve_file")
		Expect(requests(w)).To(Equal(want))
	}, Entry(nil, "3006.16", 21, 3), Entry(nil, "3008.2", 0, 2))

	It("fetches a file again only once it has changed", func() {
		apply("state-*", "one")
		Expect(requests(f)).To(HaveKeyWithValue("_serve_file", 4))
		apply("state-*", "one")
		Expect(requests(f)).To(Equal(map[string]int{"_master_opts": 1, "_pillar": 1, "_file_list": 1, "_file_hash": 4, "_file_find": 3, "_return": 1}))
		m.write("states/one/file", "the second")
		apply("state-*", "one")
		Expect(requests(f)).To(HaveKeyWithValue("_serve_file", 2))
	})

	It("renders with the minion's grains and the job's pillar", func() {
		answer := m.run("state-*", "state.sls", "choice", client.Keywords{"pillar": map[string]string{"word": "given"}})[0]
		Expect(answer.Value.(*value.Map).Keys()).To(ConsistOf("test_|-given-state-00001_|-given-state-00001_|-nop"))
	})

	It("runs no command and changes no file", func() {
		Expect(apply("state-*", "danger").Value.(*value.Map).Len()).To(Equal(2))
		Expect(filepath.Glob(outside + "/*")).To(BeEmpty())
	})

	It("reports what is wrong with the tree as a real minion would", func() {
		Expect(apply("state-*", "absent")).To(And(HaveField("Retcode", 1), HaveField("Value", ConsistOf("No matching sls found for 'absent' in env 'base'"))))
		Expect(apply("state-*", "broken")).To(And(HaveField("Retcode", 1), HaveField("Value", ConsistOf(ContainSubstring("'nonsense' is undefined")))))
		Expect(apply("state-*", "lost")).To(And(HaveField("Retcode", 2), HaveField("Value.String()", ContainSubstring("salt://nowhere not found"))))
	})

	It("leaves out, and names, the files that need a real machine", func() {
		Expect(apply("state-*", "depends").Value.(*value.Map).Keys()).To(ConsistOf("test_|-rest_|-rest_|-nop"))
		f.mu.Lock()
		defer f.mu.Unlock()
		Expect(f.skipped).To(ConsistOf("base:python.sls", "base:guess.sls"))
	})

	It("reaches the profile's size, and fails at its rate", func() {
		m.startFleet(minions("large-", 1, "functions: {state.apply: {size: 40KB, fails: 100%}}"))
		answer := m.run("large-*", "state.highstate")[0]
		Expect(answer.Retcode).To(Equal(2))
		Expect(len(must(value.Pack(answer.Value, value.Network)))).To(BeNumerically("~", 40<<10, 400))
	})

	It("returns a scheduled highstate for the master to store as a job", func(ctx context.Context) {
		events := must(m.client.Events(ctx, "salt/job/"))
		defer events.Close()
		Expect(f.Highstate(ctx, 0)).To(Succeed())
		event := must(events.Next(ctx))
		for event.Data.At("schedule") != fleet.HighstateSchedule {
			event = must(events.Next(ctx))
		}
		Expect(event.Data.At("tgt")).To(Equal("state-00001"), "the master names the target only of a return under req")
		found := must(m.client.Runner(ctx, "jobs.lookup_jid", event.Data.At("jid")))
		Expect(fmt.Sprint(found)).To(ContainSubstring("app-worker-mail"))
	})

	It("stops at a pillar that does not render", func() {
		m.write("pillar/services.sls", "{{ nonsense }}")
		Expect(apply("state-*")).To(And(HaveField("Retcode", 5), HaveField("Value", ContainElement(HavePrefix("Pillar failed to render")))))
	})
})
