package timeline_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/internal/recordtest"
	"github.com/saltsim/saltsim/reports/internal/series"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

func TestTimeline(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Timelines")
}

func seriesOf(play *timeline.Play, topic timeline.Topic) []series.Series {
	return play.Panels[slices.IndexFunc(play.Panels, func(p timeline.Panel) bool { return p.Topic == topic })].Series
}

var _ = Describe("A timeline", func() {
	It("turns CPU time into a share of a core, with that of children too short-lived to be sampled", func() {
		r := &record.Record{Entries: record.InMemory(record.Entry{Start: &record.Start{Node: "master"}})}
		for second := range time.Duration(3) {
			at := 2 * second * time.Second
			r.Entries.Add(record.Entry{At: at, Sample: &record.Sample{
				Node: "master", Clock: at, CPU: at, Processes: []record.Process{{PID: 7, Command: "salt-master -c etc Maintenance", CPU: at / 4}},
			}})
		}
		Expect(seriesOf(timeline.Of(r, recordtest.AsIs), timeline.CPU)).To(Equal([]series.Series{
			{Label: "master, short-lived children", Points: []series.Point{{At: 1, Value: 0.75}, {At: 3, Value: 0.75}}},
			{Label: "master Maintenance", Points: []series.Point{{At: 1, Value: 0.25}, {At: 3, Value: 0.25}}},
		}))
	})

	It("keeps a spike of one second in an hour", func() {
		r := recordtest.Site{Seconds: 3600}.Record()
		r.Entries.Before(1235).Last().Sample.Processes[0].PSS = 9 << 30
		memory := seriesOf(timeline.Of(r, recordtest.AsIs), timeline.Memory)[0]
		Expect(len(memory.Points)).To(BeNumerically("<", 400))
		Expect(series.Peak(memory.All())).To(BeEquivalentTo(9 << 30))
	})

	It("gives percentiles that were measured", func() {
		r := &record.Record{}
		for i := range time.Duration(200) {
			r.Entries.Add(record.Entry{Operation: &record.Operation{Step: "ping", Took: (200 - i) * time.Second}})
		}
		Expect(timeline.Of(r, recordtest.AsIs).Latencies).To(Equal([]timeline.Latency{{Name: "step ping", Count: 200, P50: 100, P95: 190, P99: 198, Max: 200}}))
	})

	It("gives the count and the longest of very many times exactly, and their percentiles closely", func() {
		r := &record.Record{}
		for i := range time.Duration(300_000) {
			r.Entries.Add(record.Entry{Operation: &record.Operation{Step: "ping", Took: (i%1000 + 1) * time.Second}})
		}
		Expect(timeline.Of(r, recordtest.AsIs).Latencies).To(ConsistOf(And(
			HaveField("Count", 300_000), HaveField("Max", 1000.0),
			HaveField("P50", BeNumerically("~", 500, 10)), HaveField("P99", BeNumerically("~", 990, 2)))))
	})

	It("names the minions whose returns never came, but not in a record that stops before they could", func() {
		r := recordtest.Site{Seconds: 5, Minions: 9, Jobs: 1, Deaf: 4}.Record()
		Expect(timeline.Of(r, recordtest.AsIs).Missing).To(ConsistOf(And(HaveField("Minions", "sim-00004, sim-00008"), HaveField("Due", 9))))
		r.Entries = r.Entries.Before(r.Entries.End() - 2)
		play := timeline.Of(r, recordtest.AsIs)
		Expect(play.Missing).To(BeEmpty())
		Expect(play.Steps).To(Equal([]timeline.Span{{Name: "work", From: 1, To: 5, Open: true}}))
	})

	It("keeps of a log each kind of complaint once, with its traceback, and no other level", func() {
		play := timeline.Of(recordtest.Site{Seconds: 5}.Record(), recordtest.AsIs)
		traceback := "[ERROR   ] job 12 broke\nTraceback (most recent call last):\n  File \"x.py\", line 3\nKeyError: 'a'\n"
		play.AddLog("master", "[DEBUG   ] rendered [ERROR   ] as\nmotto: hidden\n"+traceback+"[INFO    ] fine\n"+
			strings.Replace(traceback, "12", "345", 1)+"[WARNING ] slow\ncontext: hidden\n", strings.ToUpper)
		Expect(play.Logs).To(Equal([]timeline.Excerpt{{Node: "master", Text: strings.ToUpper(traceback) + "  ... and 1 more like it\n[WARNING ] SLOW\n"}}))
	})
})
