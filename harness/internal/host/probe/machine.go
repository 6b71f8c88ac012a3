package probe

import (
	"context"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/mem"
	"github.com/shirou/gopsutil/v3/process"

	"github.com/saltsim/saltsim/harness/internal/host/thrift"
)

// lagInterval is how often a LagMeter asks for a turn.
const lagInterval = 50 * time.Millisecond

// Machine is the state of the whole machine.
type Machine struct {
	// CPU is the time that the cores have been busy so far, scaled down to those that this process may use.
	CPU time.Duration
	// FreeMemory is the share that is available.
	FreeMemory float64
}

// ReadMachine takes a machine that hides a figure to be idle and empty.
func ReadMachine() Machine {
	machine := Machine{FreeMemory: 1}
	cores, _ := cpu.Times(true)
	for _, t := range cores {
		busy := t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		machine.CPU += time.Duration(busy * float64(time.Second) * float64(thrift.Cores) / float64(len(cores)))
	}
	if memory, err := mem.VirtualMemory(); err == nil && memory.Total > 0 {
		machine.FreeMemory = float64(memory.Available) / float64(memory.Total)
	}
	return machine
}

// OwnCPU is the time that this process has used.
func OwnCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// OpenFileLimit is a process's soft limit, or 0 if that cannot be read.
func OpenFileLimit(pid int) uint64 {
	limits, _ := (&process.Process{Pid: int32(pid)}).Rlimit()
	for _, limit := range limits {
		if limit.Resource == process.RLIMIT_NOFILE {
			return limit.Soft
		}
	}
	return 0
}

// Exists reports whether a process can be seen, so that at least its CPU time can be read.
func Exists(pid int) bool {
	_, err := readStat(procDir(pid))
	return err == nil
}

// LagMeter measures how long this process's work waits for a core, in the kernel's queue and in Go's.
type LagMeter struct{ longest atomic.Int64 }

// Run measures until ctx ends.
func (m *LagMeter) Run(ctx context.Context) {
	for ctx.Err() == nil {
		due := time.Now().Add(lagInterval)
		time.Sleep(lagInterval)
		runtime.Gosched() // A goroutine woken by a timer jumps Go's queue, and this sends it to the back.
		if lag := int64(time.Since(due)); lag > m.longest.Load() {
			m.longest.Store(lag)
		}
	}
}

// Take returns the longest wait since the last call.
func (m *LagMeter) Take() time.Duration { return time.Duration(m.longest.Swap(0)) }
