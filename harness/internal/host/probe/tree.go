// Package probe measures process trees from outside, through gopsutil and procfs.
package probe

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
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
