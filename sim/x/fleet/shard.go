package fleet

import "fmt"

// spareDescriptors covers what a process needs besides its minions' connections.
const spareDescriptors = 256

// Shard is the minions numbered First to First+Count-1. Numbers start at 1.
type Shard struct{ First, Count int }

// ShardOf returns part number index, counted from 1, of a fleet split evenly.
func ShardOf(minions, index, parts int) Shard {
	before := minions * (index - 1) / parts
	return Shard{First: before + 1, Count: minions*index/parts - before}
}

// ID names a virtual minion.
func ID(prefix string, number int) string { return fmt.Sprintf("%s%05d", prefix, number) }

// CheckOpenFiles says whether a process may hold both connections of that many minions, and how many would fit.
func CheckOpenFiles(minions int, limit uint64) error {
	if need := uint64(2*minions + spareDescriptors); need > limit {
		return fmt.Errorf("%d minions need about %d open files, but the hard limit is %d; raise it or pass --minions %d",
			minions, need, limit, max(0, int(limit)-spareDescriptors)/2)
	}
	return nil
}
