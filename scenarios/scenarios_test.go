package scenarios_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/reports/x/result"
	"github.com/saltsim/saltsim/scenarios"
)

func TestScenarios(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scenarios")
}

var saltsim string

// Under -race every daemon is built with the detector too, and a race ends it.
var _ = BeforeSuite(func() {
	flags := []string{"-trimpath"} // as the Makefile has it, so that nothing is compiled twice
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	var err error
	saltsim, err = gexec.Build("github.com/saltsim/saltsim/harness/cmd/saltsim", flags...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(gexec.CleanupBuildArtifacts)
})

// run runs one scenario. What saltsim prints is shown if the spec fails.
func run(ctx SpecContext, args ...string) result.Scenario {
	GinkgoHelper()
	out := GinkgoT().TempDir()
	cmd := exec.CommandContext(ctx, saltsim, append([]string{"run", "--runtime", "process", "--out", out}, args...)...)
	cmd.Env = append(os.Environ(), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stdout, cmd.Stderr = GinkgoWriter, GinkgoWriter
	_ = cmd.Run()
	text, err := os.ReadFile(filepath.Join(out, "result.json"))
	Expect(err).NotTo(HaveOccurred())
	var outcome result.Run
	Expect(json.Unmarshal(text, &outcome)).To(Succeed())
	Expect(outcome.Scenarios).To(HaveLen(1))
	Expect(cmd.ProcessState.ExitCode()).To(Equal(map[result.Verdict]int{result.Fail: 1, result.Inconclusive: 3}[outcome.Verdict]))
	return outcome.Scenarios[0]
}

var _ = Describe("On saltgo", func() {
	paths, err := fs.Glob(scenarios.FS, "*.yaml")
	Expect(err).NotTo(HaveOccurred())
	for _, path := range paths {
		var file struct {
			Name string
			Tags []string
		}
		text, err := fs.ReadFile(scenarios.FS, path)
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Unmarshal(text, &file)).To(Succeed())

		It(file.Name+" passes", Label(file.Tags...), func(ctx SpecContext) {
			Expect(path).To(Equal(file.Name + ".yaml"))
			if !slices.Contains(file.Tags, "core") && os.Getenv("SALTSIM_ALL") == "" && GinkgoLabelFilter() == "" {
				Skip("not a core scenario; make test-all runs it")
			}
			Expect(run(ctx, file.Name, "--minions", "50")).To(And(HaveField("Verdict", result.Pass), HaveField("Minions", 50)))
		})
	}
})
