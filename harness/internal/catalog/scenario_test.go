package catalog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/step"
)

func TestScenario(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scenario files")
}

const head = "format: 1\nname: s\nnodes: {master: {}, minion: {}, fleet: {virtual: 2}}\n"

const sound = `format: 1
name: größe
params: {minions: 10, wait: 5s, word: '007'}
nodes:
  master: {config: {auto_accept: yes}}
  fleet: {virtual: $minions}
steps:
  - name: one
    salt: &ping {tgt: '*', fun: test.arg, arg: [$word, $$word, {a: [1]}], timeout: $wait}
  - salt: {<<: *ping, tgt: wéb}
`

func load(text string, overrides map[string]string) (*scenario.Scenario, error) {
	return catalog.Source{Path: "s.yaml", Text: []byte(text)}.Load(overrides)
}

var _ = Describe("A scenario", func() {
	DescribeTable("reads the same however it was saved", func(text string) {
		s, err := load(text, map[string]string{"minions": "7", "word": "08"})
		Expect(err).NotTo(HaveOccurred())
		Expect(s.Name).To(Equal("größe"))
		Expect(s.VirtualMinions()).To(Equal(7))
		Expect(s.Nodes["master"].Config.Map().At("auto_accept")).To(BeTrue())
		second := s.Step("step-2").Action.(*step.Salt)
		Expect(second.Target).To(Equal("wéb"))
		Expect(second.Timeout).To(Equal(5 * time.Second))
		Expect(second.Args).To(HaveExactElements(HaveField("JSON()", BeEquivalentTo(`"08"`)), HaveField("JSON()", BeEquivalentTo(`"$word"`)), HaveField("JSON()", MatchJSON(`{"a":[1]}`))))
	},
		Entry("plain", sound),
		Entry("with CRLF", strings.ReplaceAll(sound, "\n", "\r\n")),
		Entry("with a BOM", "\ufeff"+sound),
		Entry("with document markers", "---\n"+sound+"...\n"),
	)

	It("has all its problems reported at once, in order", func() {
		_, err := load(head+`steps:
  - name: a
    repeat: often
    salt: {tgt: '*', fnu: test.ping, timeout: 5}
  - salt-call: {node: minoin, fun: test.ping}
checks:
  - result: {step: b, equals: $nothing}
`, nil)
		Expect(strings.Split(err.Error(), "\n")).To(Equal([]string{
			`s.yaml:6: repeat: expected a whole number, got "often"`,
			`s.yaml:7: salt: "fun" is missing`,
			`s.yaml:7: unknown key "fnu"; did you mean "fun"?`,
			`s.yaml:7: timeout: expected a positive duration with a unit, such as 30s or 2m, got "5"`,
			`s.yaml:8: unknown real minion "minoin"; did you mean "minion"?`,
			`s.yaml:10: unknown parameter "nothing"; there are none`,
			`s.yaml:10: unknown step "b"; did you mean "a"?`,
		}))
	})

	DescribeTable("is refused", func(text, cause string) {
		Expect(load(text, nil)).Error().To(MatchError(ContainSubstring(cause)))
	},
		Entry("when empty", "", "s.yaml:1: expected a scenario"),
		Entry("in a later format", "format: 2\nnew-thing: 1\n", "reads format 1"),
		Entry("with a tab", head+"steps:\n\t- idle: 1s\n", "line 5 is indented with a tab"),
		Entry("with a no-break space", "format:\u00a01\nname: s\n", "line 1 has a no-break space"),
		Entry("with a quoted number", head+"steps: [{flood: {returns: '5'}}]", `got "5", which its quotes make text`),
		Entry("with a repeated key", head+"name: t\n", `s.yaml:4: "name" is given already on line 2`),
		Entry("with two documents", head+"---\n"+head, "second document"),
		Entry("with two actions in a step", head+"steps: [{idle: 1s, stop: minion}]", "cannot be given together"),
		Entry("with a file outside the trees", head+"files: {salt/../../etc/x: {text: a}}", "must lie inside"),
		Entry("with a name that is a path", "format: 1\nname: ../up\nnodes: {master: {}}", "may hold only"),
		Entry("with a node that is no mapping", "format: 1\nname: s\nnodes:\n  a/b: 1", `s.yaml:4: node name "a/b"`),
		Entry("with a minion aimed elsewhere", "format: 1\nname: s\nnodes: {master: {}, minion: {config: {master: salt}}}", "set by the harness"),
		Entry("without a master", "format: 1\nname: s\nnodes: {minion: {}}", "there is no master"),
		Entry("with a leak check on one command", head+"steps: [{name: a, salt-run: {fun: f}}]\nchecks: [no-fd-leak: {node: master, per: a}]", "repeat of 2"),
		Entry("with an anchor that holds itself", head+"tags: &a [*a]", "s.yaml:4"),
		Entry("with an alias bomb", head+"params:\n  a0: &a0 [x]\n"+bomb(), "expands to more than"),
	)
})

func bomb() string {
	var text strings.Builder
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&text, "  a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text.String()
}
