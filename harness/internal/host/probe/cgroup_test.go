package probe

import (
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/mountinfo"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTable("A process's control groups", func(membership string, files map[string]string, want Cgroup) {
	dir := GinkgoT().TempDir()
	for name, text := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o644)).To(Succeed())
	}
	Expect(cgroupIn(membership, []*mountinfo.Info{
		{FSType: "cgroup2", Root: "/", Mountpoint: dir + "/v2"},
		{FSType: "cgroup", Root: "/docker/a", Mountpoint: dir + "/cpu", VFSOptions: "rw,cpu,cpuacct"},
		{FSType: "cgroup", Root: "/docker/a", Mountpoint: dir + "/memory", VFSOptions: "rw,memory"},
	})).To(Equal(want))
},
	Entry("give the tightest limits on the way up", "0::/system.slice/salt-master.service\n", map[string]string{
		"v2/system.slice/salt-master.service/cpu.max": "50000 100000", "v2/system.slice/salt-master.service/cpu.stat": "usage_usec 3000000",
		"v2/system.slice/salt-master.service/memory.max": "max", "v2/system.slice/cpu.max": "200000 100000",
		"v2/system.slice/memory.max": "1000", "v2/system.slice/memory.current": "900", "v2/system.slice/memory.stat": "active_file 5\ninactive_file 100",
	}, Cgroup{Cores: 0.5, CPU: 3 * time.Second, Memory: 1000, FreeMemory: 200}),
	Entry("are found in a container of version 1", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n", map[string]string{
		"cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000", "cpu/cpuacct.usage": "2000000000",
		"memory/memory.limit_in_bytes": "4096", "memory/memory.usage_in_bytes": "1024",
	}, Cgroup{Cores: 1.5, CPU: 2 * time.Second, Memory: 4096, FreeMemory: 3072}),
	Entry("may set no limit", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n", map[string]string{
		"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000", "memory/memory.limit_in_bytes": "9223372036854771712", "v2/cpu.max": "max 100000",
	}, Cgroup{}),
	Entry("may lie outside of what is mounted", "0::/../other\n", map[string]string{"v2/memory.max": "1000"}, Cgroup{}),
)
