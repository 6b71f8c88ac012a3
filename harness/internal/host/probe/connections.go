package probe

import (
	"slices"

	"github.com/shirou/gopsutil/v3/net"
	"github.com/shirou/gopsutil/v3/process"
)

// ConnectionsOf counts the established TCP connections that some processes hold, from or to a port.
func ConnectionsOf(pids []int, port int) (int, error) {
	distinct := map[[2]net.Addr]bool{}
	for _, pid := range pids {
		held, err := net.ConnectionsPidWithoutUids("tcp", int32(pid))
		if err != nil && hasAddressSpace(pid) {
			return 0, err
		}
		for _, c := range held {
			if c.Status == "ESTABLISHED" && (int(c.Laddr.Port) == port || int(c.Raddr.Port) == port) {
				distinct[[2]net.Addr{c.Laddr, c.Raddr}] = true
			}
		}
	}
	return len(distinct), nil
}

// RunsAs reports whether any of a process's user ids is that one, since it can go back to each.
func RunsAs(pid int, uid uint32) bool {
	ids, _ := (&process.Process{Pid: int32(pid)}).Uids() // One that has just ended has none.
	return slices.Contains(ids, int32(uid))
}
