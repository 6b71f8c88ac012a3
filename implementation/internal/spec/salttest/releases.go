package salttest

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
)

// SkipWithoutTransport skips a spec that involves real Salt, if that release lacks the master's transport.
func (s *Master) SkipWithoutTransport() {
	GinkgoHelper()
	mixed, _ := CurrentSpecReport().MatchesLabelFilter("real-salt") // the filter is well formed
	if mixed && s.Config.Transport == "ws" && strings.Contains(Real().Run("", "salt-call", "--version").Stdout, " 3006.") {
		Skip("Salt 3006 has no WebSocket transport")
	}
}
