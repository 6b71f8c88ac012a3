// Package disk reports on the machine's file systems.
package disk

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the disk.* functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		execution.Plain("disk.usage", "Return the space on each file system, as df reports it.", diskUsage),
		execution.Plain("disk.inodeusage", "Return the inodes of each file system, as df reports them.", inodeUsage),
		execution.Plain("disk.percent", "Return how full one file system is, or each.", diskPercent),
		execution.Plain("disk.fstype", "Return the type of the file system that is mounted from a device.", diskType),
	}
}

type dfArgs struct {
	Flags string `arg:"args"`
}

// tabulate describes each mounted file system. Like df, it leaves out pseudo and repeated ones unless the flags hold "a".
func (a dfArgs) tabulate(describe func(device string, bytes, inodes hostinfo.Space) any) (*value.Map, error) {
	if strings.Trim(a.Flags, "-aPk") != "" {
		return nil, function.BadArguments("The df flags '%s' are not available in saltgo; only a is", a.Flags)
	}
	table, seen := value.NewMap(), map[string]bool{}
	for _, mount := range hostinfo.Mounts() {
		bytes, inodes, err := hostinfo.DiskSpace(mount.Path)
		if err == nil && (strings.Contains(a.Flags, "a") || bytes.Total > 0 && !seen[mount.Device]) {
			table.Set(mount.Path, describe(mount.Device, bytes, inodes))
			seen[mount.Device] = strings.HasPrefix(mount.Device, "/")
		}
	}
	return table, nil
}

func capacity(space hostinfo.Space) string {
	if space.Total == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", math.Ceil(space.Percent()))
}

func diskUsage(a dfArgs) (*value.Map, error) {
	blocks := func(size int64) string { return strconv.FormatInt((size+1023)/1024, 10) }
	return a.tabulate(func(device string, bytes, _ hostinfo.Space) any {
		return value.NewMap("filesystem", device, "1K-blocks", blocks(bytes.Total), "used", blocks(bytes.Used),
			"available", blocks(bytes.Available), "capacity", capacity(bytes))
	})
}

func inodeUsage(a dfArgs) (*value.Map, error) {
	return a.tabulate(func(device string, _, inodes hostinfo.Space) any {
		return value.NewMap("inodes", fmt.Sprint(inodes.Total), "used", fmt.Sprint(inodes.Used),
			"free", fmt.Sprint(inodes.Available), "use", capacity(inodes), "filesystem", device)
	})
}

func diskPercent(a struct {
	Mount string `arg:"args"`
}) (any, error) {
	table, err := dfArgs{}.tabulate(func(_ string, bytes, _ hostinfo.Space) any { return capacity(bytes) })
	if a.Mount == "" {
		return table, err
	}
	if percent, ok := table.Get(a.Mount); ok {
		return percent, err
	}
	return nil, fmt.Errorf("Problem parsing disk usage information: Partition '%s' does not exist!", a.Mount)
}

func diskType(a struct {
	Device string `arg:"device,required"`
}) (string, error) {
	for _, mount := range hostinfo.Mounts() {
		if mount.Device == a.Device {
			return mount.Type, nil
		}
	}
	return "", fmt.Errorf("%s is not mounted, and probing a device is not available in saltgo", a.Device)
}
