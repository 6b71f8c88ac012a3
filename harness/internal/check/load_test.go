package check_test

import (
	"slices"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

const planSource = `
format: 1
name: p
nodes: {master: {}, fleet: {virtual: 400}}
steps:
  - {name: work, load: {duration: 1m, operations: [{name: ping, job: {fun: test.ping}}, {name: event, minion: event}]}}
checks:
  - threshold: ping.p99<2s
`

// level is one stage of a made-up load run on 2 cores. CPU is in cores.
type level struct {
	record.LoadStage
	latency                   time.Duration
	ping                      record.LoadCounts
	master, generator, others float64
	unsampled                 bool
	lag, interval             time.Duration
	// processes gives the master's at a time; the first of them uses the CPU.
	processes func(at time.Duration) []record.Process
}

func goodLevel(minions int, changes ...func(*level)) level {
	l := level{
		LoadStage: record.LoadStage{Minions: minions, Joined: minions, Scale: 1, Returns: record.LoadReturns{Delivered: 100}},
		latency:   time.Second, ping: record.LoadCounts{Name: "ping", Count: 100}, master: 0.4, generator: 0.1, interval: time.Second,
		processes: func(time.Duration) []record.Process {
			return []record.Process{{PID: 1, Command: "salt-master", State: "R", PSS: 50 << 20, Descriptors: 100}}
		},
	}
	for _, change := range changes {
		change(&l)
	}
	return l
}

func judgeLoad(setup record.LoadSetup, levels ...level) result.Scenario {
	GinkgoHelper()
	r := &record.Record{Header: record.Header{Source: planSource}}
	var now, cpu time.Duration
	add := func(entries ...record.Entry) {
		for _, entry := range entries {
			entry.At = now
			r.Entries.Add(entry)
		}
	}
	sample := func(l level, purpose record.Purpose) record.Entry {
		if l.unsampled && purpose == record.Periodic {
			return record.Entry{}
		}
		processes := l.processes(now)
		processes[0].CPU = cpu
		return record.Entry{Sample: &record.Sample{Node: "master", Purpose: purpose, Clock: now, CPU: cpu, Processes: processes}}
	}
	setup.Cores = 2
	add(record.Entry{Start: &record.Start{Node: "master"}}, sample(levels[0], record.Baseline), record.Entry{Step: &record.Step{Name: "work"}},
		record.Entry{Load: &record.Load{Setup: &setup}}, sample(levels[0], record.Periodic))
	for i, l := range levels {
		used := func(cores float64) time.Duration { return time.Duration(cores * float64(l.interval)) }
		for range 60 {
			now, cpu = now+l.interval, cpu+used(l.master)
			add(record.Entry{Sample: &record.Sample{Node: "fleet@1", Clock: now}}, sample(l, record.Periodic), record.Entry{Load: &record.Load{Step: "work", Interval: &record.LoadInterval{
				Length: l.interval, Stage: i + 1, Lag: l.lag, FreeMemory: 0.5, GeneratorCPU: used(l.generator), MachineCPU: used(l.master + l.generator + l.others),
			}}})
		}
		latencies := hdr.New(1, 1e9, 3)
		Expect(latencies.RecordValues(l.latency.Microseconds(), int64(l.ping.Count))).To(Succeed())
		encoded, err := latencies.Encode(hdr.V2CompressedEncodingCookieBase)
		Expect(err).NotTo(HaveOccurred())
		l.Number, l.Duration, l.Operations = i+1, 60*l.interval, []record.LoadOperation{{LoadCounts: l.ping, Histogram: string(encoded)}}
		add(record.Entry{Load: &record.Load{Step: "work", Stage: &l.LoadStage}})
	}
	add(record.Entry{Step: &record.Step{Name: "work", End: true}}, sample(levels[len(levels)-1], record.Final),
		record.Entry{Exit: &record.Exit{Node: "master", Asked: true}}, record.Entry{Stop: &record.Stop{Node: "master"}}, record.Entry{End: &record.End{}})
	outcome, err := catalog.Judge(r)
	Expect(err).NotTo(HaveOccurred())
	return outcome
}

func hasCheck(name string, verdict result.Verdict, message string) OmegaMatcher {
	return HaveField("Checks", ContainElement(And(HaveField("Name", name), HaveField("Verdict", verdict), HaveField("Message", MatchRegexp(message)))))
}

func slow(master, generator, others float64) func(*level) {
	return func(l *level) { l.latency, l.master, l.generator, l.others = 3*time.Second, master, generator, others }
}

// soaking runs for hours, with memory and descriptors as functions of them.
func soaking(hours float64, megabytes, descriptors func(hours float64) float64) func(*level) {
	return func(l *level) {
		l.interval = time.Duration(hours * float64(time.Minute))
		l.processes = func(at time.Duration) []record.Process {
			return []record.Process{{PID: 1, Command: "salt-master", PSS: uint64(megabytes(at.Hours()) * (1 << 20)), Descriptors: int(descriptors(at.Hours()))}}
		}
	}
}

// replacing has that many of the master's processes start again every so often, for 4 hours.
func replacing(n int, every time.Duration) func(*level) {
	return func(l *level) {
		l.interval = 4 * time.Minute
		l.processes = func(at time.Duration) []record.Process {
			processes := slices.Repeat([]record.Process{{PID: 1, Command: "python salt-master"}}, n+1)
			for i := 1; i <= n; i++ {
				processes[i].PID = 10*(1+int(at/every)) + i
			}
			return processes
		}
	}
}

func level100(float64) float64 { return 100 }

var _ = Describe("A load run", func() {
	DescribeTable("is judged", func(threshold string, change func(*level), name string, verdict result.Verdict, message string) {
		var setup record.LoadSetup
		if threshold != "" {
			setup.Thresholds = []string{threshold}
		}
		outcome := judgeLoad(setup, goodLevel(100, change))
		Expect(outcome).To(hasCheck(name, verdict, message))
		Expect(outcome.Verdict).To(Equal(verdict))
	},
		Entry("with errors", "", func(l *level) { l.ping.Errors = 1 }, "operations-ran", result.Fail, "ping: 1 of 100 returned an error"),
		Entry("with errors that a threshold allows", "ping.errors<2%", func(l *level) { l.ping.Errors = 1 }, "operations-ran", result.Pass, "100 operations ran"),
		Entry("with errors that the profile asks for", "", func(l *level) { l.ping.Errors, l.ping.Simulated = 2, 2 }, "operations-ran", result.Pass, "100 operations ran"),
		Entry("with nothing run", "", func(l *level) { l.ping.Count, l.Returns.Delivered, l.LeftOut = 0, 0, []string{"ping: no way"} },
			"operations-ran", result.Inconclusive, "none of the plan's operations was run"),
		Entry("with memory that cannot be read", "master.memory<1MB", func(l *level) {
			l.processes = func(time.Duration) []record.Process { return []record.Process{{PID: 1, MemoryUnread: true}} }
		}, "master.memory<1MB", result.Inconclusive, "not measured: the memory of master"),
		Entry("on a full machine with no process to look at", "", func(l *level) { l.latency, l.master, l.others, l.unsampled = 3*time.Second, 0, 1.8, true },
			"ping.p99<2s", result.Inconclusive, "without --pid"),
		Entry("good", "", func(*level) {}, "ping.p99<2s", result.Pass, `p99 of ping was 1 s`),
		Entry("slow", "", slow(1.8, 0.2, 0), "ping.p99<2s", result.Fail, `was 3 s`),
		Entry("by the command line's limit in place of the plan's", "ping.p99<4s", slow(1.8, 0.2, 0), "ping.p99<4s", result.Pass, `3 s`),
		Entry("slow behind a busy generator", "", slow(0.5, 1.5, 0), "generator-kept-up", result.Inconclusive, `generator saturated first`),
		Entry("far too slow, beside a generator that takes twice what the master does", "ping.p99<100ms", slow(0.58, 1.14, 0),
			"generator-kept-up", result.Inconclusive, `master used 0.6, the generator 1.1`),
		Entry("too slow for a busy generator to explain", "", func(l *level) { l.latency, l.master, l.generator = 10*time.Minute, 0.5, 1.5 },
			"ping.p99<2s", result.Fail, `p99 of ping was`),
		Entry("on too few samples", "", func(l *level) { l.ping.Count = 99 }, "ping.p99<2s", result.Inconclusive, `at least 100 samples, and ping has 99`),
		Entry("on one slow sample", "", func(l *level) { l.ping.Count, l.latency = 1, 3*time.Second }, "ping.p99<2s", result.Inconclusive, `ping has 1,`),
		Entry("on a few samples that are all slow", "", func(l *level) { l.ping.Count, l.latency = 5, 3*time.Second }, "ping.p99<2s", result.Fail, `was 3 s`),
		Entry("on resends", "operations.resent<5", func(l *level) { l.Resent = map[string]int{"_auth": 6, "_return": 1} },
			"operations.resent<5", result.Fail, `7 requests again \(_auth 6, _return 1\)`),
		Entry("slow on a crowded machine", "", slow(0.3, 0.1, 1.6), "ping.p99<2s", result.Inconclusive, `busy with other work`),
		Entry("timed out on a crowded machine", "", func(l *level) { l.Returns.Unanswered, l.master, l.others = 5, 0.1, 1.8 },
			"returns-complete", result.Inconclusive, `5 unanswered, but the machine was busy`),
		Entry("slow behind a lagging generator", "", func(l *level) { l.latency, l.lag = 3*time.Second, 2*time.Second },
			"ping.p99<2s", result.Inconclusive, `waited up to 2 s`),
		Entry("with starts that the generator missed", "", func(l *level) { l.ping.Skipped = 3 }, "generator-kept-up", result.Inconclusive, `missed 3 starts`),
		Entry("out of ports", "", func(l *level) { l.Exhausted, l.Joined = "cannot assign requested address", 60 },
			"fleet-signed-in", result.Inconclusive, `only 60 of 100 .*generator saturated`),
		Entry("with minions left outside", "", func(l *level) { l.Joined = 60 }, "fleet-signed-in", result.Fail, `only 60 of 100`),
		Entry("with dropped starts", "", func(l *level) { l.ping.Dropped = 5 }, "operations-ran", result.Fail, `5 of 105 were dropped`),
		Entry("with failures under a generous limit", "ping.p99<1h", func(l *level) { l.ping.Failed = 2 }, "ping.p99<1h", result.Fail, `2 of 100 failed`),
		Entry("with a lost return", "", func(l *level) { l.Returns.Lost = 1 }, "returns-complete", result.Fail, `100 delivered, 1 lost`),
		Entry("with a lost return that is allowed", "returns.lost<1%", func(l *level) { l.Returns.Lost = 1 }, "returns.lost<1%", result.Pass, `1 of 101`),
		Entry("with another class than the allowed", "returns.lost<1%", func(l *level) { l.Returns.Doubled = 1 }, "returns-complete", result.Fail, `1 doubled`),
		Entry("without the figure", "event.p99<1s", func(*level) {}, "event.p99<1s", result.Inconclusive, `nothing to judge`),
		Entry("without what was left out", "event.max<1s", func(l *level) { l.LeftOut = []string{"event: why"} }, "event.max<1s", result.Inconclusive, `not measured: event: why`),
		Entry("cut short", "", func(l *level) { l.Cut = true }, "ping.p99<2s", result.Inconclusive, `cut short`),
		Entry("on CPU", "master.cpu<30%", func(*level) {}, "master.cpu<30%", result.Fail, `used 40% of a core`),
		Entry("on a leak of memory", "master.memory-growth<20MB/h", soaking(4, func(h float64) float64 { return 100 + 30*h }, level100),
			"master.memory-growth<20MB/h", result.Fail, `process 1 .* 30 MiB an hour`),
		Entry("on a cache that fills", "master.memory-growth<20MB/h", soaking(4, func(h float64) float64 { return 100 + 90*min(h, 2) }, level100),
			"master.memory-growth<20MB/h", result.Pass, `gained 0 an`),
		Entry("on a leak of descriptors", "master.descriptor-growth<10/h", soaking(4, level100, func(h float64) float64 { return 60 * h }),
			"master.descriptor-growth<10/h", result.Fail, `60.0 descriptors an hour`),
		Entry("on growth in too short a time", "master.memory-growth<20MB/h", soaking(0.1, level100, level100),
			"master.memory-growth<20MB/h", result.Inconclusive, `run for 41m0s or more`),
		Entry("with Salt's hourly recycling", "", replacing(2, 61*time.Minute), "no-crash", result.Pass, ``),
		Entry("with a third process replaced on the hour", "", replacing(3, 61*time.Minute), "no-crash", result.Fail, `replaced unasked`),
		Entry("with a process replaced early", "", replacing(1, 40*time.Minute), "no-crash", result.Fail, `replaced unasked`),
		Entry("with a process replaced late", "", replacing(1, 100*time.Minute), "no-crash", result.Fail, `replaced unasked`),
	)

	It("adds its stages up", func() {
		load := judgeLoad(record.LoadSetup{}, goodLevel(100), goodLevel(200, slow(0.8, 0.1, 0))).Load
		Expect(load.Returns.Expected).To(Equal(200))
		Expect(load.Operations).To(ConsistOf(And(HaveField("Count", 200), HaveField("P50", BeNumerically("~", 1, 0.01)), HaveField("P95", BeNumerically("~", 3, 0.01)))))
		Expect(load.Daemons).To(ConsistOf(And(HaveField("CPU", BeNumerically("~", 0.6)), HaveField("CPUPerReturn", BeNumerically("~", 0.36)))))
	})

	DescribeTable("finds capacity", func(last func(*level), verdict result.Verdict, lastGood int, message string) {
		outcome := judgeLoad(record.LoadSetup{Search: "fleet", Levels: 3, OpenFiles: 1024}, goodLevel(100), goodLevel(200), goodLevel(400, last))
		Expect(outcome).To(hasCheck("capacity", verdict, message))
		Expect(outcome.Verdict).To(Equal(verdict))
		Expect(outcome.Load.Capacity.LastGood).To(BeEquivalentTo(lastGood))
	},
		Entry(nil, slow(1.8, 0.2, 0), result.Pass, 200, `last good level is 200 minions; ping.p99<2s broke at 400 minions; what saturated: the master's CPU`),
		Entry(nil, slow(0.98, 0.2, 0), result.Pass, 200, `one process of the master: process 1 \(salt-master\) used 98%`),
		Entry(nil, slow(0.3, 0.1, 0), result.Pass, 200, `not CPU, memory or descriptors`),
		Entry(nil, func(l *level) {
			l.Joined, l.processes = 390, func(time.Duration) []record.Process { return []record.Process{{PID: 1, Descriptors: 1024}} }
		}, result.Pass, 200, `fleet-signed-in broke .* descriptors: .* limit of 1024`),
		Entry(nil, slow(0.5, 1.5, 0), result.Inconclusive, 200, `400 minions could not be judged: the generator saturated first`),
		Entry(nil, func(*level) {}, result.Pass, 400, `nothing broke`),
	)

	It("searches on past levels that have too few samples", func() {
		few := func(l *level) { l.ping.Count = 10 }
		search := record.LoadSetup{Search: "fleet", Levels: 3}
		Expect(judgeLoad(search, goodLevel(10, few), goodLevel(100), goodLevel(200, slow(1.8, 0.2, 0)))).
			To(hasCheck("capacity", result.Pass, `last good level is 100`))
		Expect(judgeLoad(search, goodLevel(10, few), goodLevel(200, slow(1.8, 0.2, 0)))).To(hasCheck("capacity", result.Inconclusive, `no level held`))
	})

	It("names a master's own CPU quota, which a busy machine does not excuse", func() {
		Expect(judgeLoad(record.LoadSetup{Search: "fleet", Levels: 2, MasterQuota: 0.5}, goodLevel(100), goodLevel(200, slow(0.49, 1.4, 0)))).
			To(hasCheck("capacity", result.Pass, `CPU quota: it used 0.49 cores, and its control group allows 0.50`))
	})

	It("takes its own quota for the machine", func() {
		Expect(judgeLoad(record.LoadSetup{Quota: 1}, goodLevel(100, slow(0.3, 0.7, 0)))).To(hasCheck("ping.p99<2s", result.Inconclusive, `of 1 cores`))
	})

	It("fails a search whose first level breaks", func() {
		Expect(judgeLoad(record.LoadSetup{Search: "rate", Levels: 9}, goodLevel(100, slow(1.8, 0.2, 0)))).
			To(hasCheck("capacity", result.Fail, `no level held; .* at 1 times the plan's rates`))
	})
})
