package check_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

func TestCheck(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Checks")
}

const source = `
format: 1
name: s
nodes: {master: {}, fleet: {virtual: 3}}
steps:
  - {name: direct, salt: {tgt: '*', fun: test.ping}}
  - {name: again, salt: {tgt: '*', fun: test.ping}}
  - {name: flood, flood: {returns: 60}, faults: {stalled-listeners: 1}}
checks:
  - {name: all, all-return: {step: direct, value: true}}
  - {name: same, same-result: {step: again, as: direct}}
  - {name: flows, progress: {step: flood}}
  - {name: leak, no-fd-leak: {node: master, per: flood}}
  - {name: connects, few-connects: {during: flood}}
`

// run holds what the specs vary. newRun is a run that passes every check.
type run struct {
	direct, again    record.Operation
	returned         []string
	marks            [3]int
	final, finalPID  int
	connects         int
	abandoned        int
	fired, stalls    bool
	cpu              time.Duration // used each second
	sampleEvery      time.Duration
	idleState        string
	idleCPU          time.Duration // used between glances
	glances          int
	exit             record.Exit
	stop             record.Stop
	cutShort, hasGap bool
}

func newRun() *run {
	ping := json.RawMessage(`{"m1": true, "m2": true, "m3": true}`)
	return &run{
		direct: record.Operation{Step: "direct", Result: ping}, again: record.Operation{Step: "again", Result: ping},
		returned: []string{"m1", "m2", "m3"}, marks: [3]int{20, 20, 20}, final: 20, finalPID: 7, fired: true,
		sampleEvery: time.Second, idleState: "S", glances: 15,
		exit: record.Exit{Node: "master", Asked: true}, stop: record.Stop{Node: "master"},
	}
}

// judge passes the record through its file format on the way.
func (r *run) judge() result.Scenario {
	var file bytes.Buffer
	whole := record.Record{Header: record.Header{Source: source}}
	var now, cpu time.Duration
	pid := 7
	add := func(entry record.Entry) {
		entry.At = now
		whole.Entries.Add(entry)
	}
	sample := func(s record.Sample, state string, descriptors int) {
		s.Node, s.Clock, s.CPU = "master", now, cpu
		s.Kinds = map[string]int{"socket": 20 + (descriptors-20)/3, "eventfd": (descriptors - 20) * 2 / 3}
		s.Processes = []record.Process{{PID: pid, Command: "salt-master", State: state, CPU: cpu, Descriptors: descriptors}}
		add(record.Entry{Sample: &s})
	}
	step := func(name string, body func()) {
		add(record.Entry{Step: &record.Step{Name: name}})
		body()
		add(record.Entry{Step: &record.Step{Name: name, End: true, Done: 60}})
	}

	add(record.Entry{Watch: &record.Watch{}})
	add(record.Entry{Start: &record.Start{Node: "master"}})
	for _, id := range []string{"m1", "m2", "m3"} {
		add(record.Entry{Ready: &record.Ready{Minion: id, Virtual: true}})
	}
	sample(record.Sample{Purpose: record.Baseline}, "S", 20)
	step("direct", func() {
		add(record.Entry{Event: &record.Event{Tag: "salt/job/1/new", JID: "1", Expected: []string{"m1", "m2", "m3"}}})
		for _, id := range r.returned {
			add(record.Entry{Event: &record.Event{Tag: "salt/job/1/ret/" + id, JID: "1", Minion: id}})
		}
		add(record.Entry{Operation: &r.direct})
	})
	add(record.Entry{Abandoned: &record.Abandoned{Connections: r.abandoned}})
	step("again", func() { add(record.Entry{Operation: &r.again}) })
	step("flood", func() {
		for i, descriptors := range r.marks {
			sample(record.Sample{Purpose: record.Mark, Step: "flood", Done: 30 * i}, "S", descriptors)
		}
		for range 200 {
			add(record.Entry{Event: &record.Event{Tag: "other"}})
		}
		for end := now + 30*time.Second; now < end; {
			now, cpu = now+r.sampleEvery, cpu+r.cpu
			sample(record.Sample{}, "S", 20)
		}
		if r.stalls {
			add(record.Entry{Stall: &record.Stall{Step: "flood", Done: 9, Want: 60, Quiet: 15 * time.Second, Stacks: map[string]string{"master": "3 in futex"}}})
		}
		add(record.Entry{Fault: &record.Fault{Step: "flood", Kind: "stalled-listeners", End: true, Fired: r.fired}})
		add(record.Entry{Connects: &record.Connects{Step: "flood", Count: r.connects}})
	})
	if r.hasGap {
		add(record.Entry{Gap: &record.Gap{Node: "master", Reason: "lost the event bus"}})
	}
	pid = r.finalPID
	sample(record.Sample{Purpose: record.Final}, "S", r.final)
	for range r.glances {
		now, cpu = now+100*time.Millisecond, cpu+r.idleCPU
		sample(record.Sample{Purpose: record.Idle}, r.idleState, 20)
	}
	add(record.Entry{Exit: &r.exit})
	add(record.Entry{Stop: &r.stop})
	add(record.Entry{End: &record.End{}})
	Expect(whole.Save(&file)).To(Succeed())
	if r.cutShort {
		file.Truncate(file.Len() - 5)
	}
	stored, err := record.Read(&file)
	Expect(err).NotTo(HaveOccurred())
	outcome, err := catalog.Judge(stored)
	Expect(err).NotTo(HaveOccurred())
	return outcome
}

var _ = Describe("Judging", func() {
	It("passes a sound run", func() {
		outcome := newRun().judge()
		Expect(outcome.Checks).To(And(HaveLen(13), HaveEach(HaveField("Verdict", result.Pass))))
		Expect(outcome.Minions).To(Equal(3))
	})

	DescribeTable("gives the named check's verdict to the run", func(name string, verdict result.Verdict, message string, change func(*run)) {
		r := newRun()
		change(r)
		outcome := r.judge()
		c := outcome.Checks[slices.IndexFunc(outcome.Checks, func(c result.Check) bool { return c.Name == name })]
		Expect(c).To(And(HaveField("Verdict", verdict), HaveField("Message", ContainSubstring(message))))
		Expect(outcome.Verdict).To(Equal(verdict))
	},
		func(name string, verdict result.Verdict, message string, _ func(*run)) string {
			return name + ", " + string(verdict) + ": " + message
		},
		Entry(nil, "all", result.Fail, "lacked 2 of 3 minions (m[2-3])", func(r *run) {
			r.direct.Result = json.RawMessage(`{"m1": true, "m2": "Minion did not return. [No response]"}`)
		}),
		Entry(nil, "all", result.Fail, "m2 gave false, not true", func(r *run) { r.direct.Result = json.RawMessage(`{"m1": true, "m2": false, "m3": true}`) }),
		Entry(nil, "all", result.Fail, "gave no result and status 0", func(r *run) { r.direct.Result = nil }),
		Entry(nil, "same", result.Fail, "unexpected entries (__jid__)", func(r *run) {
			r.again.Result = json.RawMessage(`{"m1": true, "m2": true, "m3": true, "__jid__": "1"}`)
		}),
		Entry(nil, "same", result.Inconclusive, "still running at its deadline", func(r *run) { r.again.Result, r.again.TimedOut = nil, true }),
		Entry(nil, "flows", result.Fail, "9 of 60 returns, then none for 15 s with master at 0.0% CPU; it revived", func(r *run) { r.stalls = true }),
		Entry(nil, "flows", result.Inconclusive, "60% CPU", func(r *run) { r.stalls, r.cpu = true, 600*time.Millisecond }),
		Entry(nil, "flows", result.Inconclusive, "starved", func(r *run) { r.stalls, r.sampleEvery = true, 6*time.Second }),
		Entry(nil, "flows", result.Inconclusive, "never took effect", func(r *run) { r.fired = false }),
		Entry(nil, "leak", result.Fail, "master gained 3.0 descriptors per return: 2 eventfd, 1 socket (20, 110, 200", func(r *run) { r.marks = [3]int{20, 110, 200} }),
		Entry(nil, "leak", result.Pass, "all in the first half", func(r *run) { r.marks = [3]int{20, 40, 40} }),
		Entry(nil, "leak", result.Inconclusive, "neither steady growth nor none", func(r *run) { r.marks = [3]int{20, 20, 40} }),
		Entry(nil, "connects", result.Fail, "1.00 connects to the event bus per event", func(r *run) { r.connects = 200 }),
		Entry(nil, "returns-complete", result.Fail, "1 of 3 returns never reached the event bus: job 1 from m2", func(r *run) { r.returned = []string{"m1", "m3"} }),
		Entry(nil, "returns-complete", result.Fail, "more than once: job 1 from m1", func(r *run) { r.returned = append(r.returned, "m1") }),
		Entry(nil, "returns-complete", result.Inconclusive, "not observed", func(r *run) { r.returned, r.hasGap = nil, true }),
		Entry(nil, "returns-complete", result.Inconclusive, "still busy", func(r *run) { r.returned, r.cpu = nil, time.Second }),
		Entry(nil, "descriptors-stable", result.Fail, "master 20 to 80: 40 eventfd, 20 socket", func(r *run) { r.final = 80 }),
		Entry(nil, "descriptors-stable", result.Pass, "master 20 to 80", func(r *run) { r.final, r.abandoned = 80, 36 }),
		Entry(nil, "descriptors-stable", result.Fail, "more than 59", func(r *run) { r.final, r.abandoned = 80, 35 }),
		Entry(nil, "no-idle-spin", result.Fail, "runnable in 15 of 15 samples while idle, at 40% CPU", func(r *run) { r.idleState, r.idleCPU = "R", 40*time.Millisecond }),
		Entry(nil, "no-idle-spin", result.Inconclusive, "starved", func(r *run) { r.idleState = "R" }),
		Entry(nil, "no-idle-spin", result.Inconclusive, "3 samples", func(r *run) { r.glances = 3 }),
		Entry(nil, "no-crash", result.Fail, "killed by SIGSEGV unasked", func(r *run) { r.exit = record.Exit{Node: "master", Code: 139, Signal: "SIGSEGV"} }),
		Entry(nil, "no-crash", result.Fail, "was replaced unasked: salt-master", func(r *run) { r.finalPID = 8 }),
		Entry(nil, "clean-shutdown", result.Fail, "did not end on SIGTERM", func(r *run) { r.stop.Ignored = true }),
		Entry(nil, "clean-shutdown", result.Fail, "exited with 66", func(r *run) { r.exit.Code = 66 }),
		Entry(nil, "steps-ran", result.Inconclusive, "cut short", func(r *run) { r.cutShort = true }),
	)
})

func FuzzJudge(f *testing.F) {
	header, _ := json.Marshal(record.Header{Format: record.Format, Source: source})
	header = append(header, '\n')
	for _, entries := range []string{
		`{"start":{"node":"master"}}{"sample":{"node":"master","purpose":"baseline"}}{"fault":{"step":"flood","end":true}}`,
		`{"sample":{"purpose":"baseline"}}{"stall":{"step":"flood"}}{"ack":{}}{"sample":{"purpose":"final"}}`,
	} {
		f.Add([]byte(strings.ReplaceAll(entries, "}{", "}\n{")))
	}
	f.Fuzz(func(t *testing.T, entries []byte) {
		if stored, err := record.Read(bytes.NewReader(append(slices.Clone(header), entries...))); err == nil {
			if outcome, err := catalog.Judge(stored); err != nil || len(outcome.Checks) == 0 {
				t.Fatalf("no verdict: %v", err)
			}
		}
	})
}
