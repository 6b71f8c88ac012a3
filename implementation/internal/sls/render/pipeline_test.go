package render_test

import (
	"context"
	"errors"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/sls/render"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
	"github.com/saltsim/saltsim/implementation/value"
)

type options struct{ *value.Map }

func (o options) Settings() *config.JobOptions { return &fixture.DaemonConfig(o.Map).JobOptions }
func (o options) Opts() *value.Map             { return o.Map }

// renderSLS renders app/init.sls of a tree, and gives the result as Python prints it.
func renderSLS(ctx context.Context, r render.Renderer, tree fixture.Files) (string, error) {
	r.Loader = tree
	data, err := r.Data(ctx, render.Source{Path: "app/init.sls", SLS: "app", Content: []byte(tree["app/init.sls"])})
	return pyval.Repr(data), err
}

var _ = Describe("A pipeline", func() {
	DescribeTable("renders", func(ctx context.Context, text, settings, want string) {
		tree := fixture.Files{"app/init.sls": text, "app/part.sls": "\ufeffé: 1\r\n", "lib/m.jinja": "{% set m = 1 %}"}
		Expect(renderSLS(ctx, render.Renderer{Options: options{fixture.YAMLMap(settings)}}, tree)).To(Equal(want))
	},
		Entry("jinja|yaml by default", "a: {{ 1 + 1 }}", "", "{'a': 2}"),
		Entry("what the first line names", "#!yaml\na: '{{ x }}'", "", "{'a': '{{ x }}'}"),
		Entry("JSON", "#! jinja | json \r\n{\"a\": {{ 2 }}}", "", "{'a': 2}"),
		Entry("the configured pipeline", `{"a": 1e3}`, "renderer: json_jinja", "{'a': 1000.0}"),
		Entry("without a forbidden stage", "a: '{{ x }}'", "renderer_blacklist: [jinja]", "{'a': '{{ x }}'}"),
		Entry("nothing as an empty map", "{# note #}\n", "", "{}"),
		Entry("a byte order mark and CRLF", "\ufeff#!jinja|yaml\r\na: |\r\n  x\r\n{% include './part.sls' %}\r\n", "", `{'a': 'x\n', 'é': 1}`),
		Entry("old Mac line ends", "#!jinja|yaml\ra: 1\rb: {{ 2 }}\r", "", "{'a': 1, 'b': 2}"),
		Entry("a relative name after another folder's", "{% import 'lib/m.jinja' as m %}{% include './part.sls' %}", "", "{'é': 1}"),
		Entry("with jinja_sls_env", "a: 1\n  {% if true %}\nb: 2\n  {% endif %}\n", "jinja_sls_env: {trim_blocks: true, lstrip_blocks: true}", "{'a': 1, 'b': 2}"),
		Entry("with ifelse", "a: {{ ifelse('db*', 1, false, 2, 'web*', 3, 4) }}{{ ifelse('db*', 1, 2) }}", "id: web1", "{'a': 32}"),
		Entry("with allow_undefined", "a: x{{ nope }}{{ grains.nope }}", "allow_undefined: true", "{'a': 'x'}"),
	)

	DescribeTable("says what is wrong, and where", func(ctx context.Context, text, message string) {
		tree := fixture.Files{
			"app/init.sls": text, "m.jinja": "\n{% macro m() %}\n{{ 1 / 0 }}{% endmacro %}", "bad.yaml": "a: 1\na: 2", "latin.jinja": "caf\xe9",
			"a.jinja": "{% include 'b.jinja' %}", "b.jinja": "{% import 'a.jinja' as a %}", "self.jinja": "{% extends 'self.jinja' %}",
		}
		_, err := renderSLS(ctx, render.Renderer{}, tree)
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry("an undefined variable", "a: 1\nb: {{ nope }}\n",
			"Jinja variable 'nope' is undefined; line 2 of app/init.sls\n\n---\na: 1\nb: {{ nope }}    <======================\n---"),
		Entry("UTF-16, which Salt does not read either", "\xff\xfea\x00:\x00", "app/init.sls: the text is not UTF-8"),
		Entry("an included file in Latin-1", "{% include 'latin.jinja' %}", "latin.jinja: the text is not UTF-8"),
		Entry("a missing key", "{{ grains.os }}", "Jinja variable 'dict object' has no attribute 'os'; line 1"),
		Entry("an open block", "{% for x in [] %}\n", "Jinja syntax error: Unexpected end of template. Jinja was looking for the following tags: 'endfor' or 'else'"),
		Entry("an unknown filter", "\n{{ 1 | no_such('a') }}", "Jinja syntax error: No filter named 'no_such'.; line 2"),
		Entry("a failure in an imported macro", "{% from 'm.jinja' import m %}{{ m() }}", "Jinja error: division by zero; line 3 of m.jinja"),
		Entry("a failure after a macro returned", "{% macro m() %}\n\n{% endmacro %}{{ m() + 1 }}", "; line 3 of app/init.sls"),
		Entry("a missing template", "{% include 'nope.jinja' %}", "nope.jinja: the template was not found; line 1 of app/init.sls"),
		Entry("malformed imported YAML", "{% import_yaml 'bad.yaml' as y %}", "bad.yaml:2: found conflicting ID 'a'"),
		Entry("a missing function", "{{ salt['no.such']() }}", "'no.such' is not available."),
		Entry("malformed YAML", "a: 1\nb: {{ 'c: d' }}", "mapping values are not allowed in this context; line 2 of app/init.sls\n\n---\na: 1\nb: c: d    <="),
		Entry("malformed JSON", "#!json\n{\n\"a\" 1}", "; line 3 of app/init.sls"),
		Entry("a renderer that we lack", "#!py\ndef run(): pass", "app/init.sls: the renderer 'py' is not available"),
		Entry("a renderer that saltgo lacks", "#!yaml|nacl\na: 1", "app/init.sls: the renderer 'nacl' is not available"),
		Entry("an include loop", "{% include 'a.jinja' %}", "past the limit of 100 levels: b.jinja -> a.jinja -> b.jinja"),
		Entry("a template that extends itself", "{% include 'self.jinja' %}", "self.jinja -> self.jinja"),
		Entry("endless recursion", "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "'m' recursed past the limit of 400 calls"),
		Entry("too much work", "{% set s = 'x' * 10 ** 6 %}{% for i in range(99999) %}{% do [s] | first %}{% endfor %}", "past the limit of 10000000 steps"),
		Entry("a huge text", "{{ 'x' * 10 ** 12 }}", "past the limit of 64 MiB"),
		Entry("huge output", "{% set s = 'x' * 35 * 10 ** 6 %}{{ s }}{{ s }}", "past the limit of 64 MiB"),
		Entry("a huge list", "{{ [0] * 10 ** 9 }}", "past the limit of 5000000 items"),
		Entry("a huge number", "{{ 9 ** (9 ** 9) }}", "past the limit of 16384 bits"),
		Entry("a list that contains itself", "{% set l = [] %}{% do l.append(l) %}{{ l | json }}", "a value contains itself"),
		Entry("deep nesting", "{{ "+strings.Repeat("(", 5000)+strings.Repeat(")", 5000)+" }}", "nests more deeply than the limit"),
	)

	It("stops when its context ends", func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		_, err := renderSLS(ctx, render.Renderer{}, fixture.Files{"app/init.sls": "{% for i in range(99999) %}{% endfor %}"})
		Expect(errors.Is(err, context.Canceled)).To(BeTrue(), "%v", err)
	})

	It("stops a file that renders itself through a function", func(ctx context.Context) {
		const text = "{{ salt['slsutil.renderer'](string=again, again=again) }}"
		_, err := newMasterless().env().Call(ctx, "slsutil.renderer", function.Positional(nil, text).With("again", text))
		Expect(err).To(MatchError(ContainSubstring("past the limit of 20 levels")))
	})

	It("gives templates the addresses that dig prints", func() {
		env := newMasterless().env()
		GinkgoT().Setenv("PATH", fixture.Files{"dig": "#!/bin/sh\n[ \"$*\" = '+short -q -web -t A' ] || exit 9\nprintf 'alias.test.\\n192.0.2.1\\n'"}.Written())
		Expect(renderEach(env, []string{"{{ salt['dig.A']('-web') }} {{ salt['dig.AAAA']('web') }}"})(0)).To(Equal(oracle.Outcome{Text: "['192.0.2.1'] []"}))
	})

	It("never evaluates data, and never changes it, in renders at once", func(ctx context.Context) {
		grains := fixture.YAMLMap(`{evil: "{{ raise('ran') }}{% include 'x' %}", roles: [web], site: {dc: a}}`)
		before := grains.Clone()
		tree := fixture.Files{"app/init.sls": `{% do grains.roles.append('db') %}{% do grains.site.clear() %}
			{%- set copy %}{{ grains.evil }}{% endset %}{{ [copy, grains.roles, grains.site] | json }}`}
		var renders sync.WaitGroup
		for range 8 {
			renders.Go(func() {
				defer GinkgoRecover()
				Expect(renderSLS(ctx, render.Renderer{Grains: grains}, tree)).
					To(Equal(`["{{ raise('ran') }}{% include 'x' %}", ['web', 'db'], {}]`))
			})
		}
		renders.Wait()
		Expect(grains).To(Equal(before))
	})

	DescribeTable("renders a file template", func(ctx context.Context, text, want string) {
		source := render.Source{Path: "f.conf", Content: []byte(text), Vars: value.NewMap("port", 80, "grains", "mine")}
		Expect(new(render.Renderer).Text(ctx, "jinja", source)).To(Equal(want))
	},
		Entry("with its variables and its last line break", "#!yaml {{ port }} {{ grains }}\n", "#!yaml 80 mine\n"),
		Entry("with Unix line ends, as Salt does", "a\r\n{{ port }}\r\n", "a\n80\n"),
		Entry("keeping bytes that are not UTF-8", "caf\xe9 {{ port }}", "caf\xe9 80"),
		Entry("leaving a binary file alone", "\x00{{ port }}", "\x00{{ port }}"),
	)
})
