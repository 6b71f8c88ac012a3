package step

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/calibrate"
	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Calibrate gives real and virtual minions the same work.
type Calibrate struct {
	scenario.Place
	Work  string        `yaml:"work,required" oneof:"start-up ping highstate sync stall rotation restart" doc:"What they do."`
	Stall time.Duration `yaml:"stall" default:"40s" doc:"For how long stall and rotation stop the master's workers."`
}

// About implements document.Kind.
func (*Calibrate) About() document.About {
	return document.About{Name: "calibrate", Doc: "The minions of a node `real`, and as many virtual ones, do the same work in turn, " +
		"as in [`saltsim calibrate`](calibrate.md)."}
}

// Traits implements scenario.Action.
func (*Calibrate) Traits() scenario.Traits { return scenario.Traits{} }

// Validate implements scenario.Action.
func (*Calibrate) Validate(v *scenario.Validator, step *scenario.Step) {
	fleets, real := v.NodesWith(scenario.Fleet), v.NodesWith(scenario.Minion)
	isOdd := func(n scenario.Node) bool {
		return !strings.HasPrefix(n.Name, calibrate.RealPrefix) || !n.StartsAtOnce()
	}
	if len(fleets) != 1 || fleets[0].Virtual == nil || *fleets[0].Virtual != len(real) || len(real) == 0 || slices.ContainsFunc(real, isOdd) {
		v.Problem(step.Line, "calibrate needs the nodes `real: {role: minion, count: N}` and one fleet of N, and no other minions")
	}
}

// Need implements scenario.Action.
func (*Calibrate) Need(n *scenario.Needs, step *scenario.Step) {
	n.VirtualMinions, n.StepsJoinFleet, n.Shell, n.IgnoresReturns = "step "+step.Name, true, true, true
	n.Disturbed = append(n.Disturbed, step.Node)
}

// Play implements engine.Action.
func (c *Calibrate) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return engine.Kept[calibrate.Rig](p).Play(ctx, p, s.Name, c.Work, c.Stall)
}
