package abuse_test

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"
)

// daemon is a process that a spec started, seen from outside.
type daemon struct {
	name string
	pid  int
	// startMiB is its peak memory before the abuse.
	startMiB int
}

func watch(name string, pid int) daemon {
	d := daemon{name: name, pid: pid}
	d.startMiB = d.peakMiB()
	return d
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func (d daemon) peakMiB() int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", d.pid)))
	return must(strconv.Atoi(string(peakLine.FindSubmatch(status)[1]))) >> 10
}

func (d daemon) neverGrewBy(mib int) {
	GinkgoHelper()
	grown := d.peakMiB() - d.startMiB
	AddReportEntry(d.name+"'s peak memory grew by (MiB)", grown, ReportEntryVisibilityFailureOrVerbose)
	if raceDetector() {
		mib *= 6
	}
	Expect(grown).To(BeNumerically("<", mib), "MiB by which the %s's peak memory grew", d.name)
}

func (d daemon) descriptors() int { return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", d.pid)))) }

func (d daemon) limitDescriptors(limit uint64) {
	Expect(unix.Prlimit(d.pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: limit}, nil)).To(Succeed())
}

func (d daemon) cpu() time.Duration {
	times := must((&process.Process{Pid: int32(d.pid)}).Times())
	return time.Duration((times.User + times.System) * float64(time.Second))
}

// rests fails if the process is runnable in most samples, as one that spins is however busy the machine.
func (d daemon) rests() {
	GinkgoHelper()
	Eventually(func() (runnable int) {
		for range 20 {
			time.Sleep(10 * time.Millisecond)
			if d.runnable() {
				runnable++
			}
		}
		return runnable
	}).Should(BeNumerically("<", 5), "samples of 20 in which the %s was runnable", d.name)
}

var runnableState = regexp.MustCompile(`\) R `)

func (d daemon) runnable() bool {
	for _, thread := range must(os.ReadDir(fmt.Sprintf("/proc/%d/task", d.pid))) {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/stat", d.pid, thread.Name())); runnableState.Match(stat) {
			return true
		}
	}
	return false
}
