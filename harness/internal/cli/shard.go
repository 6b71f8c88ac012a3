package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/catalog"
)

// takeShard deals the scenarios out by name, so that the shards agree whatever the order of their arguments.
func (o *options) takeShard(entries []catalog.Entry) ([]catalog.Entry, error) {
	before, after, _ := strings.Cut(o.shard, "/")
	index, _ := strconv.Atoi(before)
	parts, _ := strconv.Atoi(after)
	if index < 1 || index > parts {
		return nil, fmt.Errorf("--shard takes I/N with I from 1 to N, not %q", o.shard)
	} else if parts > 1 && index > len(entries) {
		return nil, exitError{exitInconclusive, fmt.Errorf("shard %s is empty; use no more shards than there are scenarios, which is %d", o.shard, len(entries))}
	}
	// A setting has to suit the suite, and not every shard of it.
	o.suite = entries
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(entries), func(e catalog.Entry) bool { return slices.Index(names, e.Name)%parts != index-1 }), nil
}
