package probe

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/saltsim/saltsim/reports/x/record"
)

const maxCommandLength = 80

// Detail is how much a sample holds. Each level costs more than the one before.
type Detail int

// The levels of detail.
const (
	Activity Detail = iota // state, CPU and threads
	Usage                  // also PSS and the number of descriptors
	Kinds                  // also descriptors by kind
)

// Below samples the descendants of a subreaper, and counts the CPU time of those that it has reaped.
func Below(root int, detail Detail) record.Sample {
	sample := Of(Descendants(root), detail)
	if s, err := readStat(procDir(root)); err == nil {
		sample.CPU += s.reaped
	}
	return sample
}

// Foreign samples a process that someone else started, with its descendants. Of other programs that it runs only
// the name is kept, since their arguments may hold secrets.
func Foreign(root int) record.Sample {
	sample := Of(append([]int{root}, Descendants(root)...), Usage)
	if len(sample.Processes) == 0 || sample.Processes[0].PID != root || sample.Processes[0].State == "Z" {
		return record.Sample{}
	}
	for i, p := range sample.Processes {
		if program, _, _ := strings.Cut(p.Command, " "); !strings.HasPrefix(p.Command, sample.Processes[0].Command) &&
			!strings.Contains(p.Command, "salt-master") {
			sample.Processes[i].Command = program
		}
	}
	return sample
}

// Of samples the given processes. One that ends meanwhile is left out.
func Of(pids []int, detail Detail) record.Sample {
	var sample record.Sample
	if detail >= Kinds {
		sample.Kinds = map[string]int{}
	}
	for _, pid := range pids {
		p, reaped, err := measure(pid, detail)
		if err != nil {
			continue
		}
		if detail >= Kinds {
			counted := countKinds(pid, sample.Kinds)
			p.DescriptorsUnread = p.DescriptorsUnread || counted == 0 && p.Descriptors > 0 && p.MemoryUnread
			p.Descriptors = counted
		}
		sample.CPU += p.CPU + reaped
		sample.Processes = append(sample.Processes, p)
	}
	return sample
}

func measure(pid int, detail Detail) (p record.Process, reaped time.Duration, err error) {
	handle := &process.Process{Pid: int32(pid)}
	s, err := readStat(procDir(pid))
	if err != nil {
		return p, 0, err
	}
	times, err := handle.Times()
	if err != nil {
		return p, 0, err
	}
	p = record.Process{PID: pid, Command: command(handle), State: s.state, CPU: time.Duration((times.User + times.System) * float64(time.Second))}
	for _, thread := range threadDirs(pid) {
		p.Threads++
		if s, err := readStat(thread); err == nil && s.state == "R" {
			p.State = "R"
		}
	}
	if detail >= Usage {
		var memoryErr, descriptorsErr error
		p.PSS, p.Anonymous, memoryErr = memory(pid)
		p.Descriptors, descriptorsErr = descriptors(handle)
		// A zombie, or a process that has just ended, has neither, and its files belong to root.
		if memoryErr != nil || descriptorsErr != nil {
			alive := hasAddressSpace(pid)
			p.MemoryUnread, p.DescriptorsUnread = alive && memoryErr != nil, alive && descriptorsErr != nil
		}
	}
	return p, s.reaped, nil
}

// descriptors avoids listing them where it can: from Linux 6.2 on, their folder's size is their number.
func descriptors(handle *process.Process) (int, error) {
	if folder, err := os.Stat(procDir(int(handle.Pid)) + "/fd"); err == nil && folder.Size() > 0 {
		return int(folder.Size()), nil
	}
	n, err := handle.NumFDs()
	return int(n), err
}

// hasAddressSpace asks statm, which anyone may read.
func hasAddressSpace(pid int) bool {
	text, err := os.ReadFile(procDir(pid) + "/statm")
	return err == nil && !strings.HasPrefix(string(text), "0 ")
}

// memory reads smaps_rollup itself, since gopsutil leaves out the anonymous part.
func memory(pid int) (pss, anonymous uint64, err error) {
	text, err := os.ReadFile(procDir(pid) + "/smaps_rollup")
	if errors.Is(err, syscall.ESRCH) {
		// The process ran another program between the opening and the reading.
		text, err = os.ReadFile(procDir(pid) + "/smaps_rollup")
	}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			switch kib, _ := strconv.ParseUint(fields[1], 10, 64); fields[0] {
			case "Pss:":
				pss = kib << 10
			case "Pss_Anon:":
				anonymous = kib << 10
			}
		}
	}
	return pss, anonymous, err
}

// command leaves out folders, which say nothing and differ from run to run.
func command(handle *process.Process) string {
	line, _ := handle.Cmdline()
	words := strings.Fields(line)
	for i, word := range words {
		words[i] = filepath.Base(word)
	}
	if len(words) == 0 {
		name, _ := handle.Name()
		return name
	}
	line = strings.Join(words, " ")
	return line[:min(len(line), maxCommandLength)]
}

func threadDirs(pid int) []string {
	var dirs []string
	for _, tid := range numbered(procDir(pid) + "/task") {
		dirs = append(dirs, procDir(pid)+"/task/"+strconv.Itoa(tid))
	}
	return dirs
}

func countKinds(pid int, kinds map[string]int) (total int) {
	dir := procDir(pid) + "/fd/"
	for _, fd := range numbered(dir) {
		if link, err := os.Readlink(dir + strconv.Itoa(fd)); err == nil {
			kinds[kindOf(link)]++
			total++
		}
	}
	return total
}

// kindOf reads links such as socket:[123], anon_inode:[eventfd] and /var/log/salt/master.
func kindOf(link string) string {
	if strings.HasPrefix(link, "/") {
		return "file"
	}
	kind, detail, _ := strings.Cut(link, ":")
	if kind == "anon_inode" {
		return strings.Replace(strings.Trim(detail, "[]"), "eventpoll", "epoll", 1)
	}
	return kind
}
