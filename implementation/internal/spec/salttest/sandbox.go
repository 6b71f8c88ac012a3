package salttest

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// sandboxScript covers the system's directories with overlays kept in memory, makes all else
// but the temporary directory $1 read-only, and then waits.
const sandboxScript = `
mount -t tmpfs tmpfs /run
if command -v ip >/dev/null; then ip link set lo up; fi
for dir in etc usr var home; do
	mkdir -p /run/layers/$dir/upper /run/layers/$dir/work
	mount -t overlay overlay -o lowerdir=/$dir,upperdir=/run/layers/$dir/upper,workdir=/run/layers/$dir/work /$dir
done
mount --bind "$1" "$1"
mount -o remount,bind,ro /
echo ready
read -r _
`

// NewSandbox returns a machine in a Sandbox.
func NewSandbox(install Install, programs ...string) *Machine {
	GinkgoHelper()
	m := NewMachine(install, "")
	m.enter = Sandbox(programs...)
	return m
}

// Sandbox makes private mounts with no network, and returns the command that runs another inside them. What is done
// there to accounts, packages and units goes with the spec, and it cannot reach the host's systemd.
func Sandbox(programs ...string) []string {
	GinkgoHelper()
	if os.Geteuid() != 0 {
		Skip("only root can make the private mounts that keep this spec off the host")
	}
	for _, program := range append(programs, "unshare", "nsenter") {
		if _, err := exec.LookPath(program); err != nil {
			Skip(program + " is not installed")
		}
	}
	var complaints bytes.Buffer
	holder := exec.Command("unshare", "--mount", "--net", "--propagation", "private", "sh", "-ec", sandboxScript, "sh", os.TempDir())
	holder.Stderr = &complaints
	lifeline, err := holder.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	output, err := holder.StdoutPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(holder.Start()).To(Succeed())
	release := func() {
		lifeline.Close()
		_ = holder.Wait() // it fails as its input ends
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		release()
		Skip("this machine does not allow overlays in a private namespace: " + complaints.String())
	}
	DeferCleanup(release)
	DeferCleanup(endProcessesBeside, holder.Process.Pid)
	return []string{"nsenter", "--target", fmt.Sprint(holder.Process.Pid), "--mount", "--net"}
}

// endProcessesBeside kills the servers that a spec started in its sandbox: all but the holder in that network namespace.
func endProcessesBeside(holder int) {
	namespace := func(pid int) string {
		link, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", pid))
		return link
	}
	sandbox := namespace(holder)
	if sandbox == "" || sandbox == namespace(os.Getpid()) {
		return
	}
	Eventually(func() (left []int) {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != holder && namespace(pid) == sandbox {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
				left = append(left, pid)
			}
		}
		return left
	}, Patience).Should(BeEmpty())
}
