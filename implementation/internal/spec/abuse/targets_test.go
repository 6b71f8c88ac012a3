package abuse_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

const backtracking = `(.*)*(.*)*(.*)*!`

var _ = onBothTransports("A minion's target", func(kind string) {
	var s *deployment
	var asker *protocol.Client
	// join adds 200 accepted minions, and one that has chosen its own grains to be costly.
	join := func() {
		s = deploy(kind, "peer: {'.*': [test.ping]}")
		for i := range 200 {
			Expect(s.keys().Write(keystore.Accepted, fmt.Sprint(strings.Repeat("a", 60), i), salttest.Key().Public().PEM())).To(Succeed())
		}
		var deep any = "end"
		for range 60 {
			deep = value.NewMap("*", deep, "a", value.NewMap())
		}
		asker = s.minion("asker" + strings.Repeat("a", 60))
		grains := value.NewMap("long", strings.Repeat("a", 1<<20), "many", slices.Repeat([]any{strings.Repeat("a", 13)}, 20_000), "deep", deep)
		Expect(asker.Pillar(s.ctx, protocol.PillarRequest{Grains: grains})).Error().NotTo(HaveOccurred())
	}
	mineGet := func(tgt, tgtType string) (any, error) {
		return asker.Request(s.ctx, "_mine_get", value.NewMap("tgt", tgt, "tgt_type", tgtType, "fun", "f"))
	}
	givesUp := func(request func()) {
		GinkgoHelper()
		before := s.master.cpu()
		request()
		spent := s.master.cpu() - before
		AddReportEntry("master's CPU", spent, ReportEntryVisibilityFailureOrVerbose)
		Expect(spent).To(BeNumerically("<", target.MaxTime+3*time.Second))
		Expect(s.Log()).To(ContainSubstring("takes too long to match"))
		s.serves()
	}

	DescribeTable("in mine.get costs one request's time, however many minions there are", func(quick bool, tgtType, tgt string) {
		if !quick {
			slow()
		}
		join()
		givesUp(func() { Expect(mineGet(tgt, tgtType)).To(BeEmpty()) })
	},
		Entry("a regular expression that backtracks", true, "pcre", backtracking),
		Entry("the same under not", false, "compound", "not E@"+backtracking),
		Entry("one that backtracks a little on each of many values", false, "grain_pcre", "many:(a*)*!"),
		Entry("a long glob on a long grain", false, "grain", "long:*"+strings.Repeat("a", 100_000)+"b"),
		Entry("a path that can be split in many ways", false, "grain", "deep:"+strings.Repeat("*:", 50)+"b"),
		Entry("very many terms", false, "compound", strings.Repeat("*"+strings.Repeat("a", 30)+"b or ", 90_000)+"b"),
	)

	It("in a peer's job is bounded alike", func() {
		slow()
		join()
		givesUp(func() {
			job := value.NewMap("tgt", backtracking, "tgt_type", "pcre", "fun", "test.ping", "arg", []any{})
			Expect(asker.Request(s.ctx, "minion_pub", job)).To(HaveField("Len()", 0))
		})
	})

	It("in allow_tgt hides only that minion's data from a reader", func() {
		slow()
		join()
		guarded := value.NewMap("__saltmine_acl__", 1, "__data__", "secret", "allow_tgt", backtracking, "allow_tgt_type", "pcre")
		for minion, data := range map[*protocol.Client]any{s.healthy[0]: guarded, s.healthy[1]: "open"} {
			Expect(minion.Pillar(s.ctx, protocol.PillarRequest{})).Error().NotTo(HaveOccurred())
			Expect(minion.Request(s.ctx, "_mine", value.NewMap("data", value.NewMap("f", data)))).To(BeTrue())
		}
		before := s.master.cpu()
		Expect(mineGet("healthy*", "glob")).To(WithTransform((*value.Map).String, MatchJSON(`{"healthy1": "open"}`)))
		Expect(s.master.cpu() - before).To(BeNumerically("<", 3*time.Second))
	})
})
