package probe

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Waits says, for each process below root, where in the kernel its threads are waiting.
func Waits(root int) string {
	var text strings.Builder
	for _, p := range Below(root, Activity).Processes {
		threads := map[string]int{}
		for _, dir := range threadDirs(p.PID) {
			s, _ := readStat(dir)
			place, _ := os.ReadFile(dir + "/wchan")
			if s.state == "R" {
				threads["running"]++
			} else if len(place) > 1 {
				threads["in "+string(place)]++
			} else {
				threads["in state "+s.state]++
			}
		}
		var counts []string
		for _, wait := range slices.Sorted(maps.Keys(threads)) {
			counts = append(counts, fmt.Sprintf("%d %s", threads[wait], wait))
		}
		fmt.Fprintf(&text, "%d %s: %s\n", p.PID, p.Command, strings.Join(counts, ", "))
	}
	return text.String()
}
