package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/shirou/gopsutil/v3/mem"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/host/probe"
	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/reports/x/result"
)

const (
	temporaryFolderRemedy = "set TMPDIR to a short path that you may write to, such as /tmp"
	// A socket's path has 107 bytes, and a site needs the rest of them below the temporary folder.
	longestTemporaryFolder = 43
	// A rough allowance, which errs high for saltgo.
	siteMemory      = 512 << 20
	memoryPerMinion = 256 << 10
)

func (d doctor) openFiles(context.Context) finding {
	if err := run.CheckOpenFiles(d.minions); err != nil {
		f := unsound(err, "raise the hard limit: `ulimit -Hn` as root, nofile in /etc/security/limits.conf, "+
			"LimitNOFILE in a unit, or --ulimit nofile for a container")
		if d.Runtime == "docker" {
			f.verdict, f.remedy = result.Skip, "containers have the engine's limit, which a run checks as it starts"
		}
		return f
	}
	return sound("the hard limit fits %d minions", d.minions)
}

func (d doctor) ports(context.Context) finding {
	var first, last int
	text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if err == nil {
		_, err = fmt.Sscan(string(text), &first, &last)
	}
	if err != nil {
		return finding{verdict: result.Skip, found: err.Error()}
	}
	// A local port can serve one connection to each of the master's two.
	found := fmt.Sprintf("%d local ports for %d minions", last-first+1, d.minions)
	if last-first+1 < d.minions {
		return unsound(found, "widen the sysctl net.ipv4.ip_local_port_range, or split the fleet over machines with `swarm --shard`")
	}
	return sound("%s", found)
}

func (d doctor) memory(ctx context.Context) finding {
	var where string
	memory, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return finding{verdict: result.Skip, found: err.Error()}
	}
	if limits := probe.ReadCgroup(os.Getpid()); limits.Memory > 0 && limits.FreeMemory < memory.Available {
		memory.Available, where = limits.FreeMemory, " under the control group's limit"
	}
	need := uint64(siteMemory + d.minions*memoryPerMinion)
	found := fmt.Sprintf("%d MiB available%s, and %d minions may take %d MiB", memory.Available>>20, where, d.minions, need>>20)
	if memory.Available < need {
		return unsound(found, "free some memory, or pass a smaller --minions")
	}
	return sound("%s", found)
}

func temporaryFolder(context.Context) finding {
	folder, err := os.MkdirTemp("", "saltsim-")
	if err == nil {
		err = os.Remove(folder)
	}
	if err != nil {
		return unsound(err, temporaryFolderRemedy)
	} else if agent.IsFull(os.TempDir()) {
		return unsound(os.TempDir()+" is full", "free some space, or "+temporaryFolderRemedy)
	} else if len(os.TempDir()) > longestTemporaryFolder {
		return unsound(os.TempDir()+" is too long a path for the sockets below it", temporaryFolderRemedy)
	}
	return sound("%s", os.TempDir())
}
