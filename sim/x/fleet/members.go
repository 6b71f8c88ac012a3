package fleet

import (
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
)

// Member is a minion of a user's own site, for a virtual one to imitate.
type Member struct {
	// ID is "" for a virtual minion that keeps the id that its prefix gives it.
	ID string
	// Grains are packed, which keeps a large fleet small.
	Grains []byte
}

// Names gives each minion of a fleet its id. Numbers start at 1.
type Names struct {
	// Prefix starts every id, and is "" if there are IDs.
	Prefix string
	IDs    []string
}

// Of names a minion.
func (n Names) Of(number int) string {
	if len(n.IDs) > 0 {
		return n.IDs[number-1]
	}
	return ID(n.Prefix, number)
}

// Numbering returns the reverse of Of, which gives 0 for an id that is not the fleet's.
func (n Names) Numbering() func(id string) int {
	numbers := map[string]int{}
	for i, id := range n.IDs {
		numbers[id] = i + 1
	}
	return func(id string) int {
		digits, ours := strings.CutPrefix(id, n.Prefix)
		if len(n.IDs) > 0 || !ours {
			return numbers[id]
		}
		number, _ := strconv.Atoi(digits)
		return number
	}
}

// member is zero unless the fleet imitates a site.
func (c *Config) member(number int) Member {
	if len(c.Members) == 0 {
		return Member{}
	}
	return c.Members[number-c.Shard.First]
}

// grainsOver lays the member's grains over those that any virtual minion has.
func (m Member) grainsOver(base *value.Map) *value.Map {
	unpacked, _ := value.Unpack(m.Grains) // The harness packed them.
	own, _ := unpacked.(*value.Map)
	for name, grain := range own.All() {
		base.Set(name, grain)
	}
	return base
}
