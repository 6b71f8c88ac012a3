package output_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/tools/output"
	"github.com/saltsim/saltsim/implementation/value"
)

func readTestdata(name string) string {
	text, err := os.ReadFile("testdata/" + name)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

var _ = Describe("the outputters", func() {
	for line := range strings.Lines(readTestdata("printed-by-salt-3006.16.jsonl")) {
		var recorded struct {
			Outputter, Path, Want string
			Indent                *int
			Color                 bool
			Retcode               int
		}
		Expect(json.Unmarshal([]byte(line), &recorded)).To(Succeed())
		options, _, _ := strings.Cut(line, `, "want"`)
		It(fmt.Sprintf("print what Salt printed for %s}", options), func() {
			data, err := yamldoc.Load([]byte(readTestdata("sample.yaml")), "sample.yaml")
			Expect(err).NotTo(HaveOccurred())
			if recorded.Path != "" {
				data, _ = pyval.Traverse(data, recorded.Path, "")
			}
			Expect(output.Format(recorded.Outputter, value.NewMap("web1", data),
				output.Options{Indent: recorded.Indent, Color: recorded.Color, Retcode: recorded.Retcode})).To(BeComparableTo(recorded.Want))
		})
	}

	DescribeTable("show nested what they have no layout for", func(name string) {
		Expect(output.Format(name, value.NewMap("web1", true), output.Options{})).To(Equal("web1:\n    True"))
	}, Entry(nil, "key"), Entry(nil, "table"), Entry(nil, "profile"), Entry(nil, "no_return"))

	It("let no escape character of a minion's reach the terminal, even in a key", func() {
		Expect(output.Format("nested", value.NewMap("\x1b[2J", "\x1b[2J"), output.Options{})).To(Equal("?[2J:\n    ?[2J"))
	})

	It("list states from the quickest to the slowest under profile", func() {
		run := value.NewMap(
			"pkg_|-a_|-vim_|-installed", value.NewMap("name", "vim", "duration", 1200.5),
			"cmd_|-b_|-true_|-run", value.NewMap("name", "true", "duration", 3))
		Expect(output.Format("profile", value.NewMap("web1", run), output.Options{})).To(
			MatchRegexp(`(?s)duration \(ms\).*true +\| +cmd.run +\| +3.0000 .*vim +\| pkg.installed \| +1200.5000 `))
	})
})
