package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/process"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

func processFunctions() []*execution.Func {
	return []*execution.Func{
		fact("ps.get_pid_list", "List the pids of all processes.", process.Pids),
		execution.Plain("ps.proc_info", "Describe a process.", processInfo),
		execution.Plain("ps.pgrep", "List the pids of processes whose name, or whole command, contains a text.", pgrep),
		execution.Plain("ps.pkill", "Signal the processes that ps.pgrep would list.", pkill),
		execution.Plain("ps.kill_pid", "Signal a process, and return whether it existed.", killPID),
		execution.Plain("ps.status", "List the processes in a state, such as running or zombie.", byStatus),
		function.New("ps.top", "Describe the processes that use the most CPU over an interval.", top),
	}
}

// A proc may end at any moment, so what cannot be read of it is empty.
type proc struct{ *process.Process }

func known[T any](v T, _ error) T { return v }

func (p proc) name() string        { return known(p.Name()) }
func (p proc) user() string        { return known(p.Username()) }
func (p proc) commandLine() string { return known(p.Cmdline()) }
func (p proc) times() *cpu.TimesStat {
	return cmp.Or(known(p.Times()), &cpu.TimesStat{})
}

// status returns psutil's word for the process's state.
func (p proc) status() string {
	state := strings.Join(known(p.Status()), "")
	return cmp.Or(map[string]string{process.Sleep: "sleeping", process.Stop: "stopped", process.Blocked: "disk-sleep"}[state], state)
}

func (p proc) describe() *value.Map {
	memory := cmp.Or(known(p.MemoryInfo()), &process.MemoryInfoStat{})
	return value.NewMap("pid", p.Pid, "ppid", known(p.Ppid()), "name", p.name(), "username", p.user(), "status", p.status(),
		"cmdline", known(p.CmdlineSlice()), "exe", known(p.Exe()), "cwd", known(p.Cwd()), "create_time", float64(known(p.CreateTime()))/1000,
		"num_threads", known(p.NumThreads()), "num_fds", known(p.NumFDs()),
		"cpu_times", value.NewMap("user", p.times().User, "system", p.times().System),
		"memory_info", value.NewMap("rss", memory.RSS, "vms", memory.VMS))
}

func listProcesses() ([]proc, error) {
	pids, err := process.Pids()
	slices.Sort(pids)
	all := make([]proc, len(pids))
	for i, pid := range pids {
		all[i] = proc{&process.Process{Pid: pid}}
	}
	return all, err
}

type search struct {
	Pattern string `arg:"pattern,required"`
	User    string `arg:"user"`
}

// find never includes this process: a salt-call always has the pattern in its own command line.
func (s search) find(full, isRegexp bool) ([]proc, error) {
	if !isRegexp {
		s.Pattern = pyval.EscapeRegexp(s.Pattern)
	}
	pattern, err := pyval.Regexp(s.Pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := listProcesses()
	return slices.DeleteFunc(all, func(p proc) bool {
		text := p.name()
		if full {
			text = p.commandLine()
		}
		own := int(p.Pid) == os.Getpid() && slices.ContainsFunc(os.Args[1:], func(arg string) bool { return known(pattern.Search(arg)) != nil })
		return own || known(pattern.Search(text)) == nil || s.User != "" && p.user() != s.User
	}), err
}

func pgrep(a struct {
	search
	Full     bool `arg:"full"`
	IsRegexp bool `arg:"pattern_is_regex"`
}) (any, error) {
	found, err := a.find(a.Full, a.IsRegexp)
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
	search
	signalArg
	Full bool `arg:"full"`
}) (any, error) {
	if a.Pattern == "" {
		return nil, function.BadArguments("An empty pattern would match every process")
	}
	found, err := a.find(a.Full, false)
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
	info := proc{&process.Process{Pid: int32(a.PID)}}.describe()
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
	all, err := listProcesses()
	for _, p := range all {
		if slices.Contains(a.States, p.status()) {
			found = append(found, value.NewMap("pid", p.Pid, "name", p.name()))
		}
	}
	return found, err
}

func top(ctx context.Context, _ *execution.Env, a struct {
	Count    int           `arg:"num_processes" default:"5"`
	Interval time.Duration `arg:"interval" default:"3"`
}) (busiest []*value.Map, err error) {
	all, err := listProcesses()
	used := map[int32]float64{}
	sample := func() {
		for _, p := range all {
			times := p.times()
			used[p.Pid] = times.User + times.System - used[p.Pid]
		}
	}
	sample()
	if err := cmp.Or(err, execution.Sleep(ctx, a.Interval)); err != nil {
		return nil, err
	}
	sample()
	slices.SortStableFunc(all, func(a, b proc) int { return cmp.Compare(used[b.Pid], used[a.Pid]) })
	for _, p := range all[:max(min(a.Count, len(all)), 0)] {
		info := p.describe()
		command := info.At("cmdline")
		if !pyval.Truthy(command) {
			command = p.name()
		}
		busiest = append(busiest, value.NewMap("cmd", command, "user", p.user(), "status", p.status(), "pid", p.Pid,
			"create_time", info.At("create_time"), "cpu", info.At("cpu_times"), "mem", info.At("memory_info")))
	}
	return busiest, nil
}
