package bench

import (
	"fmt"
	"testing"
)

// BenchmarkScale shows what ten times the fleet costs saltgo. It needs a limit of 20,000 open files.
func BenchmarkScale(b *testing.B) {
	for _, w := range []wiring{{transport: "zeromq", filtering: true}, {transport: "tcp"}} {
		for _, minions := range []int{900, 9000} {
			name := fmt.Sprintf("%s, %d minions", w.transport, minions)
			b.Run(name, func(b *testing.B) {
				r := newRig(b, saltgo, w)
				empty := megabytes(r.master)
				r.join(minions)
				took, perReturn := r.pings("*", minions)
				note(b, saltgo, name+": ping of all (ms)", 1000*took, "ms/ping")
				note(b, saltgo, name+": master CPU per return (ms)", 1000*perReturn, "cpu-ms/return")
				note(b, saltgo, name+": master memory per minion (KB)", 1024*(megabytes(r.master)-empty)/float64(minions), "KB/minion")
				_, perJob := r.pings("sim-00450", 1)
				note(b, saltgo, name+": master CPU per job to one id (ms)", 1000*perJob, "cpu-ms/job")
			})
		}
	}
}
