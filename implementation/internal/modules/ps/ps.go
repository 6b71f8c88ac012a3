// Package ps reports on processes and what they use, and signals them.
package ps

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/disk"
	system "github.com/shirou/gopsutil/v3/host"
	"github.com/shirou/gopsutil/v3/mem"
	traffic "github.com/shirou/gopsutil/v3/net"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/processes"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the ps.* functions.
func Functions() []*execution.Func {
	return append(processFunctions(),
		function.New("ps.cpu_percent", "Return how busy the processors are over an interval.", cpuPercent),
		execution.Plain("ps.cpu_times", "Return the seconds that the processors have spent in each mode.", cpuTimes),
		execution.Fact("ps.num_cpus", "Return the number of processors.", func() (int, error) { return cpu.Counts(true) }),
		execution.Fact("ps.virtual_memory", "Describe main memory, in bytes.", virtualMemory),
		execution.Fact("ps.swap_memory", "Describe swap space, in bytes.", swapMemory),
		execution.Fact("ps.total_physical_memory", "Return the size of main memory in bytes.", func() (int64, error) { return hostinfo.Memory().Total, nil }),
		execution.Plain("ps.disk_partitions", "List the mounted file systems.", partitions(false)),
		execution.Plain("ps.disk_partition_usage", "List the mounted file systems with their use.", partitions(true)),
		execution.Plain("ps.disk_usage", "Describe the use of the file system that holds a path.", pathUsage),
		execution.Plain("ps.disk_io_counters", "Return the reads and writes of one disk, or of all.", diskCounters),
		execution.Plain("ps.network_io_counters", "Return the traffic of one interface, or of all.", networkCounters),
		execution.Plain("ps.boot_time", "Return when the machine started.", bootTime),
		execution.Fact("ps.get_users", "List the users who are logged in.", loggedIn),
	)
}

type perCPUArg struct {
	PerCPU bool `arg:"per_cpu"`
}

// shape gives the list for per_cpu, and otherwise its one entry.
func (a perCPUArg) shape(entries []any, err error) (any, error) {
	if a.PerCPU || len(entries) == 0 {
		return entries, err
	}
	return entries[0], err
}

func cpuPercent(ctx context.Context, _ *execution.Env, a struct {
	Interval time.Duration `arg:"interval" default:"0.1"`
	perCPUArg
}) (any, error) {
	percents, err := cpu.PercentWithContext(ctx, a.Interval, a.PerCPU)
	entries := make([]any, len(percents))
	for i, percent := range percents {
		entries[i] = hostinfo.Tenths(percent)
	}
	return a.shape(entries, err)
}

func cpuTimes(a perCPUArg) (any, error) {
	times, err := cpu.Times(a.PerCPU)
	entries := make([]any, len(times))
	for i, t := range times {
		entries[i] = value.NewMap("user", t.User, "nice", t.Nice, "system", t.System, "idle", t.Idle, "iowait", t.Iowait,
			"irq", t.Irq, "softirq", t.Softirq, "steal", t.Steal, "guest", t.Guest, "guest_nice", t.GuestNice)
	}
	return a.shape(entries, err)
}

func virtualMemory() (*value.Map, error) {
	m, err := mem.VirtualMemory()
	if err != nil {
		return nil, err
	}
	return value.NewMap("total", m.Total, "available", m.Available, "percent", hostinfo.Tenths(hostinfo.Memory().Percent()),
		"used", m.Used, "free", m.Free, "active", m.Active, "inactive", m.Inactive, "buffers", m.Buffers,
		"cached", m.Cached, "shared", m.Shared, "slab", m.Slab), nil
}

func swapMemory() (*value.Map, error) {
	m, err := mem.SwapMemory()
	if err != nil {
		return nil, err
	}
	return value.NewMap("total", m.Total, "used", m.Used, "free", m.Free, "percent", hostinfo.Tenths(m.UsedPercent), "sin", m.Sin, "sout", m.Sout), nil
}

type pathArg struct {
	Path string `arg:"path,required"`
}

func pathUsage(a pathArg) (*value.Map, error) {
	space, _, err := hostinfo.DiskSpace(a.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Path, err)
	}
	return value.NewMap("total", space.Total, "used", space.Used, "free", space.Available, "percent", hostinfo.Tenths(space.Percent())), nil
}

type allArg struct {
	All bool `arg:"all"`
}

func partitions(withUsage bool) func(allArg) ([]*value.Map, error) {
	return func(a allArg) (found []*value.Map, _ error) {
		for _, mount := range hostinfo.Mounts() {
			if !a.All && !strings.HasPrefix(mount.Device, "/") && mount.Type != "zfs" {
				continue
			}
			entry := value.NewMap("device", mount.Device, "mountpoint", mount.Path, "fstype", mount.Type, "opts", mount.Options)
			if withUsage {
				entry = pyval.Merge(entry, processes.Known(pathUsage(pathArg{mount.Path})), "overwrite", false)
			}
			found = append(found, entry)
		}
		return found, nil
	}
}

func diskCounters(a struct {
	Device string `arg:"device"`
}) (any, error) {
	disks, err := disk.IOCounters()
	if _, exists := disks[a.Device]; !exists && a.Device != "" {
		return false, err
	}
	var sum [6]uint64
	for name, d := range disks {
		// Only whole disks are in /sys/block; their partitions would count everything twice.
		if name == a.Device || a.Device == "" && hostinfo.Exists("/sys/block/"+name) {
			for i, n := range []uint64{d.ReadCount, d.WriteCount, d.ReadBytes, d.WriteBytes, d.ReadTime, d.WriteTime} {
				sum[i] += n
			}
		}
	}
	return value.NewMap("read_count", sum[0], "write_count", sum[1], "read_bytes", sum[2], "write_bytes", sum[3],
		"read_time", sum[4], "write_time", sum[5]), err
}

func networkCounters(a struct {
	Interface string `arg:"interface"`
}) (any, error) {
	counters, err := traffic.IOCounters(a.Interface != "")
	for _, c := range counters {
		if a.Interface == "" || c.Name == a.Interface {
			return value.NewMap("bytes_sent", c.BytesSent, "bytes_recv", c.BytesRecv, "packets_sent", c.PacketsSent,
				"packets_recv", c.PacketsRecv, "errin", c.Errin, "errout", c.Errout, "dropin", c.Dropin, "dropout", c.Dropout), nil
		}
	}
	return false, err
}

func bootTime(a struct {
	Format string `arg:"time_format"`
}) (any, error) {
	seconds, err := system.BootTime()
	if a.Format != "" {
		return object.Strftime(time.Unix(int64(seconds), 0), a.Format), err
	}
	return seconds, err
}

func loggedIn() (found []*value.Map, _ error) {
	for _, login := range processes.Known(system.Users()) {
		found = append(found, value.NewMap("name", login.User, "terminal", login.Terminal, "host", login.Host, "started", float64(login.Started)))
	}
	return found, nil
}
