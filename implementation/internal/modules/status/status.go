// Package status reports the kernel's counters.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	system "github.com/shirou/gopsutil/v3/host"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/processes"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the status.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Fact("status.uptime", "Return how long the machine has been up.", uptime),
		execution.Fact("status.loadavg", "Return the load averages.", loadAverages),
		execution.Fact("status.cpuinfo", "Return /proc/cpuinfo's description of the last processor.", cpuInfo),
		execution.Fact("status.cpustats", "Return the counters of /proc/stat.", cpuStats),
		execution.Fact("status.meminfo", "Return /proc/meminfo.", memInfo),
		execution.Fact("status.vmstats", "Return the counters of /proc/vmstat.", vmStats),
		execution.Fact("status.diskstats", "Return the counters of /proc/diskstats.", diskStats),
		execution.Fact("status.netdev", "Return each interface's counters.", netDev),
		execution.Fact("status.netstats", "Return the counters of /proc/net/netstat.", netStats),
		execution.Fact("status.procs", "Return each process's user and command.", procs),
		execution.Fact("status.version", "Return the kernel's version text.", func() (string, error) { return hostinfo.Text("/proc/version"), nil }),
		execution.Getter("status.nproc", "Return the number of processors.", func(env *execution.Env) any { return env.Grains().At("num_cpus") }),
		execution.Plain("status.diskusage", "Return the total and available bytes for paths or file system types.", statusDiskUsage),
		execution.Plain("status.pid", "Return, one a line, the pids of processes whose command matches a regular expression.", pids),
		execution.Plain("status.time", "Return the local time in a strftime format.", localTime),
		function.New("status.all_status", "Return the results of most status functions together.", allStatus),
	}
}

// counter reads a number from /proc, leaving what is not one as text.
func counter(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return text
}

// columns pairs the space-separated names with the counters in fields.
func columns(names string, fields []string) *value.Map {
	paired := value.NewMap()
	for i, name := range strings.Fields(names) {
		if i < len(fields) {
			paired.Set(name, counter(fields[i]))
		}
	}
	return paired
}

func uptime() (*value.Map, error) {
	seconds, err := system.Uptime()
	users, _ := system.Users() // a container has no utmp
	since := time.Now().Add(-time.Duration(seconds) * time.Second)
	return value.NewMap("seconds", seconds, "since_iso", pyval.ISOTime(since.UTC()), "since_t", since.Unix(), "days", seconds/86400,
		"time", fmt.Sprintf("%d:%d", seconds%86400/3600, seconds%3600/60), "users", len(users)), err
}

func loadAverages() (*value.Map, error) {
	loads, err := hostinfo.LoadAverages()
	return value.NewMap("1-min", loads[0], "5-min", loads[1], "15-min", loads[2]), err
}

func cpuInfo() (*value.Map, error) {
	info := value.NewMap()
	for line := range strings.Lines(hostinfo.Text("/proc/cpuinfo")) {
		name, setting, ok := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if name == "flags" {
			info.Set(name, value.From(strings.Fields(setting)))
		} else if ok {
			info.Set(name, strings.TrimSpace(setting))
		}
	}
	return info, nil
}

func cpuStats() (*value.Map, error) {
	stats := value.NewMap()
	for _, row := range hostinfo.Rows("/proc/stat") {
		counters := make([]any, len(row)-1)
		for i, field := range row[1:] {
			counters[i] = counter(field)
		}
		switch detail := map[string]string{"intr": "irqs", "softirq": "softirqs"}[row[0]]; {
		case len(counters) == 0:
		case row[0] == "cpu":
			stats.Set("cpu", columns("user nice system idle iowait irq softirq steal", row[1:]))
		case detail != "":
			stats.Set(row[0], value.NewMap("total", counters[0], detail, counters[1:]))
		default:
			stats.Set(row[0], counters[0])
		}
	}
	return stats, nil
}

// byFirstField reads a file of lines that each start with a name.
func byFirstField(path string, describe func(rest []string) any) (*value.Map, error) {
	table := value.NewMap()
	for _, row := range hostinfo.Rows(path) {
		if len(row) > 1 {
			table.Set(strings.TrimSuffix(row[0], ":"), describe(row[1:]))
		}
	}
	return table, nil
}

func memInfo() (*value.Map, error) {
	return byFirstField("/proc/meminfo", func(rest []string) any {
		entry := value.NewMap("value", rest[0])
		if len(rest) > 1 {
			entry.Set("unit", rest[1])
		}
		return entry
	})
}

func vmStats() (*value.Map, error) {
	return byFirstField("/proc/vmstat", func(rest []string) any { return counter(rest[0]) })
}

func diskStats() (*value.Map, error) {
	disks := value.NewMap()
	for _, row := range hostinfo.Rows("/proc/diskstats") {
		disk := columns("major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed "+
			"writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io", row)
		disks.Set(disk.At("device"), disk)
	}
	return disks, nil
}

func netDev() (*value.Map, error) {
	devices := value.NewMap()
	for line := range strings.Lines(hostinfo.Text("/proc/net/dev")) {
		if name, counters, ok := strings.Cut(line, ":"); ok {
			devices.Set(strings.TrimSpace(name), columns("iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed "+
				"rx_multicast tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed", strings.Fields(name+" "+counters)))
		}
	}
	return devices, nil
}

func netStats() (*value.Map, error) {
	groups := value.NewMap()
	for pair := range slices.Chunk(hostinfo.Rows("/proc/net/netstat"), 2) {
		groups.Set(strings.TrimSuffix(pair[0][0], ":"), columns(strings.Join(pair[0][1:], " "), pair[len(pair)-1][1:]))
	}
	return groups, nil
}

func procs() (*value.Map, error) {
	all, err := processes.List()
	table := value.NewMap()
	for _, p := range all {
		table.Set(fmt.Sprint(p.Pid), value.NewMap("user", p.User(), "cmd", cmp.Or(p.CommandLine(), "["+p.ProgramName()+"]")))
	}
	return table, err
}

func pids(a struct {
	Pattern string `arg:"sig,required"`
}) (string, error) {
	found, err := processes.Search{Pattern: a.Pattern}.Find(true, true)
	lines := make([]string, len(found))
	for i, p := range found {
		lines[i] = fmt.Sprint(p.Pid)
	}
	return strings.Join(lines, "\n"), err
}

func localTime(a struct {
	Format string `arg:"format" default:"%A, %d. %B %Y %I:%M%p"`
}) (string, error) {
	return object.Strftime(time.Now(), a.Format), nil
}

func allStatus(ctx context.Context, env *execution.Env, _ function.NoArgs) (*value.Map, error) {
	all := value.NewMap()
	for name := range strings.FieldsSeq("cpuinfo cpustats diskstats diskusage loadavg meminfo netdev netstats uptime vmstats") {
		result, err := env.Call(ctx, "status."+name, function.Args{})
		if err != nil {
			return nil, err
		}
		all.Set(name, result)
	}
	return all, nil
}

func statusDiskUsage(a struct {
	Selectors []string `arg:"*args"`
}) (*value.Map, error) {
	usage := value.NewMap()
	measure := func(path string) error {
		bytes, _, err := hostinfo.DiskSpace(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		usage.Set(path, value.NewMap("available", bytes.Available, "total", bytes.Total))
		return nil
	}
	if len(a.Selectors) == 0 {
		a.Selectors = []string{"*"}
	}
	for _, selector := range a.Selectors {
		if strings.HasPrefix(selector, "/") {
			if err := measure(selector); err != nil {
				return nil, err
			}
		}
		for _, mount := range hostinfo.Mounts() {
			if pyval.Fnmatch(mount.Type, selector) {
				_ = measure(mount.Path) // not every mount point is ours to see
			}
		}
	}
	return usage, nil
}
