package modules_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// startSite starts a master and a minion, with a highstate that works in the returned directory.
func startSite(master, minion salttest.Install) (*salttest.Master, string) {
	GinkgoHelper()
	site, out := salttest.NewMaster(master, "timeout: 60\nnodegroups: {front: 'G@role:web'}"), GinkgoT().TempDir()
	site.Write("pillar/top.sls", "base: {'*': [app]}")
	site.Write("pillar/app.sls", "port: 8080\nout: "+out)
	site.Write("salt/top.sls", "base:\n  front: [match: nodegroup, app]\n  'db*': [ghost]")
	site.Write("salt/app/conf.j2", "listen {{ pillar.port }} on {{ grains.id }}\n")
	site.Write("salt/app/static/css/site.css", "body {}\n")
	site.Write("salt/app/files.sls", "static: {file.recurse: [name: {{ pillar.out }}/static, source: 'salt://app/static']}")
	site.Write("salt/app/init.sls", `
include: [.files]
conf: {file.managed: [name: {{ pillar.out }}/conf, source: 'salt://app/conf.j2', template: jinja, fire_event: configured]}
reload: {cmd.wait: [name: echo reloaded >> {{ pillar.out }}/log, watch: [file: conf]]}
announce: {event.wait: [name: app/deployed, data: {port: {{ pillar.port }}}, watch: [file: conf]]}
`)
	site.Start().AddMinion(minion, "web1", "grains: {role: web}").Start()
	return site, out
}

var _ = DescribeTable("a highstate from a master", func(master, minion func() salttest.Install) {
	site, out := startSite(master(), minion())
	client := localclient.New(site.Config)
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
	defer cancel()
	events, err := client.Events(ctx, "")
	Expect(err).NotTo(HaveOccurred())
	defer events.Close()

	first := site.Run("salt", "web1", "state.apply")
	Expect(first.Stdout).To(ContainSubstring("Succeeded: 4 (changed=4)\nFailed:    0"), first.Stderr)
	Expect(first.Status).To(BeZero())
	for fired, sent := false, false; !fired || !sent; {
		event, err := events.Next(ctx)
		Expect(err).NotTo(HaveOccurred())
		fired = fired || strings.HasPrefix(event.Tag, "salt/state_result/") && strings.HasSuffix(event.Tag, "/web1/configured")
		sent = sent || event.Tag == "app/deployed"
	}
	Expect(site.Run("salt", "web1", "state.apply").Stdout).To(ContainSubstring("Succeeded: 4\nFailed:    0"))

	site.Write("pillar/app.sls", "port: 9090\nout: "+out)
	Expect(site.Run("salt", "web1", "state.apply").Stdout).To(ContainSubstring("+listen 9090 on web1"))
	Expect(os.ReadFile(filepath.Join(out, "log"))).To(BeEquivalentTo("reloaded\nreloaded\n"))
	Expect(os.ReadFile(filepath.Join(out, "static/css/site.css"))).To(BeEquivalentTo("body {}\n"))
	Expect(site.Run("salt", "web1", "state.apply", "ghost").Status).To(Equal(1))
},
	Entry("saltgo to saltgo", salttest.Go, salttest.Go),
	Entry("saltgo to Salt", Label("real-salt"), salttest.Go, salttest.Real),
	Entry("Salt to saltgo", Label("real-salt"), salttest.Real, salttest.Go),
)

var _ = salttest.OnBoth("the schedule and beacon states", func(install func() salttest.Install) {
	It("change a running minion, once", func() {
		minion := install()
		site := salttest.NewMaster(salttest.Go(), "timeout: 60")
		site.Write("salt/s.sls", `
add: {schedule.present: [name: job, function: test.ping, hours: 1]}
same: {schedule.present: [name: job, function: test.ping, hours: 1]}
change: {schedule.present: [name: job, function: test.ping, hours: 2]}
remove: {schedule.absent: [name: job]}
gone: {schedule.absent: [name: job]}
watch: {beacon.present: [name: memusage, percent: 100%, interval: 3600]}
watched: {beacon.present: [name: memusage, percent: 100%, interval: 3600]}
unwatch: {beacon.absent: [name: memusage]}
unwatched: {beacon.absent: [name: memusage]}
`)
		site.Start().AddMinion(minion, "web1", "").Start()
		got := salttest.OutcomesOf(site.Run("salt", "web1", "state.apply", "s", "--out=json").Stdout)
		Expect(got["add"]).To(salttest.EndAs(true, "Adding new job job to schedule", `{"job": "added"}`))
		Expect(got["same"]).To(salttest.EndAs(true, "Job job in correct state", `{}`))
		Expect(got["change"].Comment).To(Equal("Modifying job job in schedule"))
		Expect(got["remove"]).To(salttest.EndAs(true, "Removed job job from schedule", `{"job": "removed"}`))
		Expect(got["gone"]).To(salttest.EndAs(true, "Job job not present in schedule", `{}`))
		Expect(got["watch"]).To(salttest.EndAs(true, "Adding memusage to beacons", `{}`))
		Expect(got["watched"]).To(salttest.EndAs(true, "Job memusage in correct state", `{}`))
		Expect(got["unwatch"]).To(salttest.EndAs(true, "Removed memusage from beacons", `{}`))
		Expect(got["unwatched"]).To(salttest.EndAs(true, "memusage not configured in beacons", `{}`))
	})
})
