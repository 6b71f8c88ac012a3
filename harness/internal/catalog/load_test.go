package catalog_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/load/plan"
	"github.com/saltsim/saltsim/scenarios/plans"
)

const planHead = "format: 1\nname: p\nnodes: {master: {}, fleet: {virtual: 10}}\n"

func planWith(step string) string { return planHead + "steps:\n  - {name: work, load: " + step + "}\n" }

const pinging = "{duration: 1m, operations: [{name: ping, job: {fun: test.ping}, rate: 1/10s}]}"

var _ = Describe("A plan", func() {
	It("is valid in each preset", func() {
		Expect(plans.Names()).To(ContainElements("steady", "sign-in-storm", "highstate-herd", "key-rotation", "master-restart", "api", "soak"))
		for _, name := range plans.Names() {
			entry, err := catalog.SelectPlan(name)
			Expect(err).NotTo(HaveOccurred())
			Expect(entry.Name).To(Equal(name))
			Expect(entry.Params).To(And(HaveKey("minions"), HaveKey("duration")))
		}
	})

	It("gives stages their levels, and operations their rates", func() {
		s, err := load(planWith(`{duration: 1m, stages: [{minions: 25%, ramp: true}, {scale: 2.5, duration: 5s}],
			operations: [{name: a, minion: event, rate-per-minion: 6/m}, {name: b, minion: mine, rate: 1 / 4s}]}`), nil)
		Expect(err).NotTo(HaveOccurred())
		l := plan.StepsOf(s)[0].Workload
		Expect([]int{l.Stages[0].Minions.Of(10), l.Stages[1].Minions.Of(10)}).To(Equal([]int{3, 10}))
		Expect([]float64{l.Stages[0].Duration.Seconds(), l.Stages[1].Duration.Seconds()}).To(Equal([]float64{60, 5}))
		Expect(l.Operations[0].PerSecond(10, *l.Stages[1].Scale)).To(BeNumerically("~", 2.5))
		Expect(l.Operations[1].PerSecond(10, *l.Stages[0].Scale)).To(Equal(0.25))
	})

	DescribeTable("is refused with the cause", func(text, message string) {
		_, err := load(text, nil)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, planWith("{duration: 1s, operations: [{name: a, minion: event, rate: 20}]}"), `such as 20/s, 2/h or 1/10s, got "20"`),
		Entry(nil, planWith("{duration: 1s, operations: [{name: a, minion: event, rate: 0/s}]}"), "a rate above zero"),
		Entry(nil, planWith("{duration: 1s, operations: [{name: a, minion: event, rate-per-minion: 20000/s}]}"), "200000 times a second"),
		Entry(nil, planWith("{duration: 1s, operations: [{name: returns, minion: event}]}"), `"returns" is taken`),
		Entry(nil, planWith("{duration: 1s, operations: [{name: a, minion: evnt}]}"), `"event"`),
		Entry(nil, planWith("{duration: 1s, operations: [{name: a, api: login}]}"), "needs an api node"),
		Entry(nil, planWith("{operations: [{name: a, minion: event}]}"), "a duration is missing"),
		Entry(nil, planWith("{stages: [{minions: 11}]}"), "asks for 11, and the fleet has 10"),
		Entry(nil, planWith("{stages: [{minions: 2.000}]}"), "expected a whole number or a percentage"),
		Entry(nil, planWith("{stages: [{scale: .nan}]}"), "scale: NaN"),
		Entry(nil, planWith("{sign-in: {rate: 5/s, over: 1s}}"), "only one of"),
		Entry(nil, planHead+"steps: [{parallel: [{load: {}}, {load: {}}]}]", "cannot run at once"),
		Entry(nil, "format: 1\nname: p\nnodes: {master: {}}\nsteps: [{load: {}}]", "exactly one fleet"),
		Entry(nil, planWith(pinging)+"checks: [threshold: pong.p99<1s]", `"ping"`),
		Entry(nil, planWith(pinging)+"checks: [threshold: returns.p99<1s]", "returns has no p99"),
		Entry(nil, planWith(pinging)+"checks: [threshold: 'other:ping.p99<1s']", `load step "other"`),
		Entry(nil, planWith(pinging)+"checks: [threshold: ping.p99<2]", "such as 2s"),
		Entry(nil, planWith(pinging)+"checks: [threshold: ping.p999<2s]", "p99.9"),
		Entry(nil, planWith(pinging)+"checks: [threshold: master.cpu<2]", "100% is one core"),
		Entry(nil, planWith(pinging)+"checks: [threshold: ping.count>1 000]", "such as 100"),
	)

	DescribeTable("may not disturb a deployment", func(step, message string) {
		s, err := load(planWith(pinging)+"  - "+step, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(catalog.FitsDeployment(s)).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "{idle: 1s, faults: {stalled-listeners: 1}}", "has faults"),
		Entry(nil, "{parallel: [{salt: {tgt: '*', fun: test.ping}}]}", "only load and idle steps"),
	)
})

var _ = DescribeTable("A threshold holds up to its limit", func(text string, good, bad float64) {
	var t plan.Threshold
	Expect(t.UnmarshalText([]byte(text))).To(Succeed())
	Expect([]bool{t.Holds(good), t.Holds(bad)}).To(Equal([]bool{true, false}))
},
	Entry(nil, "ping.p99<2s", 1.999, 2.0),
	Entry(nil, "after: ping.p99.9 <= 1m30s", 90.0, 90.1),
	Entry(nil, "returns.lost<0.5%", 0.004, 0.005),
	Entry(nil, "returns.doubled==0", 0.0, 1.0),
	Entry(nil, "sign-in.rate>=15/s", 15.0, 14.9),
	Entry(nil, "master.cpu<150%", 1.4, 1.5),
	Entry(nil, "master.memory<2 GB", float64(2<<30-1), float64(2<<30)),
	Entry(nil, "master.memory-growth<1MB/h", 1e6, 1.1e6),
)

func FuzzThreshold(f *testing.F) {
	f.Add("a:ping.p99.9<=2s")
	f.Add("master.memory-growth < 5MB/h")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second plan.Threshold
		if first.UnmarshalText([]byte(text)) == nil && (second.UnmarshalText([]byte(first.Text)) != nil || first != second) {
			t.Fatalf("%q reads as %+v, and its name as %+v", text, first, second)
		}
	})
}
