package page_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/internal/recordtest"
	"github.com/saltsim/saltsim/reports/x/compare"
	"github.com/saltsim/saltsim/reports/x/page"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/reports/x/timeline"
)

// browser is a Chromium that can resolve no name, and is shown only local files.
type browser struct{ tab context.Context }

func newBrowser() browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	DeferCleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	DeferCleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	DeferCleanup(cancel)
	return browser{ctx}
}

func (b browser) open(html string, width int64) {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "report.html")
	Expect(os.WriteFile(path, []byte(html), 0o644)).To(Succeed())
	Expect(chromedp.Do(b.tab, chromedp.EmulateViewport(width, 720), chromedp.Navigate("file://"+path))).To(Succeed())
}

func ask[T any](b browser, expression string) T {
	GinkgoHelper()
	answer, err := chromedp.Run(b.tab, chromedp.Evaluate[T](expression))
	Expect(err).NotTo(HaveOccurred())
	return answer
}

// onScreen is the text of the matching elements that can be seen whole, without scrolling or unfolding.
func (b browser) onScreen(selector string) []string {
	GinkgoHelper()
	return ask[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => {
		const box = e.getBoundingClientRect()
		return e.checkVisibility() && box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth
	}).map(e => e.textContent.replace(/\s+/g, ' ').trim())`, selector))
}

func (b browser) scrollsSideways() bool {
	return ask[bool](b, `document.documentElement.scrollWidth > innerWidth`)
}

var _ = Describe("In Chromium, a report", Ordered, ContinueOnFailure, func() {
	var b browser
	BeforeAll(func() { b = newBrowser() })
	leaking := recordtest.Site{Seconds: 30, Minions: 20, Workers: 3, Jobs: 2, Leak: 7, Took: 50 * time.Millisecond}

	It("shows the verdict, the failure, its chart and the command on the first screen", func() {
		var s suite
		s.add("api-fd-leak", playOf(leaking), leak())
		b.open(s.html(), 1280)
		Expect(b.onScreen("h1")).To(Equal([]string{"fail api-fd-leak 1 of 13 checks failed"}))
		Expect(b.onScreen(".what")).To(Equal([]string{leakSentence}))
		Expect(b.onScreen("figcaption")).To(ConsistOf(HavePrefix("Descriptors of master, by kind socket 7 → 210")))
		Expect(b.onScreen(".finding .strip text")).To(Equal([]string{"work"}))
		Expect(b.onScreen(".command")).To(Equal([]string{"saltsim run api-fd-leak"}))
		Expect(ask[int](b, `performance.getEntriesByType('resource').length`)).To(BeZero())

		By("putting its charts on one time axis")
		positions := ask[[]float64](b, `[...document.querySelectorAll('.play figure text')]
			.filter(e => e.textContent == '20 s').map(e => e.getBoundingClientRect().left)`)
		Expect(positions).To(And(HaveLen(5), HaveEach(positions[0])))

		By("fitting a telephone")
		b.open(s.html(), 390)
		Expect(b.scrollsSideways()).To(BeFalse())
	})

	It("leads from the failures of 40 scenarios to their evidence", func() {
		var s suite
		play := playOf(leaking)
		for i := range 40 {
			if name := fmt.Sprint("scenario-", i); i%20 == 17 {
				s.add(name, play, leak())
			} else {
				s.add(name, play)
			}
		}
		html := s.html()
		Expect(strings.Contains(html, "no room")).To(BeFalse())
		b.open(html, 1280)
		Expect(b.onScreen("h1")).To(Equal([]string{"fail 2 of 40 scenarios failed"}))
		Expect(b.onScreen(".broken a")).To(Equal([]string{"scenario-17", "scenario-37"}))
		Expect(ask[int](b, `document.body.scrollHeight`)).To(BeNumerically("<", 3*720))
		Expect(chromedp.Do(b.tab, chromedp.Click(".broken li:last-child a"))).To(Succeed())
		Eventually(b.onScreen, time.Minute).WithArguments(".command").Should(Equal([]string{"saltsim run scenario-37"}))
	})

	It("shows a load run's answer and percentiles first", func() {
		var s suite
		r, load := leaking.Record(), leaking.Load("ping")
		load.Capacity = &result.LoadCapacity{Of: "fleet", LastGood: 4000, BrokeAt: 8000, Broke: []string{"ping.p99<2s"}, Saturated: "the master's CPU"}
		play := timeline.Of(r, recordtest.AsIs)
		play.AddLoad(r, load)
		s.add("steady", play).Load = load
		b.open(s.html(), 1280)
		Expect(b.onScreen(".what")).To(Equal([]string{
			"The last good level was 4,000 minions; it broke at 8,000 minions (ping.p99<2s). What saturated: the master's CPU.",
		}))
		Expect(b.onScreen("[aria-label=Operations] td")).To(Equal([]string{"ping", "100", "100/s", "50 ms", "100 ms", "150 ms", "200 ms", "0", "0", "0"}))
	})

	It("keeps text as text, wherever it comes from", func() {
		const markup = `</title></text></svg></pre>"'><u onclick=x>&amp;`
		const hostile = markup + "\x1b[2J\u202e\xff"
		r := leaking.Record()
		r.Header.Transport, r.Header.Params = hostile, map[string]string{hostile: hostile}
		for _, entry := range r.Entries.Of(record.Everything) {
			switch {
			case entry.Start != nil:
				entry.Start.Node = hostile
			case entry.Step != nil:
				entry.Step.Name = hostile
			case entry.Operation != nil:
				entry.Operation.Step = hostile
			case entry.Sample != nil:
				entry.Sample.Node, entry.Sample.Kinds[hostile], entry.Sample.Processes[0].Command = hostile, 3, hostile
			case entry.Event != nil && entry.Event.IsPublish():
				entry.Event.Function, entry.Event.Expected = hostile, []string{hostile}
			}
		}
		last := r.Entries.Last().At
		r.Entries.Add(record.Entry{At: last, Fault: &record.Fault{Kind: hostile}}, record.Entry{At: last, Exit: &record.Exit{Node: hostile}},
			record.Entry{At: last, Stall: &record.Stall{Stacks: map[string]string{hostile: hostile}}})
		load := leaking.Load(hostile)
		load.LeftOut, load.Deployment = []string{hostile}, hostile
		play := timeline.Of(r, recordtest.AsIs)
		play.AddLoad(r, load)
		play.AddLog(hostile, "[ERROR] "+hostile, recordtest.AsIs)
		play.Summary = hostile
		var s suite
		failure := result.Check{Name: hostile, Verdict: result.Fail, Message: "`" + hostile + "` " + strings.Repeat("x", 900), Evidence: hostile}
		s.add(hostile, play, failure).Load = load
		s.run.Command, s.run.Problem = hostile, hostile
		pages := []string{s.html()}

		var sound suite
		sound.add(hostile, play, result.Check{Name: hostile, Verdict: result.Pass})
		c, err := compare.Of(compare.Side{Name: hostile, Run: sound.run, Plays: sound.plays}, compare.Side{Name: hostile, Run: s.run, Plays: s.plays}, 0)
		Expect(err).NotTo(HaveOccurred())
		var comparison bytes.Buffer
		Expect(page.WriteComparison(&comparison, c)).To(Succeed())
		s.add(hostile, play, failure).Target = hostile
		for _, html := range append(pages, s.html(), comparison.String()) {
			b.open(html, 1280)
			Expect(ask[int](b, `[...document.querySelectorAll('details')].filter(e => e.open = true).length`)).To(BeNumerically(">", 0))
			Expect(ask[int](b, `document.querySelectorAll('u, [onclick]').length`)).To(BeZero())
			text := ask[string](b, `document.documentElement.textContent`)
			Expect(text).To(ContainSubstring(markup + `\x1b[2J\u202e`))
			Expect(strings.ContainsAny(text, "\x1b\u202e")).To(BeFalse())
			Expect(ask[[]string](b, `[...document.querySelectorAll('.strip text')].map(e => e.textContent)`)).To(ContainElement(ContainSubstring("</text></svg>")))
			Expect(b.scrollsSideways()).To(BeFalse())
		}
	})
})
