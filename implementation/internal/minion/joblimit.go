package minion

import (
	"math"
	"syscall"
)

const (
	// daemonDescriptors covers the connections, sockets and logs that exist without any job.
	daemonDescriptors = 64
	// jobDescriptors is the peak of a job that starts a command: its record, four pipes and a pidfd.
	jobDescriptors = 10
)

// jobLimit is process_count_max or, without it, as many jobs as the open-file limit has room for.
// A burst then waits, where it would fail with "too many open files".
func jobLimit(configured int) int {
	var limit syscall.Rlimit
	if configured > 0 || syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return configured
	}
	return max(1, (int(min(limit.Cur, math.MaxInt32))-daemonDescriptors)/jobDescriptors)
}
