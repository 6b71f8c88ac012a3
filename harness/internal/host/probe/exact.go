package probe

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ExactCPU reads a process's CPU clock, which is finer than the ticks of procfs. It is 0 once the process is gone.
func ExactCPU(pid int) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|schedulerClock), &used) != nil {
		return 0
	}
	return time.Duration(used.Nano())
}

// Connections counts the established IPv4 connections to a port of this host.
func Connections(port int) (count int) {
	const established = "01"
	table, _ := os.ReadFile("/proc/net/tcp") // Without it none is known.
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 3 && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) && fields[3] == established {
			count++
		}
	}
	return count
}
