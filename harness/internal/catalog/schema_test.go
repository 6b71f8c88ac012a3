package catalog_test

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

// asJSON gives every mapping text for keys, as an editor does.
func asJSON(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if asJSON(child); node.Kind == yaml.MappingNode && i%2 == 0 && child.ShortTag() != "!!merge" || child.ShortTag() == "!!timestamp" {
			child.Tag = "!!str"
		}
	}
	return node
}

var _ = Describe("The JSON Schema", Ordered, func() {
	var schema *jsonschema.Schema
	BeforeAll(func() {
		text, err := catalog.Language.Schema()
		Expect(err).NotTo(HaveOccurred())
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		Expect(err).NotTo(HaveOccurred())
		compiler := jsonschema.NewCompiler()
		Expect(compiler.AddResource("scenario.schema.json", document)).To(Succeed())
		schema, err = compiler.Compile("scenario.schema.json")
		Expect(err).NotTo(HaveOccurred())
	})
	validate := func(text []byte) error {
		var node yaml.Node
		var document any
		Expect(yaml.Unmarshal(text, &node)).To(Succeed())
		Expect(asJSON(&node).Decode(&document)).To(Succeed())
		return schema.Validate(document)
	}

	It("takes every built-in scenario as it is written", func() {
		entries, err := catalog.BuiltIn()
		Expect(err).NotTo(HaveOccurred())
		Expect(entries).NotTo(BeEmpty())
		examples, err := catalog.Select([]string{"../../cmd/saltsim/testdata/language"})
		Expect(err).NotTo(HaveOccurred())
		for _, entry := range append(entries, examples...) {
			Expect(validate(entry.Source.Text)).To(Succeed(), entry.Name)
		}
	})

	DescribeTable("agrees with the parser", func(valid bool, rest string) {
		text := head + "params: {n: 2, pause: 1s, yes: true, all: [tcp]}\n" + rest
		_, err := load(text, nil)
		Expect(err == nil).To(Equal(valid), "the parser: %v", err)
		err = validate([]byte(text))
		Expect(err == nil).To(Equal(valid), "the schema: %v", err)
	},
		Entry("on parameters of each type", true, "transports: $all\nsteps: [{idle: $pause}, {repeat: $n, salt-run: {fun: x, arg: [$yes]}}]"),
		Entry("on steps inside steps", true, "steps: [{parallel: [{parallel: [{idle: 1m30s}]}]}]"),
		Entry("on a release that looks like a number", true, "upstream: {affected: [3006.10], fixed: 3007}"),
		Entry("on empty sections", true, "steps:\nfiles:\nupstream:"),
		Entry("on a mistyped key", false, "step: []"),
		Entry("on a mistyped key deep inside", false, "steps: [{parallel: [{salt: {tgt: x, fun: y, args: []}}]}]"),
		Entry("on a missing key", false, "steps: [{salt: {fun: y}}]"),
		Entry("on two actions", false, "steps: [{idle: 1s, salt-run: {fun: y}}]"),
		Entry("on no action", false, "steps: [{name: x}]"),
		Entry("on a duration with no unit", false, "steps: [{idle: 30}]"),
		Entry("on text for a number", false, "steps: [{repeat: often, salt-run: {fun: y}}]"),
		Entry("on an unknown transport", false, "transports: [raet]"),
	)
})
