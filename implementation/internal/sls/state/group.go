package state

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
)

// group is one kind of requisite of a chunk, with what each of its entries names.
type group struct {
	kind    string
	entries []*named
}

// named is the states of one reference. It is worked out once, however many states require all of a large file.
type named struct {
	targets []*Chunk
	// settled says that all have their final results, which the tally sums up.
	settled bool
	tally
}

// tally sorts the results of some states.
type tally struct {
	failed, changed []*Chunk
	// ran counts those that were neither skipped nor failed.
	total, succeeded, pending, ran int
}

func (t *tally) add(chunk *Chunk, result *value.Map) {
	t.total++
	switch result.At("result") {
	case false:
		t.failed = append(t.failed, chunk)
		return
	case true:
		t.succeeded++
	case nil:
		t.pending++
	}
	if result.At("__state_ran__") != false {
		t.ran++
	}
	if hasChanges(result) {
		t.changed = append(t.changed, chunk)
	}
}

func (g group) targets() (all []*Chunk) {
	for _, entry := range g.entries {
		all = joined(all, entry.targets)
	}
	return all
}

func (g group) tally() (sum tally) {
	for _, entry := range g.entries {
		sum = tally{
			joined(sum.failed, entry.failed), joined(sum.changed, entry.changed),
			sum.total + entry.total, sum.succeeded + entry.succeeded, sum.pending + entry.pending, sum.ran + entry.ran,
		}
	}
	return sum
}

// joined copies only if it must, and the result may be shared.
func joined(first, second []*Chunk) []*Chunk {
	if len(first) == 0 {
		return slices.Clip(second)
	}
	return append(first, second...)
}

// blocks reports whether a failure among the states of a kind of requisite keeps the dependent from running.
func (t tally) blocks(kind string) bool {
	switch kind {
	case "onfail", "onfail_any", "onfail_all":
		return false
	case "require_any", "watch_any":
		return len(t.failed) > 0 && t.ran == 0
	case "onchanges_any":
		return len(t.failed) > 0 && len(t.changed) == 0
	}
	return len(t.failed) > 0
}
