package catalog_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

var _ = Describe("A team's scenarios", func() {
	write := func(files ...string) {
		for pair := range slices.Chunk(files, 2) {
			Expect(os.MkdirAll(filepath.Dir(pair[0]), 0o755)).To(Succeed())
			Expect(os.WriteFile(pair[0], []byte(pair[1]), 0o644)).To(Succeed())
		}
	}
	BeforeEach(func() { GinkgoT().Chdir(GinkgoT().TempDir()) })

	It("share parts through include, and need no other file once they are loaded", func() {
		write("s/parts/site.yaml", `
params: {size: 1}
nodes: {master: {config: {timeout: 1, loop_interval: 2}}, fleet: {virtual: $size}}
files: {salt/a.sls: {fixture: a.sls}, salt/b.sls: {fixture: a.sls}}
steps: [{name: first, idle: 1s}]`, "s/parts/a.sls", "shared", "s/one.yaml", `
format: 1
name: one
include: [parts/site.yaml]
params: {size: 5}
nodes: {master: {config: {timeout: 9}}}
files: {salt/b.sls: {text: own}}
steps: [{name: second, idle: 1s}]`)
		entries, err := catalog.Select([]string{"s"})
		Expect(err).NotTo(HaveOccurred())
		Expect(entries).To(HaveLen(1))
		s := entries[0]
		Expect(s.Steps).To(HaveExactElements(HaveField("Name", "first"), HaveField("Name", "second")))
		Expect(s.Nodes["master"].Config.JSON()).To(MatchJSON(`{"timeout": 9, "loop_interval": 2}`))
		Expect([]string{s.Files["salt/a.sls"].Content, s.Files["salt/b.sls"].Content}).To(Equal([]string{"shared", "own"}))
		Expect(catalog.Parse("a record", s.Source.Text, nil)).To(HaveField("VirtualMinions()", 5))
	})

	DescribeTable("name the file and the line of a mistake", func(part, problem string) {
		write("part.yaml", part, "one.yaml", "format: 1\nname: one\ninclude: [part.yaml]\nnodes: {master: {}}")
		Expect(catalog.Select([]string{"one.yaml"})).Error().To(MatchError(MatchRegexp(problem)))
	},
		Entry(nil, "steps:\n- idle: 1s\n- restart: nobody", `^part.yaml:3: unknown daemon`),
		Entry(nil, "steps: [", `^part.yaml:\d: not valid YAML`),
		Entry(nil, "\ninclude: gone.yaml", `^part.yaml:2: include: .*gone.yaml: no such file`),
		Entry(nil, "include: [one.yaml]", `one.yaml includes itself`),
	)

	It("take a folder as a fixture, below their own files", func() {
		write("s/tree/a.sls", "folder", "s/tree/deep/b.yaml", "nodes: 3", "s/tree/c.sls", "folder", "s/one.yaml",
			"{format: 1, name: one, nodes: {master: {}}, files: {salt/: {fixture: tree}, salt/c.sls: {text: own}}}")
		entries, err := catalog.Select([]string{"s"})
		Expect(err).NotTo(HaveOccurred())
		Expect(entries).To(HaveLen(1))
		Expect(entries[0].Files).To(And(HaveKeyWithValue("salt/a.sls", HaveField("Content", "folder")), HaveKey("salt/deep/b.yaml"),
			HaveKeyWithValue("salt/c.sls", HaveField("Content", "own"))))
	})

	DescribeTable("are selected by their own tags", func(selectors []string, want ...string) {
		for name, tags := range map[string]string{"a": "smoke", "b": "nightly, core", "c": ""} {
			write("scenarios/"+name+".yaml", "{format: 1, name: "+name+", tags: ["+tags+"], nodes: {master: {}}}")
		}
		entries, err := catalog.Select(selectors)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name)
		}
		Expect(err).NotTo(HaveOccurred())
		Expect(names).To(Equal(want))
		Expect(catalog.Select([]string{"scenarios", "@smok"})).Error().To(MatchError(ContainSubstring("smoke")))
	},
		Entry(nil, []string{"scenarios", "@smoke"}, "a"), Entry(nil, []string{"@smoke", "@nightly"}, "a", "b"), Entry(nil, []string{"scenarios@core"}, "b"),
		Entry(nil, []string{"@rehearsal", "scenarios"}, "upgrade", "a", "b", "c"),
	)
})
