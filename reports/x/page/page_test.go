package page_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/internal/recordtest"
	"github.com/saltsim/saltsim/reports/x/page"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

func TestPage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The HTML report")
}

const leakSentence = "master gained 7.0 descriptors per request: 7 socket"

// suite gathers scenarios and their plays.
type suite struct {
	run   result.Run
	plays map[string]*timeline.Play
}

// add gives the scenario twelve checks that pass, after those that are named.
func (s *suite) add(name string, play *timeline.Play, checks ...result.Check) *result.Scenario {
	outcome := result.Scenario{Name: name, Target: "go", Runtime: "process", Seconds: play.End, Command: "saltsim run " + name, Checks: checks}
	for i := range 12 {
		outcome.Checks = append(outcome.Checks, result.Check{Name: fmt.Sprint("check-", i), Verdict: result.Pass, Message: "no daemon ended or restarted unasked"})
	}
	outcome.Verdict = outcome.Checks[0].Verdict
	own := *play
	own.Subjects = map[string]timeline.Subject{"leaks-nothing": {Step: "work", Node: "master", Topics: []timeline.Topic{timeline.Kinds}}}
	if own.Folder = fmt.Sprintf("runs/%d/zeromq", len(s.plays)); s.plays == nil {
		s.plays = map[string]*timeline.Play{}
	}
	s.plays[own.Folder] = &own
	s.run.Verdict, s.run.Scenarios = result.Worst(s.run.Verdict, outcome.Verdict), append(s.run.Scenarios, outcome.From(own.Folder))
	if len(s.run.Scenarios) == 1 {
		s.run.Verdict = outcome.Verdict
	}
	return &s.run.Scenarios[len(s.run.Scenarios)-1]
}

func (s *suite) html() string {
	GinkgoHelper()
	var out bytes.Buffer
	Expect(page.WriteRun(&out, s.run, s.plays)).To(Succeed())
	return out.String()
}

func playOf(site recordtest.Site) *timeline.Play { return timeline.Of(site.Record(), recordtest.AsIs) }

func leak() result.Check {
	return result.Check{Name: "leaks-nothing", Verdict: result.Fail, Message: leakSentence}
}

var _ = Describe("A report's size", func() {
	It("is under 2 MB for an hour with 10,000 minions, with every chart", func() {
		site := recordtest.Site{Seconds: 3600, Minions: 10_000, Workers: 18, Jobs: 10, Deaf: 3, Leak: 7, Took: time.Second}
		r, load := site.Record(), site.Load("ping", "highstate", "event", "mine", "pillar", "sign-in")
		play := timeline.Of(r, recordtest.AsIs)
		play.AddLoad(r, load)
		play.AddLog("master", strings.Repeat("[ERROR   ] "+strings.Repeat("long ", 2000)+"\n", 5), recordtest.AsIs)
		var s suite
		failure := leak()
		failure.Evidence = strings.Repeat("goroutines: 1\n  master.(*Master).fire  master.go:251\n", 50_000)
		s.add("soak", play, failure).Load = load
		html := s.html()
		AddReportEntry("bytes", len(html), ReportEntryVisibilityFailureOrVerbose)
		Expect(len(html)).To(BeNumerically("<", 2_000_000))
		for _, part := range []string{"Latency of highstate", "CPU per process", "master MWorker-", "3,333 of 10,000", "sim-00003, sim-00006", "and 4 more like it"} {
			Expect(strings.Contains(html, part)).To(BeTrue(), part)
		}
		Expect(strings.Contains(html, "no room")).To(BeFalse())
	})

	It("is under 2 MB for any number of scenarios, and passes give way to failures", func() {
		var s suite
		play := playOf(recordtest.Site{Seconds: 120, Minions: 5, Workers: 12, Leak: 7})
		for i := range 350 {
			s.add(fmt.Sprint("passes-", i), play)
		}
		s.add("the-last", play, leak())
		html := s.html()
		Expect(len(html)).To(BeNumerically("<", 2_000_000))
		failed, _, _ := strings.Cut(html, "<b>passes-0</b>")
		Expect(strings.Count(failed, "<b>Descriptors of master, by kind</b>")).To(Equal(2), "below the finding, and in the play")
		Expect(strings.Contains(failed, "no room")).To(BeFalse())
		Expect(strings.Contains(html, "no room for its charts") && strings.Contains(html, "51 more are only in result.json")).To(BeTrue())
	})
})
