package pillar_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/value"
)

// pillarSettings serves the folder base/ of a tree, with more options in YAML.
func pillarSettings(root, more string) pillar.Settings {
	if !strings.Contains(more, "pillar_roots") {
		more += "\npillar_roots: {base: [ROOT/base]}"
	}
	return pillar.Settings{Config: fixture.DaemonConfig(fixture.YAMLMap(strings.ReplaceAll(more, "ROOT", root)))}
}

var _ = Describe("Pillar", func() {
	It("gives each of many minions its own, with functions that see its grains and the master's id", func(ctx context.Context) {
		host := salttest.NewLocal("").Env()
		settings := pillarSettings(fixture.Files{
			"base/top.sls":    "base: {'*': [shared, own]}",
			"base/shared.sls": "m: {shared: [1]}",
			"base/own.sls":    "m: {own: {{ [opts.id, salt['grains.get']('n'), salt['config.get']('id'), salt['pillar.items']()] }}}",
		}.Written(), "")
		settings.Host = func() (execution.Minion, error) { return host.Minion, nil }
		compiler := pillar.New(settings)
		var minions sync.WaitGroup
		for n := range 16 {
			minions.Go(func() {
				defer GinkgoRecover()
				got := compiler.Compile(ctx, pillar.Request{MinionID: fmt.Sprint("m", n), Grains: value.NewMap("n", n)})
				Expect(got.String()).To(Equal(fmt.Sprintf(`{"m":{"shared":[1],"own":["m%d",%[1]d,"local",{}]}}`, n)))
				got.At("m").(*value.Map).At("shared").([]any)[0] = "spoiled"
			})
		}
		minions.Wait()
	})

	It("sees an edit at once", func(ctx context.Context) {
		root := fixture.Files{"base/top.sls": "base: {'*': [a]}"}.Written()
		compiler := pillar.New(pillarSettings(root, ""))
		for _, content := range []string{`{"v":1}`, `{"v":2}`} {
			Expect(os.WriteFile(filepath.Join(root, "base/a.sls"), []byte(content), 0o600)).To(Succeed())
			Expect(compiler.Compile(ctx, pillar.Request{MinionID: "m"}).String()).To(Equal(content))
		}
	})

	DescribeTable("keeps what a minion sends from reaching outside the roots", func(ctx context.Context, more string, request pillar.Request) {
		root := fixture.Files{
			"base/top.sls":        "base: {'*': [a, '{{ grains.get('sls', 'a') }}']}",
			"base/a.sls":          "{% include grains.get('file', 'none') ignore missing %}",
			"envs/qa/top.sls":     "",
			"private/top.sls":     "{{ saltenv }}: {'*': [secret]}",
			"private/secret.sls":  "password: hunter2",
			"private/secret.json": `{"password": "hunter2"}`,
		}.Written()
		request.Grains = fixture.YAMLMap(strings.ReplaceAll(request.Grains.String(), "ROOT", root))
		request.MinionID = strings.ReplaceAll(request.MinionID, "ROOT", root)
		request.OnDemand = fixture.YAMLMap(strings.ReplaceAll(request.OnDemand.String(), "ROOT", root))
		Expect(pillar.New(pillarSettings(root, more)).Compile(ctx, request).String()).NotTo(ContainSubstring("hunter2"))
	},
		Entry("in the name of an SLS", "", pillar.Request{Grains: value.NewMap("sls", "ROOT/private/secret")}),
		Entry("in a relative include", "", pillar.Request{Grains: value.NewMap("file", "x/../../private/secret.sls")}),
		Entry("in an absolute include", "", pillar.Request{Grains: value.NewMap("file", "ROOT/private/secret.sls")}),
		Entry("in the environment", "pillar_roots: {__env__: [ROOT/envs/__env__]}", pillar.Request{Pillarenv: "../private"}),
		Entry("in its id", "ext_pillar: [{cmd_json: cat -- %s}]", pillar.Request{MinionID: "/dev/null ROOT/private/secret.json"}),
		Entry("in a source on demand", "", pillar.Request{OnDemand: value.NewMap("cmd_json", "cat ROOT/private/secret.json")}),
	)

	DescribeTable("lists a problem under _errors", func(ctx context.Context, top, more, message string) {
		root := fixture.Files{"base/top.sls": top, "base/broken.sls": "password: hunter2\nb: {{ nope }}"}.Written()
		got := pillar.New(pillarSettings(root, more)).Compile(ctx, pillar.Request{MinionID: "m"})
		Expect(got.At(pillar.ErrorsKey)).To(ConsistOf(MatchRegexp(message)))
	},
		Entry("without quoting the file", "base: {'*': [broken]}", "", `^Rendering SLS 'broken' failed. Please see master log for details.$`),
		Entry("in full if asked", "base: {'*': [broken]}", "pillar_safe_render_error: false", `'nope' is undefined; line 2 of broken.sls`),
		Entry("for a malformed top file", "base: [broken]", "pillar_safe_render_error: false", `top.sls: the environment 'base' must map targets`),
		Entry("for a source that we lack", "", "ext_pillar: [{vault: x}]", `^Failed to load ext_pillar vault: it is not available$`),
		Entry("for a command that fails", "", "ext_pillar: [{cmd_yaml: 'false'}]", `^Failed to load ext_pillar cmd_yaml: exit status 1$`),
	)

	It("hands a source the pillar so far, and keeps its data along with its error", func(ctx context.Context) {
		settings := pillarSettings(fixture.Files{"base/top.sls": "base: {'*': [a]}", "base/a.sls": "a: 1"}.Written(), "ext_pillar: [{mine: 7}]")
		settings.Source = func(string) pillar.Source {
			return func(_ context.Context, call pillar.SourceCall) (*value.Map, error) {
				return value.NewMap("saw", []any{call.MinionID, call.Config, call.Pillar.At("a")}), errors.New("partly")
			}
		}
		Expect(pillar.New(settings).Compile(ctx, pillar.Request{MinionID: "m"}).String()).
			To(Equal(`{"a":1,"saw":["m",7,1],"_errors":["Failed to load ext_pillar mine: partly"]}`))
	})

	It("expands a wildcard in a tree with a loop of links", func(ctx context.Context) {
		root := fixture.Files{"base/top.sls": "base: {'*': ['p.*']}", "base/p/a.sls": "a: 1"}.Written()
		Expect(os.Symlink("..", filepath.Join(root, "base/p/up"))).To(Succeed())
		Expect(pillar.New(pillarSettings(root, "")).Compile(ctx, pillar.Request{MinionID: "m"}).String()).To(Equal(`{"a":1}`))
	})
})
