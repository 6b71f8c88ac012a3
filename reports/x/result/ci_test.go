package result_test

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"os/exec"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/reports/x/result"
)

// through gives what write writes to another's program, and returns what that prints.
func through(write func(io.Writer) error, program string, args ...string) string {
	GinkgoHelper()
	if _, err := exec.LookPath(program); err != nil {
		Skip(program + " is not on PATH")
	}
	var in bytes.Buffer
	Expect(write(&in)).To(Succeed())
	cmd := exec.Command(program, args...)
	cmd.Stdin = &in
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), string(out))
	return string(out)
}

func failing(name, text string) result.Scenario {
	return result.Scenario{
		Name: name, Verdict: result.Fail, Target: text, Command: text, Seconds: 1e-7,
		Checks: []result.Check{{Name: text, Verdict: result.Fail, Message: text, Evidence: text}},
	}
}

var _ = Describe("JUnit", func() {
	valid := func(run result.Run, xpath string) string {
		GinkgoHelper()
		through(run.WriteJUnit, "xmllint", "--noout", "--nonet", "--schema", "testdata/junit.xsd", "-")
		return strings.TrimSpace(through(run.WriteJUnit, "xmllint", "--nonet", "--xpath", xpath, "-"))
	}

	It("loses no case to a repeated name or to characters that XML lacks", func() {
		twice := failing("salt 3006.1", "]]>\x00\x1b\uffff\xff<a>&")
		twice.Checks = append(twice.Checks, twice.Checks[0], result.Check{Name: "fine", Verdict: result.Pass, Message: "all is well"})
		run := result.Run{Verdict: result.Fail, Scenarios: []result.Scenario{twice, twice, failing("salt 3006_1", "x")}}
		Expect(valid(run, `concat(count(//testcase), " ", /*/@tests, " ", count(//failure), " ", /*/@failures)`)).To(Equal("7 7 5 5"))
	})

	It("gives a failure's sentence, evidence and command in its text", func() {
		run := result.Run{Verdict: result.Fail, Scenarios: []result.Scenario{failing("a", "why")}}
		Expect(valid(run, "string(//failure)")).To(Equal("why\n\nwhy\n\nRepeat with: why"))
	})

	It("is not green when the run was inconclusive and no check says so", func() {
		skipped := result.Scenario{Name: "core", Verdict: result.Skip, Reason: "no python3"}
		Expect(valid(result.Run{Verdict: result.Inconclusive, Scenarios: []result.Scenario{skipped}}, "string(//error/@message)")).To(Equal("1 of 1 scenario skipped"))
		Expect(valid(result.Run{Verdict: result.Inconclusive, Problem: "disk full"}, "string(//error/@message)")).To(Equal("disk full"))
	})
})

var _ = Describe("The Markdown summary", func() {
	// These are GitHub's own renderer and extensions, with raw HTML let through so that it shows.
	rendered := func(run result.Run) string {
		return through(run.WriteMarkdown, "cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "tasklist")
	}
	tags := regexp.MustCompile(`<[a-z0-9]+`)
	runWith := func(text string) result.Run {
		s := failing(text, text)
		s.Load = &result.Load{LeftOut: []string{text}, LoadFigures: result.LoadFigures{Operations: []result.LoadOperation{{Name: text}}}}
		return result.Run{Verdict: result.Fail, Problem: text, Command: text + "!", Scenarios: []result.Scenario{s}}
	}

	DescribeTable("keeps text as text", func(text string) {
		page := rendered(runWith(text))
		Expect(tags.FindAllString(page, -1)).To(Equal(tags.FindAllString(rendered(runWith("harmless")), -1)))
		Expect(html.UnescapeString(strings.ReplaceAll(page, "<!-- -->", ""))).To(ContainSubstring("<li>" + result.Plain(text) + "</li>"))
	},
		Entry("HTML", "</details><img src=x> &lt;"),
		Entry("links", "![a](b) [c] http://example.com www.example.com a@example.com"),
		Entry("a mention first", "@team"),
		Entry("emphasis", "*a* __b__ ~~c~~ `d \\"),
		Entry("a table", `a | b \| c`),
		Entry("a fence", "a\n```\n# b\n````"),
		Entry("a heading", "# a #"),
		Entry("a list", "1. a"),
		Entry("a rule", "---"),
		Entry("a task", "[x] a"),
	)

	It("sets a sentence's commands as code", func() {
		Expect(rendered(runWith("`salt * <b>\\` gave *1*"))).To(ContainSubstring(`: <code>salt * &lt;b&gt;\</code> gave *1*</p>`))
	})

	It("fits a comment however much failed, and still lists the scenarios", func() {
		run := result.Run{Verdict: result.Fail}
		for i := range 300 {
			run.Scenarios = append(run.Scenarios, failing(fmt.Sprint("s", i), strings.Repeat("<|", 5000)))
		}
		var out bytes.Buffer
		Expect(run.WriteMarkdown(&out)).To(Succeed())
		Expect(out.Len()).To(BeNumerically("<", 65536))
		Expect(out.String()).To(And(HavePrefix("## saltsim: ❌ fail\n\nAll 300 scenarios failed."), ContainSubstring("| s99 |")))
	})
})
