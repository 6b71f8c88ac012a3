// Package thrift tunes Go's runtime in the processes of a simulation, so that they leave the machine to the master.
package thrift

import (
	"runtime"
	"runtime/debug"
)

// Cores is how many this process could use before it gave any up.
var Cores = runtime.GOMAXPROCS(0)

// ShareCores keeps to the share of one among some processes. Further threads would spend their time looking for work
// and waking each other.
func ShareCores(processes int) { runtime.GOMAXPROCS((Cores-1)/max(processes, 1) + 1) }

// CollectRarely lets the heap grow to five times what is live, since under load spare CPU is worth more than memory.
func CollectRarely() { debug.SetGCPercent(400) }

// Assist is for a process that only directs or observes a load.
func Assist() {
	ShareCores(2)
	CollectRarely()
}
