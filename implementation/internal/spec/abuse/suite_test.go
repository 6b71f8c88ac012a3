package abuse_test

import (
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func TestMain(m *testing.M) { salttest.Main(m) }

func TestAbuse(t *testing.T) {
	RegisterFailHandler(Fail)
	slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, nil)))
	SetDefaultEventuallyTimeout(salttest.Patience)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Under abuse")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

func onBothTransports(text string, body func(kind string)) bool {
	return DescribeTableSubtree(text, body, Entry("over ZeroMQ", "zeromq"), Entry("over TCP", "tcp"))
}

func slow() {
	if os.Getenv("SALTSIM_ALL") == "" {
		Skip("slow; set SALTSIM_ALL=1")
	}
}

// raceDetector multiplies a process's memory.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
