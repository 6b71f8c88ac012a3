package hostinfo

import (
	"math"
	"strings"
	"syscall"
)

// Mount is one mounted file system.
type Mount struct {
	Device, Path, Type, Options string
}

// Mounts lists the mounted file systems in the order in which they were mounted.
func Mounts() []Mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\043`, "#", `\134`, `\`).Replace
	var mounts []Mount
	for line := range strings.Lines(Text("/proc/self/mounts")) {
		if row := strings.Fields(line); len(row) >= 4 {
			mounts = append(mounts, Mount{Device: unescape(row[0]), Path: unescape(row[1]), Type: row[2], Options: row[3]})
		}
	}
	return mounts
}

// Space is the size and use of a file system, in bytes or in inodes.
type Space struct {
	Total, Used int64
	Available   int64 // to users other than root
}

// Percent returns the share in use, of what users other than root can have.
func (s Space) Percent() float64 {
	if s.Used+s.Available == 0 {
		return 0
	}
	return 100 * float64(s.Used) / float64(s.Used+s.Available)
}

// DiskSpace measures the file system that holds path.
func DiskSpace(path string) (bytes, inodes Space, err error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(path, &stat); err != nil {
		return Space{}, Space{}, err
	}
	size := func(blocks uint64) int64 { return int64(blocks * uint64(stat.Frsize)) }
	return Space{Total: size(stat.Blocks), Used: size(stat.Blocks - stat.Bfree), Available: size(stat.Bavail)},
		Space{Total: int64(stat.Files), Used: int64(stat.Files - stat.Ffree), Available: int64(stat.Ffree)}, nil
}

// Memory measures main memory in bytes, counting what the kernel could reclaim as available.
func Memory() Space {
	sizes := MemoryKiB()
	total, available := sizes["MemTotal"]<<10, sizes["MemAvailable"]<<10
	return Space{Total: total, Used: total - available, Available: available}
}

// LoadAverages returns the load over 1, 5 and 15 minutes.
func LoadAverages() ([3]float64, error) {
	const scale = 1 << 16
	var info syscall.Sysinfo_t
	err := syscall.Sysinfo(&info)
	return [3]float64{float64(info.Loads[0]) / scale, float64(info.Loads[1]) / scale, float64(info.Loads[2]) / scale}, err
}

// Tenths rounds a percentage to one decimal, as psutil and so Salt report it.
func Tenths(percent float64) float64 { return math.Round(percent*10) / 10 }
