package salttest

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// SkipWithoutTransport skips a spec that involves real Salt, if that release lacks the master's transport.
func (s *Master) SkipWithoutTransport() {
	GinkgoHelper()
	mixed, _ := CurrentSpecReport().MatchesLabelFilter("real-salt") // the filter is well formed
	if mixed && s.Config.Transport == "ws" && strings.Contains(Real().Run("", "salt-call", "--version").Stdout, " 3006.") {
		Skip("Salt 3006 has no WebSocket transport")
	}
}

// Restart ends the master, starts one of an install in its place, and waits for the minions. Over WebSocket Salt's
// minion never connects again, so there it is restarted too.
func (s *Master) Restart(signal syscall.Signal, install Install, minions ...*Minion) {
	GinkgoHelper()
	strands := func(minion *Minion) bool { return s.Config.Transport == "ws" && minion.Install != Go() }
	for _, minion := range minions {
		if strands(minion) {
			minion.Stop(syscall.SIGKILL)
		}
	}
	s.Stop(signal)
	s.Install = install
	s.Start()
	for _, minion := range minions {
		if strands(minion) {
			// Salt will not start while this names a process, even one that is dead and not yet reaped.
			Expect(os.RemoveAll(filepath.Join(minion.Dir, "var/run/salt-minion.pid"))).To(Succeed())
			minion.Launch()
		}
	}
	for _, minion := range minions {
		minion.Await()
	}
}
