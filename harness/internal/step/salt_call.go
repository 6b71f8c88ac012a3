package step

import (
	"context"
	"encoding/json"

	"github.com/saltsim/saltsim/harness/internal/engine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/document"
)

// SaltCall is a `salt-call` command.
type SaltCall struct {
	scenario.Place
	needsNothing
	Node string `yaml:"node,required" doc:"The real minion."`
	Invocation
}

// About implements document.Kind.
func (*SaltCall) About() document.About {
	return document.About{Name: "salt-call", Doc: "Runs `salt-call` on a real minion. The result is the answer."}
}

// Traits implements scenario.Action.
func (c *SaltCall) Traits() scenario.Traits {
	t := c.traits()
	t.Call.Minion, t.Call.ShowsErrors = c.Node, true
	return t
}

// Validate implements scenario.Action.
func (c *SaltCall) Validate(v *scenario.Validator, _ *scenario.Step) {
	v.EachOf(c.Line, "real minion", []string{c.Node}, scenario.Minion)
	if v.Nodes[c.Node].ProxyType != "" {
		v.Problem(c.Line, "salt-call: %s is a proxy minion; reach it with salt", c.Node)
	}
}

// Play implements engine.Action.
func (c *SaltCall) Play(ctx context.Context, p *engine.Player, s *engine.Playing) error {
	return p.RunCommand(ctx, s, c.run)
}

func (c *SaltCall) run(ctx context.Context, p *engine.Player, s *engine.Playing) (*record.Operation, error) {
	op, output, err := runTool(ctx, p, s, c.Node, "salt-call", texts(c.Flags), c.words())
	var wrapped struct{ Local json.RawMessage }
	if json.Unmarshal(output.Stdout, &wrapped) == nil {
		op.Result = wrapped.Local
	}
	return op, err
}
