package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Topologies are the ways in which masters and minions are joined.
var Topologies = []string{"one master", "two masters", "failover", "syndic"}

// Site is the nodes of a schedule, and their options.
type Site struct {
	Topology, Transport string
	// Real and Virtual are the minions' ids.
	Real, Virtual                            []string
	API, OrderMasters, ByName, WatchesMaster bool
	Workers, RetryTimer                      int
	// MasterTarget is set if the site mixes two Salts.
	MasterTarget string
}

func drawSite(dice *rand.Rand, mayMix bool) Site {
	s := Site{
		// Half have one master, which suits every operation.
		Topology: pick(dice, append([]string{Topologies[0], Topologies[0]}, Topologies...)), Transport: pick(dice, []string{"zeromq", "tcp"}),
		API: dice.IntN(2) == 0, OrderMasters: dice.IntN(4) == 0, WatchesMaster: dice.IntN(3) == 0,
		Workers: pick(dice, []int{3, 3, 5}), RetryTimer: pick(dice, []int{3, 5}),
	}
	s.ByName = dice.IntN(4) == 0 && s.Is("one master")
	for i := range 1 + dice.IntN(2) {
		s.Real = append(s.Real, fmt.Sprint("minion-", i+1))
	}
	for i := range pick(dice, []int{0, 4, 8}) {
		s.Virtual = append(s.Virtual, fleet.ID("sim-", i+1))
	}
	if target := pick(dice, []string{scenario.FirstTarget, scenario.SecondTarget, "", ""}); mayMix && s.Is("one master") {
		s.MasterTarget = target
	}
	return s
}

func pick[T any](dice *rand.Rand, among []T) T { return among[dice.IntN(len(among))] }

// Is reports whether the topology is one of these.
func (s Site) Is(topologies ...string) bool { return slices.Contains(topologies, s.Topology) }

// Home is the master to which the real minions connect first.
func (s Site) Home() string {
	if s.Is("syndic") {
		return "other"
	}
	return "master"
}

// Serving lists the masters that have minions while nothing is broken.
func (s Site) Serving() []string {
	if s.Is("two masters", "syndic") {
		return []string{"master", "other"}
	}
	return []string{"master"}
}

// Below lists the minions that a master's jobs reach.
func (s Site) Below(master string) []string {
	if master == "master" {
		return slices.Concat(s.Virtual, s.Real)
	}
	return s.Real
}

// RealList is a list target for the real minions.
func (s Site) RealList() string { return strings.Join(s.Real, ",") }
