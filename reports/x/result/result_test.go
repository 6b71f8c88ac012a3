package result_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

func TestResult(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Results")
}

var _ = Describe("Results", func() {
	const hostile = "</failure>\x1b[2J & more"
	run := result.Run{Scenarios: []result.Scenario{
		{Name: "a", Verdict: result.Fail, Checks: []result.Check{
			{Name: "x", Verdict: result.Fail, Message: hostile, Evidence: hostile},
			{Name: "y", Verdict: result.Inconclusive},
		}},
		{Name: "b", Verdict: result.Skip, Reason: "no python3"},
	}}

	It("are inconclusive when nothing was judged", func() {
		Expect(result.Worst(result.Skip)).To(Equal(result.Inconclusive))
		Expect(result.Worst(result.Skip, result.Pass)).To(Equal(result.Pass))
		Expect(result.Worst(result.Inconclusive, result.Fail, result.Pass)).To(Equal(result.Fail))
	})

	It("keep text as text in JUnit, where doubt is not green", func() {
		var out bytes.Buffer
		Expect(run.WriteJUnit(&out)).To(Succeed())
		var parsed struct {
			Suites []struct {
				Errors   int      `xml:"errors,attr"`
				Skipped  int      `xml:"skipped,attr"`
				Failures []string `xml:"testcase>failure"`
			} `xml:"testsuite"`
		}
		Expect(xml.Unmarshal(out.Bytes(), &parsed)).To(Succeed())
		Expect(parsed.Suites[0].Failures).To(Equal([]string{`</failure>\x1b[2J & more` + "\n\n" + `</failure>\x1b[2J & more`}))
		Expect([]int{parsed.Suites[0].Errors, parsed.Suites[1].Skipped}).To(Equal([]int{1, 1}))
	})

	It("send no control character to a terminal", func() {
		var out bytes.Buffer
		result.Terminal{Out: &out}.Scenario(run.Scenarios[0])
		Expect(out.String()).To(And(ContainSubstring(`fail x: </failure>\x1b[2J`), Not(ContainSubstring("\x1b"))))
	})

	It("give a skipped scenario an empty list of checks in JSON", func() {
		var out bytes.Buffer
		Expect(run.WriteJSON(&out)).To(Succeed())
		Expect(out.String()).To(And(ContainSubstring(`"format": 1`), ContainSubstring(`"checks": []`)))
	})

	It("name minions as ranges", func() {
		Expect(result.Ranges([]string{"web-10", "db-02", "web-08", "web-09", "web"})).To(Equal("db-02, web, web-[08-10]"))
		var scattered []string
		for i := range 9 {
			scattered = append(scattered, fmt.Sprint("m", 10+2*i))
		}
		Expect(result.Ranges(scattered)).To(Equal("m10, m12, m14, m16, m18, m20 and 3 more"))
	})
})
