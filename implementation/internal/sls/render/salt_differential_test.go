package render_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

const minionOptions = `
id: web01.example.test
file_client: local
master: 127.0.0.1
enable_fqdns_grains: False
enable_gpu_grains: False
root_dir: ROOT/run
file_roots: {base: [ROOT/salt]}
pillar_roots: {base: [ROOT/pillar]}
grains: {os: Debian, os_family: Debian, ipv4: [192.0.2.17], roles: [web, cache], site: {rack: 7, dc: ams1}}
`

// masterless is a minion's folder, which both Salt and saltgo can use.
type masterless string

func newMasterless() masterless {
	tree := fixture.Files{"pillar/top.sls": "base: {'*': [app]}", "pillar/app.sls": "app: {port: 80, host: h, tls: {z: 1, a: 2}}"}
	for name, content := range oracle.Library() {
		tree["salt/"+name] = content
	}
	root := tree.Written()
	Expect(os.WriteFile(filepath.Join(root, "minion"), []byte(strings.ReplaceAll(minionOptions, "ROOT", root)), 0o600)).To(Succeed())
	return masterless(root)
}

func (m masterless) env() *execution.Env {
	settings, err := config.LoadMinion(filepath.Join(string(m), "minion"))
	Expect(err).NotTo(HaveOccurred())
	caller, err := minion.NewCaller(context.Background(), settings, minion.Parts{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(caller.Close)
	return caller.Env()
}

// askSalt runs cases through a function of testdata/salt_oracle.py.
func (m masterless) askSalt(name string, cases any) []oracle.Outcome {
	GinkgoHelper()
	salt := salttest.Real()
	module, err := os.ReadFile("testdata/salt_oracle.py")
	Expect(err).NotTo(HaveOccurred())
	request, err := json.Marshal(cases)
	Expect(err).NotTo(HaveOccurred())
	folder := fixture.Files{"oracle.py": string(module), "cases.json": string(request)}.Written()
	result := salt.Run("", "salt-call", "-c", string(m), "-m", folder, "-l", "quiet", "--out=json", "oracle."+name, folder+"/cases.json")
	var answer struct{ Local []oracle.Outcome }
	Expect(json.Unmarshal([]byte(result.Stdout), &answer)).To(Succeed(), result.Stdout+result.Stderr)
	return answer.Local
}

// recorded reads Salt's answers to the named cases from a file in testdata.
func recorded(file string, names []string) []oracle.Outcome {
	GinkgoHelper()
	content, err := os.ReadFile(filepath.Join("testdata", file))
	Expect(err).NotTo(HaveOccurred())
	var byName map[string]oracle.Outcome
	Expect(json.Unmarshal(content, &byName)).To(Succeed())
	var outcomes []oracle.Outcome
	for _, name := range names {
		Expect(byName).To(HaveKey(name), "record it by running the real-salt specs with SALTSIM_RECORD=1")
		outcomes = append(outcomes, byName[name])
	}
	return outcomes
}

// expectRecorded checks that Salt still gives the recorded answers, or with SALTSIM_RECORD=1 records them.
func expectRecorded(file string, names []string, live []oracle.Outcome) {
	GinkgoHelper()
	if os.Getenv("SALTSIM_RECORD") == "1" {
		byName := value.NewMap()
		for i, name := range names {
			byName.Set(name, value.NewMap("text", live[i].Text))
			if live[i].Error != "" {
				byName.Set(name, value.NewMap("error", "refused"))
			}
		}
		text, err := pyval.JSON(byName, pyval.JSONOptions{Indent: 1})
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join("testdata", file), []byte(text+"\n"), 0o644)).To(Succeed())
	}
	oracle.ExpectAgreement(names, recorded(file, names), func(i int) oracle.Outcome { return live[i] })
}

func renderEach(env *execution.Env, cases []string) func(int) oracle.Outcome {
	return func(i int) oracle.Outcome {
		text, err := env.Call(context.Background(), "slsutil.renderer", function.Positional(nil, cases[i], "jinja"))
		return oracle.OutcomeOf(pyval.Str(text), err)
	}
}

// pillarCases writes out the trees of testdata/pillar.yaml, and returns the options for each.
func pillarCases() (names []string, options []*value.Map) {
	content, err := os.ReadFile("testdata/pillar.yaml")
	Expect(err).NotTo(HaveOccurred())
	for name, described := range fixture.YAMLMap(string(content)).All() {
		tree, roots := fixture.Files{}, value.NewMap()
		for path, content := range described.(*value.Map).All() {
			if env, _, isFile := strings.Cut(path.(string), "/"); isFile {
				tree[path.(string)] = content.(string)
				roots.Set(env, []any{"ROOT/" + env})
			}
		}
		own, _ := described.(*value.Map).At("options").(*value.Map)
		merged := pyval.Merge(value.NewMap("pillar_roots", roots), own, "overwrite", false)
		names, options = append(names, name.(string)), append(options, fixture.YAMLMap(strings.ReplaceAll(merged.String(), "ROOT", tree.Written())))
	}
	return names, options
}

var _ = Describe("Rendering, beside Salt", func() {
	It("gives Salt's recorded answers for its tags, filters, functions and YAML", func() {
		cases := oracle.Table("testdata/salt.txt")
		oracle.ExpectAgreement(cases, recorded("salt.json", cases), renderEach(newMasterless().env(), cases))
	})

	It("compiles the pillars that Salt was recorded to", func(ctx context.Context) {
		host := newMasterless().env()
		names, options := pillarCases()
		oracle.ExpectAgreement(names, recorded("pillar.json", names), func(i int) oracle.Outcome {
			override, _ := options[i].At("override").(*value.Map)
			compiler := pillar.New(pillar.Settings{Config: fixture.DaemonConfig(options[i]), Host: func() (execution.Minion, error) { return host.Minion, nil }})
			compiled := compiler.Compile(ctx, pillar.Request{MinionID: host.ID(), Grains: host.Grains(), Override: override})
			return oracle.OutcomeOf(pyval.JSON(compiled, pyval.JSONOptions{}))
		})
	})

	Context("running", Label("real-salt"), func() {
		It("has recorded Salt's answers for templates", func() {
			if !strings.Contains(salttest.Real().Run("", "salt-call", "--version").Stdout, " 3006.") {
				Skip("the answers are those of Salt 3006; docs/saltgo/rendering.md lists what later releases changed")
			}
			cases := oracle.Table("testdata/salt.txt")
			expectRecorded("salt.json", cases, newMasterless().askSalt("templates", cases))
		})

		It("has recorded Salt's pillars", func() {
			names, options := pillarCases()
			expectRecorded("pillar.json", names, newMasterless().askSalt("pillars", options))
		})

		It("reads generated scalars and writes generated text as Salt does", func() {
			g, m := oracle.NewGenerator(), newMasterless()
			cases := g.Many(oracle.Cases()/10, func() string {
				scalars := g.Many(20, func() string { return g.Expand("- <scalar>\n", 0) })
				text := pyval.Repr(g.Expand("<yaml_text>", 0))
				return fmt.Sprintf("{%% load_yaml as y %%}%s{%% endload %%}{{ y }}{{ y|yaml }}{{ {%s: [%[2]s]}|yaml(%s) }}{{ %[2]s|yaml_dquote }}",
					strings.Join(scalars, ""), text, oracle.Pick(g, "true", "false"))
			})
			Expect(oracle.ExpectAgreement(cases, m.askSalt("templates", cases), renderEach(m.env(), cases))).To(BeNumerically(">", len(cases)/2))
		})
	})
})
