// Package kindtest plays the specs of steps and faults on a real site, which a suite's specs share.
package kindtest

import (
	"context"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/cli"
	"github.com/saltsim/saltsim/harness/saltsim"
	"github.com/saltsim/saltsim/sim/x/document"
)

const nodes = `nodes:
  master: {config: {gather_job_timeout: 1}}
  api: {}
  minion: {by-name: true, config: {recon_default: 50, recon_max: 50, random_reauth_delay: 0}}
  spare: {role: minion, start: false}
  fleet: {virtual: 4}
  git: {files: {first: {text: one}}}
  http: {files: {page: {text: hello}}}
  sshd: {}
`

// opening gives the minion its small disk, which a site has to know of from the start.
const opening = "steps: [{idle: 1ms, faults: {disk: {node: minion, is: read-only}}}]"

var (
	site      *saltsim.Site
	described = map[string]bool{}
)

// Main lets the test binary be saltsim, which spares building that: only test runners pass -test flags.
func Main(m *testing.M) {
	if len(os.Args) < 2 || !strings.HasPrefix(strings.TrimLeft(os.Args[1], "-"), "test.") {
		os.Exit(cli.Main(os.Args))
	}
	os.Exit(m.Run())
}

// Suite runs the specs, and one more that wants each of the kinds to have some. The site's standard checks must pass
// at the end, so every fault took effect and every return that it did not excuse arrived.
func Suite[K document.Kind](t *testing.T, name string, kinds []K) {
	t.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	BeforeSuite(func(ctx SpecContext) {
		program, err := os.Executable()
		Expect(err).NotTo(HaveOccurred())
		site, err = saltsim.Start(ctx, nodes+opening, saltsim.Options{Program: program, Proxies: true, Runtime: "process"})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(site.Close)
	})
	It("has specs for every kind", func() {
		for _, kind := range kinds {
			Expect(described).To(HaveKey(kind.About().Name))
		}
	})
	RegisterFailHandler(Fail)
	RunSpecs(t, name)
}

// Kind holds the specs of the kind of that name.
func Kind(name string, specs func()) bool {
	described[name] = true
	return Describe(name, Offset(1), specs)
}

// Play runs a step, and wants its checks to pass.
func Play(ctx context.Context, step string, checks ...string) *saltsim.Step {
	GinkgoHelper()
	played, err := site.Run(ctx, step, checks...)
	Expect(err).NotTo(HaveOccurred())
	if len(checks) > 0 {
		Expect(played).To(saltsim.PassChecks())
	}
	return played
}

// Refusal says why the site cannot play a step that is valid.
func Refusal(ctx context.Context, step string) error {
	_, err := site.Run(ctx, step)
	return err
}

// Result runs a step, and gives its last result.
func Result(ctx context.Context, step string) (result any) {
	GinkgoHelper()
	Expect(Play(ctx, step).Decode(&result)).To(Succeed())
	return result
}

// Answering pings the minions under some faults, and lists those that answer within a second or two.
func Answering(ctx context.Context, faults string) (ids []string) {
	GinkgoHelper()
	answers := Result(ctx, "{may-fail: true, faults: {"+faults+"}, salt: {tgt: 'not spare', tgt_type: compound, fun: test.ping, timeout: 1s}}")
	for id, answer := range answers.(map[string]any) {
		if answer == true {
			ids = append(ids, id)
		}
	}
	return ids
}

// Recover waits until every minion answers again.
func Recover(ctx context.Context) {
	GinkgoHelper()
	const ping = "{until: {'*': true}, every: 50ms, salt: {tgt: 'not spare', tgt_type: compound, fun: test.ping, timeout: 1s}}"
	Expect(Result(ctx, ping)).To(And(HaveLen(5), HaveEach(true)))
}

// Problem says why a step cannot be part of a scenario for the site, or is nil.
func Problem(step string) error {
	_, err := catalog.Parse("spec", []byte("format: 1\nname: spec\n"+nodes+"steps: ["+step+"]"), nil)
	return err
}
