package run

import (
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

// Shard is one of several parts of a suite, counted from 1. Scenarios are dealt out by name, so that the shards agree
// whatever the order of their arguments.
func Shard(entries []catalog.Entry, index, parts int) []catalog.Entry {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return slices.Index(names, e.Name)%parts != index-1 })
}
