package minion_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution/schedule"
	"github.com/saltsim/saltsim/implementation/internal/minion/beacons"
)

// serve runs something until the spec ends.
func serve(run func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	DeferCleanup(func() {
		cancel()
		running.Wait()
	})
}

var _ = Describe("The scheduler", func() {
	var scheduler *schedule.Scheduler
	var started chan schedule.Job
	BeforeEach(func() {
		started = make(chan schedule.Job, 1000)
		scheduler = schedule.New(func(ctx context.Context, job schedule.Job) {
			started <- job
			if job.Function == "hang" {
				<-ctx.Done()
			}
		})
		serve(scheduler.Serve)
	})
	set := func(entries string) { Expect(scheduler.Set(yamlMap(entries), yamlMap("tea: 4:00pm"))).To(Succeed()) }
	status := func() schedule.Status {
		status, _ := scheduler.Status("j")
		return status
	}

	It("repeats a job with its arguments", func() {
		set("j: {function: f, seconds: 0.1, args: [1], kwargs: {k: v}, return_job: false}")
		for range 2 {
			var job schedule.Job
			Eventually(started).Should(Receive(&job))
			Expect(pyval.Repr(job.Args.Wire())).To(Equal("[1, {'__kwarg__': True, 'k': 'v'}]"))
			Expect(job.ReturnJob).To(BeFalse())
		}
	})

	It("counts a run towards maxrunning even after the entry changes", func() {
		set("j: {function: hang, seconds: 0.1, maxrunning: 2}")
		Eventually(status).Should(HaveField("SkipReason", "maxrunning"))
		set("j: {function: hang, seconds: 0.11, maxrunning: 2}")
		planned := status().Next
		Eventually(status).Should(HaveField("Next", BeTemporally(">", planned)))
		Expect(started).To(HaveLen(2))
	})

	It("keeps an unchanged entry's timing, and runs it at start only once", func() {
		set("j: {function: f, hours: 1, run_on_start: true, splay: 600}")
		Eventually(started).Should(Receive())
		before := status()
		set("j: {function: f, hours: 1, run_on_start: true, splay: 600}\nk: {function: g, run_on_start: true}")
		Eventually(started).Should(Receive(HaveField("Name", "k")))
		Expect(status()).To(Equal(before))
	})

	It("runs an interval job at the start, unless it says not to or may not run then (61964)", func() {
		set(`{a: {function: f, hours: 1, run_on_start: false}, b: {function: f, hours: 1, after: '2201-01-01'}, c: {function: f, cron: '5 4 29 2 *'}}`)
		Consistently(started).ShouldNot(Receive())
		set("j: {function: f, hours: 1}")
		Eventually(started).Should(Receive(HaveField("Name", "j")))
	})

	It("adds splay", func() {
		set("j: {function: f, hours: 1, splay: {start: 7200, end: 7300}}")
		Expect(status().Next).To(BeTemporally("~", time.Now().Add(3*time.Hour), 10*time.Minute))
	})

	DescribeTable("plans", func(timing, layout, want string) {
		set("j: {function: f, " + timing + "}")
		Expect(status().Next.Format(layout)).To(Equal(want))
		Expect(status().Next).To(BeTemporally(">", time.Now().Add(-time.Minute)))
	},
		Entry("cron", "cron: '5 4 * * 7'", "Mon 15:04", "Sun 04:05"),
		Entry("a time of day", "when: '5:30pm'", "15:04", "17:30"),
		Entry("a time that YAML took for a number", "when: 17:30", "15:04", "17:30"),
		Entry("a weekday", "when: 'Tuesday 3:00 PM'", "Mon 15:04", "Tue 15:00"),
		Entry("the first date still to come", "when: ['2001-01-01 10:00', '2201-02-03T04:05:06', '3/3/2201 1pm']", time.DateTime, "2201-02-03 04:05:06"),
		Entry("a named time", "when: tea", "15:04", "16:00"),
		Entry("once", "once: '03.02.2201 04:05', once_fmt: '%d.%m.%Y %H:%M'", time.DateTime, "2201-02-03 04:05:00"),
	)

	DescribeTable("skips", func(entries, reason string) {
		set(entries)
		Eventually(status).Should(HaveField("SkipReason", reason))
		Expect(started).To(BeEmpty())
	},
		Entry("when all are disabled", "{enabled: false, j: {function: f, seconds: 0.1}}", "disabled"),
		Entry("before after", "j: {function: f, seconds: 0.1, after: '2201-01-01'}", "after_not_passed"),
		Entry("past until", "j: {function: f, seconds: 0.1, until: '2001-01-01'}", "until_passed"),
		Entry("outside range", "j: {function: f, seconds: 0.1, range: {start: '2001-01-01', end: '2002-01-01'}}", "not_in_range"),
		Entry("in a range for all", "{skip_during_range: {start: '2001-01-01', end: '2201-01-01'}, j: {function: f, seconds: 0.1}}", "in_skip_range"),
	)

	DescribeTable("names a bad entry and keeps the others", func(entry, want string) {
		Expect(scheduler.Set(yamlMap("j: {function: f, run_on_start: true}\nbad: "+entry), nil)).
			To(MatchError(And(ContainSubstring("job bad"), ContainSubstring(want))))
		Eventually(started).Should(Receive())
	},
		Entry("no map", "5", "not a dictionary"),
		Entry("no function", "{seconds: 1}", "no function"),
		Entry("two timings", "{function: f, seconds: 1, cron: '* * * * *'}", "together"),
		Entry("a bad cron line", "{function: f, cron: 'TZ=x'}", "Invalid cron string"),
		Entry("a bad date", "{function: f, when: soon}", "Invalid date string soon"),
	)
})

// beaconHost lends beacons a local minion's functions, and stands in for the service module.
type beaconHost struct {
	local
	events                     chan beacons.Event
	serviceRunning, stateIsRun atomic.Bool
}

func (h *beaconHost) ID() string           { return "local" }
func (h *beaconHost) Extensions() []string { return nil }
func (h *beaconHost) Disabled() []string   { return nil }
func (h *beaconHost) StateRunning() bool   { return h.stateIsRun.Load() }

func (h *beaconHost) Call(ctx context.Context, name string, args function.Args) (any, error) {
	if name == "service.status" {
		return h.serviceRunning.Load(), nil
	}
	return h.local.Call(ctx, name, args)
}

func (h *beaconHost) CallExtension(ctx context.Context, name string, args function.Args) (any, error) {
	return h.Env().Extensions("beacons").Call(ctx, h.Env(), name, args)
}

func (h *beaconHost) Emit(ctx context.Context, events []beacons.Event) {
	for _, event := range events {
		select {
		case h.events <- event:
		case <-ctx.Done():
		}
	}
}

var _ = Describe("Beacons", func() {
	var host *beaconHost
	var manager *beacons.Manager
	BeforeEach(func() {
		host = &beaconHost{local: newLocal(""), events: make(chan beacons.Event, 100)}
		manager = beacons.New(host, time.Millisecond)
		serve(manager.Serve)
	})
	next := func() (event beacons.Event) {
		GinkgoHelper()
		Eventually(host.events).Should(Receive(&event))
		return event
	}

	DescribeTable("report", func(configured, tag, path string, want OmegaMatcher) {
		manager.Set(yamlMap(configured))
		event := next()
		Expect(event.Tag).To(HavePrefix("salt/beacon/local/" + tag + "/"))
		Expect(event.Data.At("id")).To(Equal("local"))
		Expect(at(event.Data, path)).To(want)
	},
		Entry("memory", "memusage: [{percent: 0%}]", "memusage", "memusage", BeNumerically("~", 50, 50)),
		Entry("disks, in the map form", "diskusage: {/: 0%}", "diskusage", "mount", Equal("/")),
		Entry("load", "load: [{averages: {1m: [9000, 9001]}}]", "load", "15m", BeNumerically(">=", 0)),
		Entry("status, under another name", "mine: [{beacon_module: status}, {meminfo: [MemTotal]}]", "mine", "data:meminfo:MemTotal:unit", Equal("kB")),
	)

	It("report a service only when it changes", func() {
		manager.Set(yamlMap("service: [{services: {web: {onchangeonly: true}}}]"))
		Expect(at(next().Data, "web:running")).To(BeFalse())
		host.serviceRunning.Store(true)
		Expect(at(next().Data, "web:running")).To(BeTrue())
	})

	It("watch a tree, with its new folders and without its exclusions", func() {
		root := GinkgoT().TempDir()
		manager.Set(yamlMap(fmt.Sprintf("inotify: [{files: {%s: {mask: [create], recurse: true, auto_add: true, exclude: ['*.tmp']}}}]", root)))
		attempt := 0
		Eventually(func() chan beacons.Event {
			attempt++
			write(filepath.Join(root, strconv.Itoa(attempt)), "")
			return host.events
		}).Should(Receive())

		Expect(os.Mkdir(root+"/sub", 0o755)).To(Succeed())
		Eventually(func() any { return next().Data.At("change") }).Should(Equal("IN_CREATE|IN_ISDIR"))
		write(root+"/sub/x.tmp", "")
		write(root+"/sub/x", "")
		event := next()
		Expect(event.Tag).To(Equal("salt/beacon/local/inotify/" + root + "/sub"))
		Expect(event.Data.At("path")).To(Equal(root + "/sub/x"))
	})

	DescribeTable("refuse", func(name, configured, want string) {
		Expect(manager.Validate(context.Background(), name, yamlMap("c: "+configured).At("c"))).To(MatchError(ContainSubstring(want)))
	},
		Entry("an unknown module", "nope", "[]", `"nope" is not available`),
		Entry("a list of text", "load", "[x]", "list of dictionaries"),
		Entry("a bad percentage", "memusage", "[{percent: lots}]", "not a percentage"),
		Entry("a bad mask", "inotify", "[{files: {/x: {mask: [tickle]}}}]", "invalid mask option tickle"),
	)
})
