package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/reports/x/result"
)

var _ = Describe("In CI", func() {
	var w *workspace
	BeforeEach(func() { w = newWorkspace() })

	names := func() (names []string) {
		for _, s := range w.result().Scenarios {
			names = append(names, s.Name)
		}
		return names
	}

	It("gives each scenario to one shard, whatever their order", func() {
		// With no Python they are all skipped, so no site has to start.
		w.env = append(w.env, "PATH="+w.temp)
		for _, name := range []string{"a", "b", "c"} {
			w.write(name+".yaml", "{format: 1, name: "+name+", nodes: {master: {}}, files: {runners/x.py: {text: ''}}, params: {only_"+name+": 1}}")
		}
		w.run(3, "run", "a.yaml", "b.yaml", "c.yaml", "--runtime", "process", "--shard", "1/2", "--set", "only_b=2")
		Expect(names()).To(Equal([]string{"a", "c"}))
		w.run(3, "run", "b.yaml", "c.yaml", "a.yaml", "--runtime", "process", "--shard", "2/2")
		Expect(names()).To(Equal([]string{"b"}))
		_, stderr := w.run(3, "run", ".", "--shard", "4/4")
		Expect(stderr).To(ContainSubstring("shard 4/4 is empty"))
	})

	It("starts nothing after a failure with --fail-fast", func() {
		slow()
		w.run(1, "run", w.write("mood.yaml", mood), "idle-fleet", "--fail-fast", "--target", w.salt("salt", badMood))
		Expect(w.result().Scenarios).To(HaveExactElements(HaveField("Verdict", result.Fail), HaveField("Verdict", result.Skip)))
		Expect(w.result().Problem).To(ContainSubstring("--fail-fast"))
	})

	It("prints scenarios in their order, though a later one ends first", func() {
		slow()
		w.write("s/a.yaml", fmt.Sprintf(`
format: 1
name: waits
nodes: {master: {}, minion: {}}
steps: [{salt-call: {node: minion, fun: cmd.run, arg: ["until grep -q '\"end\":{' %s; do sleep 0.2; done"]}}]
`, filepath.Join(w.dir, "saltsim-out/runs/quick/zeromq/record.jsonl")))
		w.write("s/b.yaml", "{format: 1, name: quick, nodes: {master: {}}}")
		stdout, _ := w.run(0, "run", "s", "--jobs", "2", "--unconfined") // One site watches the other's record.
		Expect(stdout).To(MatchRegexp(`(?s)^PASS waits .*\nPASS quick `))
	})

	DescribeTable("a template's command runs a team's scenarios on its own trees", func(template string) {
		if template != "gitlab-ci.yml" {
			slow()
		}
		w.write("salt/greet.sls", "greet: {test.configurable_test_state: [{changes: false}, {comment: {{ pillar.word }} {{ pillar.other }} }]}")
		w.write("salt/.git/huge", "")
		w.write("pillar/top.sls", "base: {'*': [word, other]}")
		w.write("pillar/word.sls", "word: héllo")
		w.write("pillar/other.sls", "other: hidden")
		w.write("scenarios/greet.yaml", `
format: 1
name: greet
nodes: {master: {}, minion: {}}
files: {pillar/other.sls: {yaml: {other: scenario}}}
steps:
  - {name: files, salt-call: {node: minion, fun: cp.list_master}}
  - {name: apply, salt-call: {node: minion, fun: state.apply, arg: [greet]}}
checks:
  - result: {step: files, equals: [greet.sls]}
  - result: {step: apply, matches: {'*': {result: true, comment: héllo scenario}}}
`)
		w.mirror(map[string]string{"3008.2": ""})
		Expect(os.Mkdir(filepath.Join(w.dir, ".saltsim"), 0o755)).To(Succeed())
		Expect(os.Symlink(program(), filepath.Join(w.dir, ".saltsim/saltsim"))).To(Succeed())
		variables, command := readTemplate(template)
		w.env = append(append(w.env, variables...), "SHARD=1/1", "XDG_CACHE_HOME="+w.temp)
		Expect(w.startCommand("sh", "-c", command).Wait()).To(And(gexec.Exit(0), gbytes.Say("PASS greet")))
		for _, name := range []string{"junit.xml", "summary.md"} {
			Expect(filepath.Join(w.dir, "saltsim-out", name)).To(BeARegularFile())
		}
	},
		Entry(nil, "github-actions.yml"), Entry(nil, "gitlab-ci.yml"),
	)
})

// readTemplate gives the variables that a template sets, and its command that runs saltsim.
func readTemplate(name string) (variables []string, command string) {
	text, err := os.ReadFile(filepath.Join("../../../ci/templates", name))
	Expect(err).NotTo(HaveOccurred())
	var document yaml.Node
	Expect(yaml.Unmarshal(text, &document)).To(Succeed())
	variable := regexp.MustCompile(`^[A-Z][A-Z_]+$`)
	for nodes := []*yaml.Node{&document}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		if strings.Contains(nodes[0].Value, "saltsim run") {
			command = nodes[0].Value
		}
		for pair := range slices.Chunk(nodes[0].Content, 2) {
			if nodes[0].Kind == yaml.MappingNode && variable.MatchString(pair[0].Value) {
				variables = append(variables, pair[0].Value+"="+pair[1].Value)
			}
		}
	}
	return variables, command
}
