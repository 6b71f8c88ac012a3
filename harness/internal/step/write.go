package step

import (
	"context"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/sim/x/document"
)

// Write changes the masters' trees.
type Write struct {
	alwaysValid
	Files map[string]scenario.File `yaml:",value" doc:"FILES"`
}

// About implements document.Kind.
func (*Write) About() document.About {
	return document.About{Name: "write", Doc: "Adds or replaces files in the masters' trees, in the form of the scenario's `files`."}
}

// Traits implements scenario.Action.
func (*Write) Traits() scenario.Traits { return scenario.Traits{} }

// Need implements scenario.Action.
func (w *Write) Need(n *scenario.Needs, _ *scenario.Step) {
	n.LaterFiles = append(n.LaterFiles, w.Files)
}

// Play implements engine.Action.
func (w *Write) Play(ctx context.Context, p *engine.Player, _ *engine.Playing) error {
	return p.Site.Write(ctx, w.Files)
}
