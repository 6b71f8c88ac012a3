package jinja_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
	"github.com/saltsim/saltsim/implementation/value"
)

const variables = `{"n": 7, "z": 0, "f": 2.5, "s": "Hello wörld", "e": "", "t": true, "nothing": null,
	"words": ["pear", "Apple", "fig", "apple"], "nums": [3, 1, 2, 10, -4], "d": {"b": 1, "a": "x", "c": [1, 2]},
	"users": [{"name": "ann", "age": 31, "city": "Oslo"}, {"name": "Bob", "age": 25, "city": "rome"},
		{"name": "cy", "age": 31, "city": "oslo"}],
	"tree": [{"id": 1, "kids": [{"id": 2, "kids": []}, {"id": 3, "kids": [{"id": 4, "kids": []}]}]}]}`

// plainJinja renders as jinja2 does without Salt, or with the given filters.
func plainJinja(ctx context.Context, source string, options syntax.Options, table filters.Table) (string, error) {
	parsed, err := value.ParseJSON([]byte(variables))
	if err != nil {
		return "", err
	}
	template, err := jinja.Compile("case", source, options)
	if err != nil {
		return "", err
	}
	return template.Render(ctx, jinja.Environment{
		Filters: table, Tests: filters.JinjaTests(),
		Global: func(name string) (any, bool) {
			v, ok := parsed.(*value.Map).Get(name)
			return object.FromSalt(v, false), ok
		},
		Load: func(name string, _ *jinja.Template) (*jinja.Template, *object.Dict, error) {
			content, err := oracle.Library().Load(ctx, name, "")
			if err != nil {
				return nil, nil, err
			}
			loaded, err := jinja.Compile(name, string(content), options)
			return loaded, nil, err
		},
	})
}

func compareWithJinja2(cases []string, options syntax.Options, pythonOptions map[string]any) (succeeded int) {
	GinkgoHelper()
	want := oracle.AskPython("jinja", map[string]any{
		"cases": cases, "library": oracle.Library(), "variables": variables, "options": pythonOptions,
	})
	succeeded = oracle.ExpectAgreement(cases, want, func(i int) oracle.Outcome {
		return oracle.OutcomeOf(plainJinja(context.Background(), cases[i], options, filters.Jinja()))
	})
	AddReportEntry("agreed", fmt.Sprintf("%d templates, of which %d render", len(cases), succeeded), ReportEntryVisibilityFailureOrVerbose)
	return succeeded
}

var _ = Describe("Jinja, beside Python's jinja2", func() {
	defaults := map[string]any{}

	It("renders the written templates alike", func() {
		cases := oracle.Table("testdata/jinja.txt")
		Expect(compareWithJinja2(cases, syntax.Options{}, defaults)).To(Equal(len(cases)))
	})

	It("refuses the same templates", func() {
		Expect(compareWithJinja2(oracle.Table("testdata/jinja_errors.txt"), syntax.Options{}, defaults)).To(BeZero())
	})

	It("renders generated templates alike", func() {
		g := oracle.NewGenerator()
		cases := g.Many(oracle.Cases()/2, func() string { return g.Expand("<body>", 0) })
		Expect(compareWithJinja2(cases, syntax.Options{}, defaults)).To(BeNumerically(">", len(cases)/2))
	})

	DescribeTable("treats generated white space alike", func(start string, options syntax.Options, pythonOptions map[string]any) {
		g := oracle.NewGenerator()
		cases := g.Many(oracle.Cases()/8, func() string { return g.Expand(start, 0) })
		Expect(compareWithJinja2(cases, options, pythonOptions)).To(BeNumerically(">", len(cases)/2))
	},
		Entry("by default", "<spaced>", syntax.Options{}, defaults),
		Entry("with trim_blocks and lstrip_blocks", "<spaced>", syntax.Options{TrimBlocks: true, LstripBlocks: true},
			map[string]any{"trim_blocks": true, "lstrip_blocks": true}),
		Entry("with other line ends", "<spaced>", syntax.Options{KeepTrailingNewline: true, Newline: "\r\n", LstripBlocks: true},
			map[string]any{"keep_trailing_newline": true, "newline_sequence": "\r\n", "lstrip_blocks": true}),
		Entry("with other delimiters and line statements", "<lines>",
			syntax.Options{VariableStart: "${", VariableEnd: "}", LineStatement: "%", LineComment: "%%"},
			map[string]any{
				"variable_start_string": "${", "variable_end_string": "}", "line_statement_prefix": "%", "line_comment_prefix": "%%",
			}),
	)
})
