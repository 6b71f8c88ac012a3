package saltsim_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/saltsim"
	"github.com/saltsim/saltsim/reports/x/record"
)

func TestSaltsim(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The Go API")
}

func slow() {
	if os.Getenv("SALTSIM_ALL") == "" {
		Skip("slow; make test-all runs it")
	}
}

func start(ctx context.Context, description string, options saltsim.Options) *saltsim.Site {
	GinkgoHelper()
	options.Out = GinkgoT().TempDir()
	site, err := saltsim.Start(ctx, description, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(site.Close)
	return site
}

func failureOf(assertion func()) string {
	GinkgoHelper()
	err := InterceptGomegaFailure(assertion)
	Expect(err).To(HaveOccurred())
	return err.Error()
}

var _ = Describe("A site", func() {
	It("fails each matcher with the message of the command's check, and saves a record that says the same", func(ctx SpecContext) {
		out := GinkgoT().TempDir()
		site, err := saltsim.Start(ctx, `nodes: {master: {config: {order_masters: true, syndic_wait: 0}}, api: {}, fleet: {virtual: 2}}`,
			saltsim.Options{Defect: "api-fd-leak", Out: out})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(site.Close)
		const async = `repeat: 12, api: {client: local_async, tgt: sim-00001, fun: test.ping}`
		const leak = `api gained 1.0 descriptors per request: 1 socket`

		step, err := site.Run(ctx, "{"+async+"}")
		Expect(err).NotTo(HaveOccurred())
		Expect(failureOf(func() { Expect(step).To(saltsim.LeakNoDescriptors("api")) })).To(HavePrefix("fail no-fd-leak:step-1: " + leak))
		Expect(step).To(saltsim.FireEvent("salt/job/*/ret/sim-00001"))
		Expect(failureOf(func() { Expect(step).To(saltsim.FireEvent("*/ret/sim-00002")) })).To(ContainSubstring("master had 0 events matching */ret/sim-00002"))
		Expect(failureOf(func() { Expect(step).NotTo(saltsim.FireEvent("salt/job/*/new")) })).To(ContainSubstring("master had 12 events"))
		Expect(failureOf(func() { Expect(step).NotTo(saltsim.LeakNoDescriptors("apy")) })).To(ContainSubstring(`did you mean "api"?`))
		Expect(failureOf(func() { Expect(step).To(saltsim.PassChecks()) })).To(ContainSubstring("with no checks"))
		Expect(failureOf(func() { Expect(step).To(saltsim.BeIdle()) })).To(ContainSubstring("expected a *saltsim.Site"))

		By("refusing a wrong step, and carrying on")
		Expect(site.Run(ctx, `salt: {tgt: '*', fn: test.ping}`)).Error().To(MatchError(ContainSubstring(`unknown key "fn"; did you mean "fun"?`)))
		Expect(site.Run(ctx, `wait: {event: a, where: {b: c}, since: step-1}`)).Error().To(MatchError(ContainSubstring("was not kept")))
		Expect(site.Run(ctx, `{idle: 1s, faults: {reset: {}}}`)).Error().To(MatchError(ContainSubstring("Options.Proxies")))

		step, err = site.Run(ctx, "{name: more, "+async+"}", `result: {step: more, has: jid}`, `{name: tight, no-fd-leak: {node: api, per: more}}`,
			`log-lacks: {node: api, text: panic}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(failureOf(func() { Expect(step).To(saltsim.PassChecks()) })).To(And(HavePrefix("fail tight: "+leak), Not(ContainSubstring("result:"))))

		Expect(site.Close()).To(MatchError(And(HavePrefix("fail tight: "+leak), Not(ContainSubstring("log-lacks")))))
		Expect(site.Run(ctx, "idle: 1s")).Error().To(MatchError("the site is closed"))
		paths, _ := filepath.Glob(filepath.Join(out, "*", "record.jsonl"))
		Expect(paths).To(HaveLen(1))
		file, err := os.Open(paths[0])
		Expect(err).NotTo(HaveOccurred())
		defer file.Close()
		saved, err := record.Read(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(catalog.Judge(saved)).To(HaveField("Checks", ContainElement(And(HaveField("Name", "tight"), HaveField("Message", HavePrefix(leak))))))
	})

	It("tells an idle site from one that spins, and takes no doubt for a failure", func(ctx SpecContext) {
		slow()
		site := start(ctx, `nodes: {master: {}, minion: {}}`, saltsim.Options{})
		Expect(site).To(saltsim.BeIdle())
		step, err := site.Run(ctx, `salt: {tgt: minion, fun: cmd.run, kwarg: {python_shell: true},
  arg: ['(while [ ! -e @ROOT@/enough ]; do :; done) >/dev/null 2>&1 & echo $!']}`, `log-lacks: {node: minion, text: panic}`)
		Expect(err).NotTo(HaveOccurred())
		Expect(failureOf(func() { Expect(site).To(saltsim.BeIdle()) })).To(MatchRegexp(`no-idle-spin: process \d+ of minion`))
		Expect(failureOf(func() { Expect(step).NotTo(saltsim.PassChecks()) })).To(ContainSubstring("inconclusive log-lacks:minion"))
		Expect(site.Run(ctx, `shell: touch enough`)).Error().NotTo(HaveOccurred())
		Expect(site).To(saltsim.BeIdle())
	})

	It("runs the description's steps first, and breaks links if it has proxies", func(ctx SpecContext) {
		slow()
		site := start(ctx, "nodes: {master: {}, fleet: {virtual: 2}}\nsteps: [{shell: echo 42 > mark}]", saltsim.Options{Proxies: true})
		step, err := site.Run(ctx, `shell: cat mark`)
		Expect(err).NotTo(HaveOccurred())
		var mark int
		Expect(step.Decode(&mark)).To(Succeed())
		Expect(mark).To(Equal(42))
		Expect(site.Run(ctx, `{salt: {tgt: '*', fun: test.ping, timeout: 60s}, faults: {latency: {delay: 10ms}}}`)).To(saltsim.ReturnFromAll())
		Expect(site.Run(ctx, `{salt: {tgt: '*', fun: test.ping, timeout: 1s}, faults: {partition: {}}}`)).NotTo(saltsim.ReturnFromAll())
	})

	DescribeTable("that cannot start says why", func(ctx SpecContext, description string, options saltsim.Options, cause string) {
		options.Out = GinkgoT().TempDir()
		Expect(saltsim.Start(ctx, description, options)).Error().To(MatchError(MatchRegexp("(?s)" + cause)))
	},
		Entry("with no mapping", "", saltsim.Options{}, "expected a YAML mapping"),
		Entry("with a mistyped key", "node: {master: {}}", saltsim.Options{}, `did you mean "nodes"`),
		Entry("with an unknown runtime", "nodes: {master: {}}", saltsim.Options{Runtime: "doker"}, `did you mean "docker"`),
		Entry("with an unknown defect", "nodes: {master: {}}", saltsim.Options{Defect: "none"}, "unknown defect"),
		Entry("with no such program", "nodes: {master: {}}", saltsim.Options{Program: "./gone"}, "no such file"),
		Entry("with a master that refuses its options", "nodes: {master: {config: {hash_type: crc7}}}", saltsim.Options{},
			"master would not start.*crc7.*the record and the logs are in"),
	)
})

var _ = It("serves a suite in another module", func(ctx SpecContext) {
	root, err := filepath.Abs("../..")
	Expect(err).NotTo(HaveOccurred())
	module := GinkgoT().TempDir()
	Expect(os.CopyFS(module, os.DirFS("testdata/suite"))).To(Succeed())
	// Ours are the requirements that `go mod tidy` would find, and copying them needs no network.
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		Expect(err).NotTo(HaveOccurred())
		text = regexp.MustCompile(`^module .*`).ReplaceAll(text, []byte("module suite"))
		Expect(os.WriteFile(filepath.Join(module, name), text, 0o644)).To(Succeed())
	}
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	Expect(err).NotTo(HaveOccurred())
	inModule := func(args ...string) string {
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir, cmd.Env = module, append(os.Environ(), "XDG_CACHE_HOME="+GinkgoT().TempDir(), "GOCACHE="+strings.TrimSpace(string(cache)))
		cmd.Env = append(cmd.Env, "CGO_ENABLED=0") // With -trimpath, this shares what `make build` compiles.
		out, err := cmd.CombinedOutput()
		ExpectWithOffset(1, err).NotTo(HaveOccurred(), string(out))
		return string(out)
	}
	inModule("mod", "edit", "-require=github.com/saltsim/saltsim@v0.0.0", "-replace=github.com/saltsim/saltsim="+root)
	Expect(inModule("test", "-trimpath", "-vet=off", "-count=1", "-v")).To(And(ContainSubstring("--- PASS: TestSalt"), ContainSubstring("--- PASS: TestPlain")))
})
