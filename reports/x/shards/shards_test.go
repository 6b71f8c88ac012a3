package shards_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/shards"
)

func TestShards(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shards")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// shard is one of two that start a second apart, and made some returns that all took the same time.
func shard(index, returns int, took time.Duration) record.Shard {
	latencies := shards.NewHistogram()
	Expect(latencies.RecordValues(took.Microseconds(), int64(returns))).To(Succeed())
	return record.Shard{
		Swarm: record.Swarm{Master: "salt:4506", Prefix: "sim-", Minions: 20, Shards: 2}, Index: index,
		Started: time.Unix(int64(index), 0), Duration: 9 * time.Second, Ended: true, Minions: 10, SignedIn: 10, SignIn: 3 * time.Second,
		Jobs: record.ShardJobs{Received: returns, Acknowledged: returns},
		Operations: []record.LoadOperation{{
			LoadCounts: record.LoadCounts{Name: "return", Count: returns}, Histogram: string(must(latencies.Encode(hdr.V2CompressedEncodingCookieBase))),
		}},
	}
}

var _ = Describe("Shards' records", func() {
	It("merge by their histograms, and count once however often they are given", func() {
		early := shard(1, 5, time.Minute)
		early.Duration, early.Ended = time.Second, false
		merged := must(shards.Merge([]record.Shard{early, shard(2, 10, time.Second), shard(1, 90, time.Millisecond), shard(2, 10, time.Second)}))
		Expect(merged).To(And(HaveField("Verdict", result.Pass), HaveField("Minions", 20), HaveField("Seconds", 10.0)))
		Expect(merged.Load.SignIn).To(Equal(result.LoadSignIn{Minions: 20, Seconds: 4, PerSecond: 5}))
		Expect(merged.Load.Returns).To(Equal(result.LoadReturns{Expected: 100, Delivered: 100}))
		Expect(merged.Load.Operations).To(ConsistOf(And(HaveField("Count", 100), HaveField("PerSecond", 10.0),
			HaveField("P50", BeNumerically("~", 0.001, 0.00001)), HaveField("P95", BeNumerically("~", 1, 0.01)))))
	})

	DescribeTable("do not pass", func(change func(*record.Shard), verdict result.Verdict, message string) {
		second := shard(2, 1, time.Second)
		change(&second)
		merged := must(shards.Merge([]record.Shard{shard(1, 1, time.Second), second}))
		Expect(merged.Verdict).To(Equal(verdict))
		Expect(merged.Checks).To(ContainElement(And(HaveField("Verdict", verdict), HaveField("Message", ContainSubstring(message)))))
	},
		Entry("with a shard missing", func(s *record.Shard) { s.Index = 1 }, result.Inconclusive, "left no record: shard-2"),
		Entry("with a shard killed", func(s *record.Shard) { s.Ended = false }, result.Inconclusive, "killed: shard-2"),
		Entry("with a shard starved", func(s *record.Shard) { s.Lag = 2 * time.Second }, result.Inconclusive, "2.0 s"),
		Entry("with minions left out", func(s *record.Shard) { s.SignedIn, s.Problem = 4, "pending" }, result.Fail, "14 of 20 minions signed in; shard 2 has 4 of 10: pending"),
		Entry("with a return lost", func(s *record.Shard) { s.Jobs.Received, s.Jobs.Undelivered = 2, 1 }, result.Fail, "1 of 3 returns"),
		Entry("with a minion's own return refused", func(s *record.Shard) { s.Operations[0].Failed, s.Operations[0].Failure = 1, "unsigned" },
			result.Fail, "1 of 2 returns: unsigned"),
	)

	It("are refused when of different swarms, or damaged", func() {
		other, damaged := shard(2, 1, time.Second), shard(2, 1, time.Second)
		other.Swarm.Prefix, damaged.Operations[0].Histogram = "lab-", "AAAA"
		Expect(shards.Merge([]record.Shard{shard(1, 1, time.Second), other})).Error().To(MatchError(ContainSubstring("different swarms")))
		Expect(shards.Merge([]record.Shard{damaged})).Error().To(MatchError(ContainSubstring("shard 2 is damaged")))
	})

	It("are found among the lines of a log", func() {
		var line strings.Builder
		Expect(shards.Write(&line, shard(2, 1, time.Second))).To(Succeed())
		read := func(text string) ([]record.Shard, error) {
			dir := GinkgoT().TempDir()
			Expect(os.WriteFile(filepath.Join(dir, "pods.log"), []byte(text), 0o600)).To(Succeed())
			return shards.Read(dir)
		}
		Expect(read("signing in\r\n[pod/a/swarm] " + strings.TrimSpace(line.String()) + "\r\n")).To(ConsistOf(HaveField("Index", 2)))
		Expect(read(`{"format": 1}`)).To(BeNil())
		Expect(read("\n" + line.String()[:100])).Error().To(MatchError(ContainSubstring("pods.log:2: the shard's record is damaged")))
		Expect(read(`{"saltsim_shard": 2, "index": "a"}`)).Error().To(MatchError(ContainSubstring("has format 2")))
	})
})
