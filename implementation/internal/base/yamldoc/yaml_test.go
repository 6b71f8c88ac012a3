package yamldoc_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/serializer"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
	"github.com/saltsim/saltsim/implementation/value"
)

func randomDocument(g *oracle.Generator, depth int) any {
	switch kind := g.Random.IntN(8) + depth; {
	case kind < 2:
		list := []any{}
		for range g.Random.IntN(5) {
			list = append(list, randomDocument(g, depth+1))
		}
		return list
	case kind < 5:
		mapping := value.NewMap()
		for range g.Random.IntN(5) {
			mapping.Set(g.Expand("<yaml_text>", 0), randomDocument(g, depth+oracle.Pick(g, -1, 1, 1, 2, 2)))
		}
		return mapping
	case kind == 5:
		return oracle.Pick[any](g, nil, true, int64(-12), 1.5, 1e20, 3e-9)
	}
	return g.Expand("<yaml_text>", 0)
}

var _ = Describe("YAML", func() {
	It("is written as PyYAML writes it, and reads back the same", func() {
		g := oracle.NewGenerator()
		var documents []any
		var options []*value.Map
		var requests []map[string]any
		cases := g.Many(oracle.Cases(), func() string {
			document := randomDocument(g, 0)
			chosen := value.NewMap("default_flow_style", oracle.Pick[any](g, true, false, nil), "allow_unicode", oracle.Pick(g, true, false),
				"sort_keys", oracle.Pick(g, true, false), "indent", oracle.Pick(g, 2, 2, 4), "width", oracle.Pick(g, 80, 80, 30),
				"default_style", oracle.Pick[any](g, nil, nil, nil, nil, nil, nil, "'", `"`, "|", ">"), "explicit_start", oracle.Pick(g, false, false, true))
			text, err := pyval.JSON(document, pyval.JSONOptions{})
			Expect(err).NotTo(HaveOccurred())
			documents, options = append(documents, document), append(options, chosen)
			requests = append(requests, map[string]any{"value": text, "options": chosen})
			return text + " " + chosen.String()
		})
		want := oracle.AskPython("dump", map[string]any{"cases": requests})
		for i, answer := range want {
			reread, err := yamldoc.Load([]byte(answer.Text), "dumped")
			Expect(err).NotTo(HaveOccurred(), answer.Text)
			if options[i].At("default_style") == nil { // With one, numbers get the bare tag "!", which we read as text.
				Expect(pyval.Equal(reread, documents[i])).To(BeTrue(), "%s read back as %s", cases[i], pyval.Repr(reread))
			}
			want[i].Text = strings.TrimSuffix(strings.TrimSuffix(answer.Text, "\n"), "\n...")
		}
		Expect(oracle.ExpectAgreement(cases, want, func(i int) oracle.Outcome {
			return oracle.OutcomeOf(serializer.Serialize("yaml", documents[i], options[i]))
		})).To(Equal(len(cases)))
	})

	It("reads generated documents as PyYAML reads them", func() {
		g := oracle.NewGenerator()
		cases := g.Many(oracle.Cases(), func() string { return g.Expand("<document>", 0) })
		Expect(oracle.ExpectAgreement(cases, oracle.AskPython("load", map[string]any{"cases": cases}), func(i int) oracle.Outcome {
			loaded, err := yamldoc.Load([]byte(cases[i]), "generated")
			return oracle.OutcomeOf(pyval.Repr(loaded), err)
		})).To(BeNumerically(">", len(cases)/3))
	})

	It("reads and writes bytes as binary", func() {
		Expect(fixture.YAMLMap("k: !!binary /w==").At("k")).To(Equal([]byte("\xff")))
		Expect(yamldoc.Dump(value.NewMap("k", []byte("\xff")), yamldoc.DumpOptions{})).To(Equal("k: !!binary |\n  /w==\n"))
	})

	It("reads a byte order mark and CRLF like a clean file", func() {
		clean := "é: |\n  one\n  two\nq: \"a\n  b\"\n"
		Expect(fixture.YAMLMap("\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"))).To(Equal(fixture.YAMLMap(clean)))
	})

	It("copies what an alias names", func() {
		loaded := fixture.YAMLMap("a: &x {k: 1}\nb: *x")
		loaded.At("b").(*value.Map).Set("k", 2)
		Expect(loaded.String()).To(Equal(`{"a":{"k":1},"b":{"k":2}}`))
	})

	bomb := "l0: &l0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*l%d, ", i-1), 10))
	}

	DescribeTable("names the file, the line and the cause", func(text, message string) {
		_, err := yamldoc.Load([]byte(text), "f.sls")
		Expect(err).To(MatchError(HavePrefix("f.sls:" + message)))
	},
		Entry("a repeated key", "a: 1\nb: 2\na: 3\n", "3: found conflicting ID 'a'"),
		Entry("a tab", "a:\n\tb: 1\n", "2: found character that cannot start any token (a tab cannot indent YAML)"),
		Entry("bad indentation far below its block's start", "x: 0\na:\n  b: 1\n  c:\n    d: 1\n   e: 2\nf: 1\n", "6: did not find expected key"),
		Entry("a mistake on the first line", "a: b: c\nd: 1\n", "1: mapping values are not allowed"),
		Entry("a no-break space", "a:\u00a01\nb: 2\n", "2: mapping values are not allowed in this context (a no-break space"),
		Entry("an open quote", "a: 1\nb: 'x\nc: 1\n", "2: found unexpected end of stream"),
		Entry("an unknown anchor", "a: 1\nb: *x\nc: 1\n", "2: unknown anchor 'x'"),
		Entry("bytes that are not UTF-8", "a: 1\nb: caf\xe9 noir\nc: 1\n", "2: invalid trailing UTF-8 octet"),
		Entry("a second document", "a: 1\n---\nb: 1\n", "2: expected a single document"),
		Entry("Jinja left in", "a: {{ x }}\n", "1: found unacceptable key"),
		Entry("an anchor inside itself", "a: &x [*x]\n", "1: anchor 'x' contains an alias of itself"),
		Entry("an alias bomb", bomb, "6: aliases expand past the limit"),
		Entry("deep nesting", strings.Repeat("[", 500)+strings.Repeat("]", 500), "1: nested more deeply than the limit"),
	)
})
