package ps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/saltsim/saltsim/implementation/internal/base/delay"
	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/modules/internal/processes"
	"github.com/saltsim/saltsim/implementation/value"
)

func processFunctions() []*execution.Func {
	return []*execution.Func{
		execution.Fact("ps.get_pid_list", "List the pids of all processes.", process.Pids),
		execution.Plain("ps.proc_info", "Describe a process.", processInfo),
		execution.Plain("ps.pgrep", "List the pids of processes whose name, or whole command, contains a text.", pgrep),
		execution.Plain("ps.pkill", "Signal the processes that ps.pgrep would list.", pkill),
		execution.Plain("ps.kill_pid", "Signal a process, and return whether it existed.", killPID),
		execution.Plain("ps.status", "List the processes in a state, such as running or zombie.", byStatus),
		function.New("ps.top", "Describe the processes that use the most CPU over an interval.", top),
	}
}

func pgrep(a struct {
	processes.Search
	Full     bool `arg:"full"`
	IsRegexp bool `arg:"pattern_is_regex"`
}) (any, error) {
	found, err := a.Find(a.Full, a.IsRegexp)
	if len(found) == 0 {
		return nil, err
	}
	pids := make([]int32, len(found))
	for i, p := range found {
		pids[i] = p.Pid
	}
	return pids, err
}

type signalArg struct {
	Signal int `arg:"signal" default:"15"`
}

func pkill(a struct {
	processes.Search
	signalArg
	Full bool `arg:"full"`
}) (any, error) {
	if a.Pattern == "" {
		return nil, function.BadArguments("An empty pattern would match every process")
	}
	found, err := a.Find(a.Full, false)
	var killed []int32
	for _, p := range found {
		if syscall.Kill(int(p.Pid), syscall.Signal(a.Signal)) == nil {
			killed = append(killed, p.Pid)
		}
	}
	if killed == nil {
		return nil, err
	}
	return value.NewMap("killed", killed), err
}

type pidArg struct {
	PID int `arg:"pid,required"`
}

// check refuses the numbers that the kernel would take for a whole group, or for every process.
func (a pidArg) check() error {
	if a.PID <= 0 || a.PID > math.MaxInt32 {
		return function.BadArguments("%d is not a process id", a.PID)
	}
	return nil
}

func killPID(a struct {
	pidArg
	signalArg
}) (bool, error) {
	if err := a.check(); err != nil {
		return false, err
	}
	err := syscall.Kill(a.PID, syscall.Signal(a.Signal))
	if errors.Is(err, syscall.ESRCH) {
		return false, nil
	}
	return err == nil, err
}

func processInfo(a struct {
	pidArg
	Attributes []string `arg:"attrs"`
}) (*value.Map, error) {
	if a.check() != nil || !hostinfo.Exists("/proc/"+strconv.Itoa(a.PID)) {
		return nil, fmt.Errorf("process PID not found (pid=%d)", a.PID)
	}
	info := processes.Process{Process: &process.Process{Pid: int32(a.PID)}}.Describe()
	if len(a.Attributes) == 0 {
		return info, nil
	}
	chosen := value.NewMap()
	for _, name := range a.Attributes {
		if !info.Has(name) {
			return nil, function.BadArguments("The attribute '%s' is not available", name)
		}
		chosen.Set(name, info.At(name))
	}
	return chosen, nil
}

func byStatus(a struct {
	States []string `arg:"status,required"`
}) (found []*value.Map, err error) {
	all, err := processes.List()
	for _, p := range all {
		if slices.Contains(a.States, p.State()) {
			found = append(found, value.NewMap("pid", p.Pid, "name", p.ProgramName()))
		}
	}
	return found, err
}

func top(ctx context.Context, _ *execution.Env, a struct {
	Count    int           `arg:"num_processes" default:"5"`
	Interval time.Duration `arg:"interval" default:"3"`
}) (busiest []*value.Map, err error) {
	all, err := processes.List()
	used := map[int32]float64{}
	sample := func() {
		for _, p := range all {
			times := p.CPUTimes()
			used[p.Pid] = times.User + times.System - used[p.Pid]
		}
	}
	sample()
	if err := cmp.Or(err, delay.Sleep(ctx, a.Interval)); err != nil {
		return nil, err
	}
	sample()
	slices.SortStableFunc(all, func(a, b processes.Process) int { return cmp.Compare(used[b.Pid], used[a.Pid]) })
	for _, p := range all[:max(min(a.Count, len(all)), 0)] {
		info := p.Describe()
		command := info.At("cmdline")
		if !pyval.Truthy(command) {
			command = p.ProgramName()
		}
		busiest = append(busiest, value.NewMap("cmd", command, "user", p.User(), "status", p.State(), "pid", p.Pid,
			"create_time", info.At("create_time"), "cpu", info.At("cpu_times"), "mem", info.At("memory_info")))
	}
	return busiest, nil
}
