// Package processes lists and searches this machine's processes, for the ps and status modules.
package processes

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/cpu"
	"github.com/shirou/gopsutil/v3/process"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// A Process may end at any moment, so what cannot be read of it is empty.
type Process struct{ *process.Process }

// Known drops the error of what could not be read.
func Known[T any](v T, _ error) T { return v }

// ProgramName returns the name of the process's program.
func (p Process) ProgramName() string { return Known(p.Name()) }

// User returns the name of the process's user.
func (p Process) User() string { return Known(p.Username()) }

// CommandLine returns the process's arguments, joined by spaces.
func (p Process) CommandLine() string { return Known(p.Cmdline()) }

// CPUTimes returns the time that the process has used.
func (p Process) CPUTimes() *cpu.TimesStat {
	return cmp.Or(Known(p.Times()), &cpu.TimesStat{})
}

// State returns psutil's word for the process's state.
func (p Process) State() string {
	state := strings.Join(Known(p.Status()), "")
	return cmp.Or(map[string]string{process.Sleep: "sleeping", process.Stop: "stopped", process.Blocked: "disk-sleep"}[state], state)
}

// Describe returns what ps.proc_info shows.
func (p Process) Describe() *value.Map {
	memory := cmp.Or(Known(p.MemoryInfo()), &process.MemoryInfoStat{})
	return value.NewMap("pid", p.Pid, "ppid", Known(p.Ppid()), "name", p.ProgramName(), "username", p.User(), "status", p.State(),
		"cmdline", Known(p.CmdlineSlice()), "exe", Known(p.Exe()), "cwd", Known(p.Cwd()), "create_time", float64(Known(p.CreateTime()))/1000,
		"num_threads", Known(p.NumThreads()), "num_fds", Known(p.NumFDs()),
		"cpu_times", value.NewMap("user", p.CPUTimes().User, "system", p.CPUTimes().System),
		"memory_info", value.NewMap("rss", memory.RSS, "vms", memory.VMS))
}

// List returns every process, by pid.
func List() ([]Process, error) {
	pids, err := process.Pids()
	slices.Sort(pids)
	all := make([]Process, len(pids))
	for i, pid := range pids {
		all[i] = Process{&process.Process{Pid: pid}}
	}
	return all, err
}

// Search selects processes by a pattern and, optionally, a user.
type Search struct {
	Pattern string `arg:"pattern,required"`
	User    string `arg:"user"`
}

// Find never includes this process: a salt-call always has the pattern in its own command line.
func (s Search) Find(full, isRegexp bool) ([]Process, error) {
	if !isRegexp {
		s.Pattern = pyval.EscapeRegexp(s.Pattern)
	}
	pattern, err := pyval.Regexp(s.Pattern, 0)
	if err != nil {
		return nil, err
	}
	all, err := List()
	return slices.DeleteFunc(all, func(p Process) bool {
		text := p.ProgramName()
		if full {
			text = p.CommandLine()
		}
		own := int(p.Pid) == os.Getpid() && slices.ContainsFunc(os.Args[1:], func(arg string) bool { return Known(pattern.Search(arg)) != nil })
		return own || Known(pattern.Search(text)) == nil || s.User != "" && p.User() != s.User
	}), err
}
