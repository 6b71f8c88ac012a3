// Package probe measures process trees from outside, through gopsutil and procfs.
package probe

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// tick is the unit of the times in procfs, which Linux fixes at 1/100 s.
const tick = 10 * time.Millisecond

// stat is the part of a stat file that gopsutil leaves out or gives only for a whole process.
type stat struct {
	state  string
	parent int
	// reaped is the CPU time of the children that the process has waited for.
	reaped time.Duration
}

func readStat(dir string) (stat, error) {
	text, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return stat{}, err
	}
	// The command, in brackets, may itself hold spaces and brackets.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	if len(fields) < 15 {
		return stat{}, fmt.Errorf("%s/stat is too short", dir)
	}
	parent, _ := strconv.Atoi(fields[1])
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return stat{state: fields[0], parent: parent, reaped: time.Duration(user+system) * tick}, nil
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// numbered lists the entries of a procfs folder that are numbers: processes, threads or descriptors.
func numbered(dir string) []int {
	entries, _ := os.ReadDir(dir) // A process that has just ended has none.
	var numbers []int
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// reuseAfter is less than the kernel takes to use up its process ids and give one out again.
const reuseAfter = 2 * time.Second

// parents spares each sample the reading of every process on the machine. A process gets another parent only when
// its own ends, and an id that is in two listings close together is the same process.
type parents struct {
	mu     sync.Mutex
	of     map[int]int
	listed time.Time
}

var lineage parents

func (p *parents) children() map[int][]int {
	p.mu.Lock()
	defer p.mu.Unlock()
	pids, before := numbered("/proc"), p.of
	if time.Since(p.listed) > reuseAfter {
		before = nil
	}
	p.of, p.listed = make(map[int]int, len(pids)), time.Now()
	slices.Sort(pids)
	children := map[int][]int{}
	for _, pid := range pids {
		parent, known := before[pid]
		if _, alive := slices.BinarySearch(pids, parent); !known || !alive && parent != 0 {
			s, err := readStat(procDir(pid))
			if err != nil {
				continue
			}
			parent = s.parent
		}
		p.of[pid], children[parent] = parent, append(children[parent], pid)
	}
	return children
}

// Descendants returns every process below root, parents first. If root is a subreaper, that includes orphans.
func Descendants(root int) []int {
	children := lineage.children()
	tree := children[root]
	delete(children, root)
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
		delete(children, tree[i])
	}
	return tree
}
