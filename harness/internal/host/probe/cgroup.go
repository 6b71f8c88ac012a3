package probe

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/moby/sys/mountinfo"
)

// Cgroup is what the control groups of a process, and those above them, allow it. A zero limit is none.
type Cgroup struct {
	// Cores is the tightest CPU quota, and CPU the time that the group with that quota has used.
	Cores float64
	CPU   time.Duration
	// Memory is the limit with the least room under it, and FreeMemory that room.
	Memory, FreeMemory uint64
}

// noMemoryLimit is below the figure by which version 1 says that there is none.
const noMemoryLimit = 1 << 60

// ReadCgroup reads either version of the hierarchy. What cannot be read is taken for no limit.
func ReadCgroup(pid int) Cgroup {
	membership, _ := os.ReadFile(procDir(pid) + "/cgroup")
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	return cgroupIn(string(membership), mounts)
}

func cgroupIn(membership string, mounts []*mountinfo.Info) (limits Cgroup) {
	folders := func(controller string) []string { return foldersOf(controller, membership, mounts) }
	for _, dir := range folders("") {
		quota := numbersIn(dir, "cpu.max")
		limits.takeQuota(quota[0], quota[1], time.Duration(statIn(dir, "cpu.stat", "usage_usec"))*time.Microsecond)
		limits.takeMemory(numbersIn(dir, "memory.max")[0], numbersIn(dir, "memory.current")[0], statIn(dir, "memory.stat", "inactive_file"))
	}
	accounts := folders("cpuacct")
	for i, dir := range folders("cpu") {
		var used time.Duration
		if i < len(accounts) {
			used = time.Duration(numbersIn(accounts[i], "cpuacct.usage")[0])
		}
		limits.takeQuota(numbersIn(dir, "cpu.cfs_quota_us")[0], numbersIn(dir, "cpu.cfs_period_us")[0], used)
	}
	for _, dir := range folders("memory") {
		limits.takeMemory(numbersIn(dir, "memory.limit_in_bytes")[0], numbersIn(dir, "memory.usage_in_bytes")[0], statIn(dir, "memory.stat", "total_inactive_file"))
	}
	return limits
}

func (c *Cgroup) takeQuota(quota, period uint64, used time.Duration) {
	if quota == 0 || period == 0 {
		return
	}
	if cores := float64(quota) / float64(period); c.Cores == 0 || cores < c.Cores {
		c.Cores, c.CPU = cores, used
	}
}

// takeMemory counts the cache that the kernel would give up first as free.
func (c *Cgroup) takeMemory(limit, used, cache uint64) {
	if free := limit - min(limit, used-min(used, cache)); limit > 0 && limit < noMemoryLimit && (c.Memory == 0 || free < c.FreeMemory) {
		c.Memory, c.FreeMemory = limit, free
	}
}

// foldersOf lists the process's group in the hierarchy of a controller, "" for version 2, and then the visible ones above it.
func foldersOf(controller, membership string, mounts []*mountinfo.Info) (folders []string) {
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || !slices.Contains(strings.Split(fields[1], ","), controller) {
			continue
		}
		for _, mount := range slices.Backward(mounts) {
			serves := controller == "" && mount.FSType == "cgroup2" || controller != "" && slices.Contains(strings.Split(mount.VFSOptions, ","), controller)
			below, err := filepath.Rel(mount.Root, fields[2])
			if !serves || err != nil || !filepath.IsLocal(below) || strings.HasPrefix(fields[2], "/..") {
				continue
			}
			for ; below != "."; below = filepath.Dir(below) {
				folders = append(folders, filepath.Join(mount.Mountpoint, below))
			}
			return append(folders, mount.Mountpoint)
		}
	}
	return nil
}

// numbersIn gives 0 for a file that is missing, and for max and -1.
func numbersIn(dir, name string) (numbers [2]uint64) {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	for i, field := range strings.Fields(string(text)) {
		if i < len(numbers) {
			numbers[i], _ = strconv.ParseUint(field, 10, 64)
		}
	}
	return numbers
}

func statIn(dir, name, key string) (number uint64) {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(line, key+" "); found {
			number, _ = strconv.ParseUint(strings.TrimSpace(rest), 10, 64)
		}
	}
	return number
}

// FreeShare is the part of the memory limit that is left, or 1.
func (c Cgroup) FreeShare() float64 {
	if c.Memory == 0 {
		return 1
	}
	return float64(c.FreeMemory) / float64(c.Memory)
}

// Binds reports whether the CPU quota is less than the cores that this process could otherwise use.
func (c Cgroup) Binds() bool { return c.Cores > 0 && c.Cores < float64(runtime.NumCPU()) }
