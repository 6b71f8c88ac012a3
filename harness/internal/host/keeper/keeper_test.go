package keeper_test

import (
	"os"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/reports/x/record"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == keeper.Subcommand {
		if keeper.Main(os.Args[2:]) != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func TestKeeper(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Keeper and probe")
}

func start(argv ...string) (*keeper.Tree, error) {
	program, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	tree, err := keeper.Start(program, keeper.Command{Argv: argv, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0")})
	if err == nil {
		DeferCleanup(tree.Kill)
	}
	return tree, err
}

var _ = Describe("A kept tree", func() {
	It("holds on to an orphan in another session, whose descriptors the probe counts by kind", func() {
		tree, err := start("sh", "-c", "true | setsid sleep 600 5</etc/passwd & exit 3")
		Expect(err).NotTo(HaveOccurred())
		Eventually(tree.Exited).Should(BeClosed())
		Expect(tree.Exit).To(And(HaveField("Code", 3), HaveField("Signal", ""), HaveField("PeakMemory", BeNumerically(">", 0))))
		sample := func() record.Sample { return probe.Below(tree.Root, probe.Kinds) }
		Eventually(sample).Should(And(
			HaveField("Processes", ConsistOf(And(
				HaveField("Command", "sleep 600"), HaveField("State", "S"), HaveField("Threads", 1), HaveField("PSS", BeNumerically(">", 10<<10)),
			))),
			HaveField("Kinds", Equal(map[string]int{"pipe": 1, "file": 3})),
		))
		orphan := sample().Processes[0].PID
		tree.Kill()
		Expect(probe.Of([]int{orphan}, probe.Activity).Processes).To(BeEmpty())
	})

	It("counts the CPU of children that have been reaped", func() {
		// The child works until procfs has charged it 30 ticks. A CPU limit would go by another clock.
		const burn = `while read -r stat </proc/self/stat; set -- $stat; [ $((${14} + ${15})) -lt 30 ]; do :; done`
		tree, err := start("sh", "-c", "sh -c '"+burn+"'; exec sleep 600")
		Expect(err).NotTo(HaveOccurred())
		Eventually(func() []record.Process { return probe.Below(tree.Root, probe.Activity).Processes }).
			Should(ConsistOf(HaveField("Command", "sleep 600")))
		Expect(probe.Below(tree.Root, probe.Activity).CPU).To(BeNumerically(">=", 280*time.Millisecond)) // two sums, each rounded down
	})

	It("names a program that is missing", func() {
		Expect(start("/no/such/salt-master")).Error().To(MatchError(ContainSubstring("no such file")))
	})
})
