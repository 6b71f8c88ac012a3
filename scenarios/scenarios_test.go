package scenarios_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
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

func run(ctx SpecContext, args ...string) result.Scenario {
	GinkgoHelper()
	return play(ctx, "run", args...)
}

// play gives one scenario to a command of saltsim. What that prints is shown if the spec fails.
func play(ctx SpecContext, command string, args ...string) result.Scenario {
	GinkgoHelper()
	out := GinkgoT().TempDir()
	cmd := exec.CommandContext(ctx, saltsim, append([]string{command, "--runtime", "process", "--out", out}, args...)...)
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

// fewMinions takes the place of a large fleet. The history's fleets are no larger than their bugs need.
const fewMinions = 50

func skipUnlessAll() {
	if os.Getenv("SALTSIM_ALL") == "" && GinkgoLabelFilter() == "" {
		Skip("slow; make test-all runs it")
	}
}

var _ = Describe("On saltgo", func() {
	paths, err := fs.Glob(scenarios.FS, "*.yaml")
	Expect(err).NotTo(HaveOccurred())
	for _, path := range paths {
		var file struct {
			Name     string
			Tags     []string
			Upstream struct{ Issue int }
			Params   struct{ Minions int }
			Defects  []struct{ Name string }
		}
		text, err := fs.ReadFile(scenarios.FS, path)
		Expect(err).NotTo(HaveOccurred())
		Expect(yaml.Unmarshal(text, &file)).To(Succeed())

		It(file.Name+" passes", Label(file.Tags...), func(ctx SpecContext) {
			Expect(path).To(Equal(file.Name + ".yaml"))
			if !slices.Contains(file.Tags, "core") {
				skipUnlessAll()
			}
			if file.Upstream.Issue != 0 && !slices.Contains(file.Tags, "core") || file.Params.Minions <= fewMinions {
				outcome := run(ctx, file.Name)
				if outcome.Verdict == result.Skip {
					Skip(outcome.Reason)
				}
				Expect(outcome.Verdict).To(Equal(result.Pass))
				return
			}
			Expect(run(ctx, file.Name, "--minions", strconv.Itoa(fewMinions))).
				To(And(HaveField("Verdict", result.Pass), HaveField("Minions", fewMinions)))
		})

		if len(file.Defects) > 0 {
			It(file.Name+" catches its defects", Label(file.Tags...), Label("prove"), func(ctx SpecContext) {
				skipUnlessAll()
				proofs := play(ctx, "prove", file.Name)
				Expect(proofs.Verdict).To(Equal(result.Pass))
				for _, defect := range file.Defects {
					Expect(proofs.Checks).To(ContainElement(HaveField("Name", "defect "+defect.Name)))
				}
			})
		}
	}
})
